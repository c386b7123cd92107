/** An Arrow schema's fields, each with its type and the layout of its buffers. */
import * as fb from 'apache-arrow/fb/Schema_generated';
import type { Limits } from '../../../../common/limits';
import type { Column, ValueType } from '../../../../common/values';
import { columnsOf } from '../../columns/schema';
import { check, refusal } from '../damage';
import { detailOf, fixedWidthOf, integer, type FixedWidth } from './fixed_width';
import { itemsOf, metadataOf, sizeFrom } from './flatbuffers';

/** The physical layouts of Arrow's specification. `large` ones have offsets of 64 bits. */
type Layout =
  | { layout: 'null' | 'bits' | 'views' | 'struct' | 'run_ends' }
  | { layout: 'fixed'; values: FixedWidth }
  | { layout: 'bytes' | 'list' | 'list_view'; large: boolean }
  | { layout: 'fixed_list'; size: number }
  | { layout: 'sparse_union' | 'dense_union'; typeIds: number[] }
  | { layout: 'dictionary'; id: bigint; keyWidth: number; signed: boolean; entries: ArrowField };

export type ArrowField = Column & Layout & { children: ArrowField[] };

export function readFields(schema: fb.Schema, limits: Limits): ArrowField[] {
  if (schema.endianness() !== fb.Endianness.Little)
    throw refusal('The file is big-endian, which is not supported.');
  let leaves = 0;

  function fieldOf(field: fb.Field, depth: number): ArrowField {
    if (depth > limits.depth)
      throw refusal(`The columns nest deeper than the limit of ${limits.depth} levels (depth).`);
    const stored = itemsOf(field, field.childrenLength(), (at) => field.children(at));
    if (stored.length === 0 && ++leaves > limits.columns)
      throw refusal(`The file has more columns than the limit of ${limits.columns} (columns).`);
    const children = stored.map((child) => fieldOf(child, depth + 1));
    const plain = { name: field.name() ?? '', children, ...describe(field, children) };
    const encoding = field.dictionary();
    if (!encoding) return plain;
    const keys = encoding.indexType();
    const key = { keyWidth: keys ? integer(keys).width : 4, signed: keys?.isSigned() ?? true };
    return {
      name: plain.name,
      type: plain.type,
      layout: 'dictionary',
      id: encoding.id(),
      ...key,
      entries: plain,
      children: [],
    };
  }

  return itemsOf(schema, schema.fieldsLength(), (at) => schema.fields(at)).map((field) => fieldOf(field, 0));
}

function describe(field: fb.Field, children: ArrowField[]): Layout & { type: ValueType } {
  const kind = field.typeType();
  const name = fb.Type[kind] ?? `number ${kind}`;
  const large = name.startsWith('Large');
  const expectChildren = (count: number) =>
    check(children.length === count, `a column of type ${name} has ${children.length} children`);
  const leaf = (layout: Layout, type: ValueType) => (expectChildren(0), { ...layout, type });
  const list = (layout: Layout) => (
    expectChildren(1),
    { ...layout, type: { kind: 'list', element: children[0].type } as const }
  );
  const struct: ValueType = { kind: 'struct', fields: columnsOf(children) };

  const values = fixedWidthOf(field, metadataOf(field, 'ARROW:extension:name'));
  if (values) return leaf({ layout: 'fixed', values }, values.type);
  switch (kind) {
    case fb.Type.Null:
      return leaf({ layout: 'null' }, { kind: 'null' });
    case fb.Type.Bool:
      return leaf({ layout: 'bits' }, { kind: 'boolean' });
    case fb.Type.Utf8:
    case fb.Type.LargeUtf8:
      return leaf({ layout: 'bytes', large }, { kind: 'string' });
    case fb.Type.Binary:
    case fb.Type.LargeBinary:
      return leaf({ layout: 'bytes', large }, { kind: 'bytes' });
    case fb.Type.Utf8View:
      return leaf({ layout: 'views' }, { kind: 'string' });
    case fb.Type.BinaryView:
      return leaf({ layout: 'views' }, { kind: 'bytes' });
    case fb.Type.List:
    case fb.Type.LargeList:
      return list({ layout: 'list', large });
    case fb.Type.ListView:
    case fb.Type.LargeListView:
      return list({ layout: 'list_view', large });
    case fb.Type.FixedSizeList:
      return list({ layout: 'fixed_list', size: sizeFrom(detailOf(field, fb.FixedSizeList).listSize()) });
    case fb.Type.Map: {
      expectChildren(1);
      const [{ layout, children: pair }] = children;
      check(layout === 'struct' && pair.length === 2, 'a map does not hold keys and values');
      return { layout: 'list', large, type: { kind: 'map', key: pair[0].type, value: pair[1].type } };
    }
    case fb.Type.Struct_:
      return { layout: 'struct', type: struct };
    // A struct with one member set, as for Avro.
    case fb.Type.Union: {
      const detail = detailOf(field, fb.Union);
      const typeIds = children.map((_, at) =>
        at < detail.typeIdsLength() ? Number(detail.typeIds(at)) : at,
      );
      return {
        layout: detail.mode() === fb.UnionMode.Dense ? 'dense_union' : 'sparse_union',
        typeIds,
        type: struct,
      };
    }
    case fb.Type.RunEndEncoded:
      expectChildren(2);
      check(
        children[0].layout === 'fixed' && children[0].type.kind === 'integer',
        'run ends are not integers',
      );
      return { layout: 'run_ends', type: children[1].type };
    default:
      throw refusal(`The column "${field.name()}" has the Arrow type ${name}, which is not supported.`);
  }
}
