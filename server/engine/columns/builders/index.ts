/**
 * Builds batches row by row, in the layout that `Table` describes, with no object per value.
 *
 * Add a value to each child of a `StructBuilder`, then `close()` it. To drop a half-written row, call
 * `truncate(length)` with its own length; a `close()` after that leaves a row of nulls in its place.
 */
import * as arrow from 'apache-arrow';
import type { ValueType } from '../../../../common/values';
import { LONG_DIGITS } from '../../basics/exact';
import type { Builder } from './builder';
import { ListBuilder, StructBuilder } from './containers';
import { BooleanBuilder, BytesBuilder, FixedBuilder, NullBuilder } from './leaves';

export type { Builder };
export { BooleanBuilder, BytesBuilder, FixedBuilder, ListBuilder, StructBuilder };

/** A decimal that fits is a 64-bit integer. A wider one is bytes. */
export function builderFor(type: ValueType): Builder {
  switch (type.kind) {
    case 'null':
      return new NullBuilder();
    case 'boolean':
      return new BooleanBuilder();
    case 'integer':
      return new FixedBuilder(new arrow.Int(type.signed, type.bits));
    case 'float':
      return new FixedBuilder(new { 16: arrow.Float16, 32: arrow.Float32, 64: arrow.Float64 }[type.bits]());
    case 'decimal':
      return type.precision <= LONG_DIGITS ? new FixedBuilder(new arrow.Int64()) : new BytesBuilder();
    case 'date':
      return new FixedBuilder(new arrow.Int32());
    case 'time':
    case 'duration':
    case 'timestamp':
      return new FixedBuilder(new arrow.Int64());
    case 'interval':
      return new FixedBuilder(new arrow.FixedSizeBinary(12));
    case 'uuid':
      return new FixedBuilder(new arrow.FixedSizeBinary(16));
    case 'list':
      return new ListBuilder(builderFor(type.element));
    case 'map':
      return new ListBuilder(structOf([type.key, type.value]));
    case 'struct':
      return structOf(type.fields.map((field) => field.type));
    case 'string':
    case 'json':
      return new BytesBuilder(new arrow.Utf8());
    default:
      return new BytesBuilder();
  }
}

export function structOf(types: ValueType[]): StructBuilder {
  return new StructBuilder(types.map(builderFor));
}
