/** Copies single values of any type from Arrow columns into a builder. A dictionary must be in one piece. */
import { DataType, type Data, type Int } from 'apache-arrow';
import { viewAs } from '../../basics/bytes';
import { bitAt } from '../arrow_data';
import type { Builder } from './builder';
import { ListBuilder, StructBuilder } from './containers';
import { BooleanBuilder, BytesBuilder, FixedBuilder, NullBuilder } from './leaves';

/** A builder for values in the layout of `data`, without its dictionaries. */
export function builderLike(data: Data): Builder {
  const { type, children, dictionary } = data;
  if (dictionary) return builderLike(dictionary.data[0]);
  if (DataType.isNull(type)) return new NullBuilder();
  if (DataType.isBool(type)) return new BooleanBuilder();
  if (DataType.isStruct(type)) return new StructBuilder(children.map(builderLike));
  if (DataType.isList(type)) return new ListBuilder(builderLike(children[0]));
  return data.valueOffsets ? new BytesBuilder() : new FixedBuilder(type as Int);
}

/** `spend` is told of bytes before they are taken, and may throw. */
export function append(builder: Builder, data: Data, index: number, spend: (bytes: number) => void): void {
  const { values, valueOffsets: offsets, children, dictionary } = data;
  spend(builder.slotBytes);
  if (builder instanceof NullBuilder || !data.getValid(index)) builder.addNull();
  else if (dictionary) append(builder, dictionary.data[0], values[index], spend);
  else if (builder instanceof BooleanBuilder) builder.add(bitAt(values, data.offset + index));
  else if (builder instanceof FixedBuilder)
    builder.addBytes(viewAs(Uint8Array, values), index * builder.slotBytes);
  else if (builder instanceof BytesBuilder) {
    spend(offsets[index + 1] - offsets[index]);
    builder.addBytes(values, offsets[index], offsets[index + 1]);
  } else if (builder instanceof ListBuilder) {
    for (let at = offsets[index]; at < offsets[index + 1]; at++)
      append(builder.items, children[0], at, spend);
    builder.close();
  } else if (builder instanceof StructBuilder) {
    builder.children.forEach((member, at) => append(member, children[at], index, spend));
    builder.close();
  }
}
