/** A Delta table's schema, as columns that say where they are stored. */
import * as z from 'zod';
import { Problem } from '../../../../common/problem';
import type { ValueType } from '../../../../common/values';
import type { DeclaredColumn } from '../../formats/format';
import type { Snapshot } from './log';

export interface TableSchema {
  /** Those that the data files hold. */
  columns: DeclaredColumn[];
  /** `key` names its value in the log. */
  partitions: Array<DeclaredColumn & { key: string }>;
}

const field = z.object({
  name: z.string(),
  type: z.unknown(),
  metadata: z
    .object({
      'delta.columnMapping.id': z.number().optional(),
      'delta.columnMapping.physicalName': z.string().optional(),
    })
    .nullish(),
});
const struct = z.object({ fields: z.array(field) });
const array = z.object({ type: z.literal('array'), elementType: z.unknown() });
const map = z.object({ type: z.literal('map'), keyType: z.unknown(), valueType: z.unknown() });

const integer = (bits: 8 | 16 | 32 | 64): ValueType => ({ kind: 'integer', bits, signed: true });

const PRIMITIVES = new Map<string, ValueType>([
  ['void', { kind: 'null' }],
  ['string', { kind: 'string' }],
  ['binary', { kind: 'bytes' }],
  ['boolean', { kind: 'boolean' }],
  ['byte', integer(8)],
  ['short', integer(16)],
  ['integer', integer(32)],
  ['long', integer(64)],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['date', { kind: 'date' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', utc: true }],
  ['timestamp_ntz', { kind: 'timestamp', unit: 'us', utc: false }],
]);

export function unsupported(features: string[]): Problem {
  const cause = `The Delta table uses what is not supported: ${features.join(', ')}.`;
  return new Problem('bad_source', `${cause} Export the table as Parquet.`);
}

export function schemaOf({ metadata }: Snapshot): TableSchema {
  const mode = String(metadata.configuration?.['delta.columnMapping.mode'] ?? 'none').toLowerCase();
  if (!['none', 'name', 'id'].includes(mode)) throw unsupported([`column mapping by ${mode}`]);

  function columnOf({ name, type, metadata }: z.infer<typeof field>): DeclaredColumn {
    if (mode === 'none') return { name, type: typeOf(type) };
    const storedAs =
      metadata?.[mode === 'id' ? 'delta.columnMapping.id' : 'delta.columnMapping.physicalName'];
    if (storedAs === undefined) throw new Error(`"${name}" is not mapped`);
    return { name, type: typeOf(type), storedAs };
  }

  function typeOf(given: unknown): ValueType {
    if (typeof given === 'string') return primitive(given);
    const [list, pairs] = [array.safeParse(given).data, map.safeParse(given).data];
    if (list) return { kind: 'list', element: typeOf(list.elementType) };
    if (pairs) return { kind: 'map', key: typeOf(pairs.keyType), value: typeOf(pairs.valueType) };
    return { kind: 'struct', fields: struct.parse(given).fields.map(columnOf) };
  }

  try {
    const { fields } = struct.parse(JSON.parse(metadata.schemaString ?? ''));
    const partitions = (metadata.partitionColumns ?? []).map((name) => {
      const found = fields.find((each) => each.name === name);
      if (!found)
        throw new Problem('bad_source', `The Delta partition "${name}" is not in the table's schema.`);
      const physicalName = mode === 'none' ? name : found.metadata?.['delta.columnMapping.physicalName'];
      return { ...columnOf(found), key: physicalName ?? name };
    });
    const stored = fields.filter(({ name }) => !metadata.partitionColumns?.includes(name));
    return { columns: stored.map(columnOf), partitions };
  } catch (error) {
    throw error instanceof Problem
      ? error
      : new Problem('bad_source', "The Delta table's schema is damaged.");
  }
}

function primitive(name: string): ValueType {
  const [, precision, scale] = /^decimal\((\d\d?),\s*(\d\d?)\)$/.exec(name)?.map(Number) ?? [];
  const type = precision ? ({ kind: 'decimal', precision, scale } as const) : PRIMITIVES.get(name);
  if (!type) throw unsupported([`${name} columns`]);
  return type;
}
