/** Opens a conversion's files, and settles the columns or fields that are written. */
import type { Limits } from '../../../common/limits';
import type { LoadRequest } from '../../../common/options';
import type { Output } from '../../../common/outputs';
import type { Field } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import {
  expectOwnNames,
  mergeColumns,
  NoColumns,
  partitionColumns,
  reshape,
  type OutputSchema,
} from '../outputs/schema';
import { keysOf } from '../columns/schema';
import { unknownTarget } from '../plan/target';
import type { Entry } from '../sources/entry';
import { wantedAsText } from '../planner/as_text';
import { blame, Inspector, type PartFile, type PlannedEntry } from '../planner/inspector';
import { planEntries } from '../planner/planner';
import type { Thread } from '../worker/pool';

export interface Conversion extends Pick<LoadRequest, 'read' | 'options'> {
  output: Output;
  thread: Thread;
  limits: Limits;
  signal?: AbortSignal;
}

export interface ReadyInput {
  /** With the fields that are written, for NDJSON. */
  members: Array<{ planned: PlannedEntry; fields: Field[] }>;
  outputSchema: OutputSchema;
  partitionBy: Column[];
}

const UNQUOTED = ['boolean', 'integer', 'float', 'decimal', 'duration'];
const NO_SCHEMA: OutputSchema = { columns: [], named: [] };

/** Planning changes `part.read`, so each destination of a file plans on its own copy. */
export const copyOf = (entry: Entry, options?: Conversion['read']): Entry => ({
  ...entry,
  parts: entry.parts.map((part) => ({ ...part, read: { options, ...part.read } })),
});

const unplanned = (entry: Entry): PlannedEntry => ({ entry, partRows: [], problem: entry.problem });

/** The entries' files with their columns. One that text files disagree on is read as text in all of them. */
export async function openAll(entries: Entry[], { read, options, thread, limits, signal }: Conversion) {
  const inspector = new Inspector(thread, limits, signal);
  const opened = await inspector.open(
    entries.map((entry) => unplanned(copyOf(entry, read))),
    options,
  );
  const files = [...opened.values()].flat();
  const asText = wantedAsText([...new Set(files.map(({ schema }) => schema))], {}, unknownTarget(''));
  if (asText.length > 0) await inspector.readAs(files, { asText });
  return opened;
}

function mergedSchema(files: PartFile[]): Column[] {
  let schema: Column[] = [];
  const seen = new Set<Column[]>();
  for (const file of files) {
    const merged = seen.has(file.schema) ? schema : mergeColumns(schema, file.schema);
    if (typeof merged === 'string') blame(file, merged);
    else schema = merged;
    seen.add(file.schema);
  }
  return schema;
}

async function prepareColumns(entries: Entry[], conversion: Conversion): Promise<ReadyInput> {
  const opened = await openAll(entries, conversion);
  const members = [...opened.keys()].map((planned) => ({ planned, fields: [] }));
  const schema = mergedSchema([...opened.values()].flat());
  if (members.some(({ planned }) => planned.problem))
    return { members, outputSchema: NO_SCHEMA, partitionBy: [] };

  const overrides = new Map(Object.entries(conversion.options?.fields ?? {}));
  const keys = new Set(keysOf(schema).values());
  for (const key of overrides.keys())
    if (!keys.has(key)) throw new Problem('bad_source', `There is no column "${key}".`);
  const partitionBy = partitionColumns(schema, conversion.output.partitionBy);
  const inFiles = schema.filter((column) => !partitionBy.includes(column));
  const outputSchema = {
    columns: reshape(inFiles, overrides, false),
    named: reshape(inFiles, overrides, true),
  };
  if (schema.length === 0) throw new NoColumns();
  if (outputSchema.columns.length === 0) throw new Problem('bad_source', 'No column is left to write.');
  expectOwnNames([...outputSchema.columns, ...partitionBy], [...outputSchema.named, ...partitionBy]);
  return { members, outputSchema, partitionBy };
}

async function prepareDocuments(entries: Entry[], conversion: Conversion): Promise<ReadyInput> {
  const { output, read, options, thread, limits, signal } = conversion;
  const prepared: ReadyInput = { members: [], outputSchema: NO_SCHEMA, partitionBy: [] };
  const request = { sources: [], options };
  const groups = await planEntries({
    entries: entries.map((entry) => copyOf(entry, read)),
    request,
    thread,
    limits,
    signal,
  });
  for (const { plan, entries: inGroup, problems } of groups) {
    const all = plan?.fields ?? [];
    const schema = all.map(({ column, type }) => ({ name: column, type }));
    if (plan) prepared.partitionBy = partitionColumns(schema, output.partitionBy);
    // NDJSON has no place for a note of types, so what is not text stays in the documents too.
    const fields = all.filter(
      ({ column, type }) => !output.partitionBy?.includes(column) || UNQUOTED.includes(type.kind),
    );
    const under = (key: 'column' | 'name') => [
      ...fields.filter(({ include }) => include).map((field) => ({ name: field[key], type: field.type })),
      ...prepared.partitionBy,
    ];
    expectOwnNames(under('column'), under('name'));
    for (const planned of inGroup) {
      planned.problem ??= problems[0]?.message;
      prepared.members.push({ planned, fields });
    }
  }
  return prepared;
}

export async function prepare(entries: Entry[], conversion: Conversion): Promise<ReadyInput> {
  const { format, partitionBy = [] } = conversion.output;
  for (const [key, { name, include }] of Object.entries(conversion.options?.fields ?? {}))
    if (partitionBy.includes(key) && (name !== undefined || include === false))
      throw new Problem('invalid', `"${key}" names the folders, so it cannot be renamed or left out.`);
  if (format === 'ndjson') return prepareDocuments(entries, conversion);
  if (format !== 'original') return prepareColumns(entries, conversion);
  const members = entries.map((entry) => ({ planned: unplanned(entry), fields: [] }));
  return { members, outputSchema: NO_SCHEMA, partitionBy: [] };
}
