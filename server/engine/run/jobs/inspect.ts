/** The jobs that look into files for a plan. Each takes many files, and answers for each one alone. */
import { parse } from 'lossless-json';
import type { Limits } from '../../../../common/limits';
import type { Field, FieldSummary } from '../../../../common/plan';
import { Problem } from '../../../../common/problem';
import type { Column } from '../../../../common/values';
import type { Chunk } from '../../documents/chunk';
import { createEncoder } from '../../documents/encoder';
import { openTable } from '../../formats';
import type { Table } from '../../formats/format';
import { measure } from '../../plan/measure';
import { addText, profileAt, type Profiles } from '../../plan/profile';
import { addressOf, place, typesWithin } from '../../plan/schema';
import { summarize } from '../../plan/summary';
import { openStore } from '../../stores';
import type { Constant } from '../../stores/entry';
import type { StoreAddress } from '../../stores/store';

export interface FileAddress {
  store: StoreAddress;
  path: string;
  constants: Constant[];
}

export type Outcome<Value> = { value: Value } | { problem: string };

/** A plan of thousands of columns takes too long for the host's thread. */
export { buildPlan } from '../../plan/build';

/** What one plan's sample may take, over all its files. */
const SAMPLE = { rows: 1000, values: 60_000, bytes: 4 * 1024 * 1024, leastRows: 5 };
const SHOWN = { documents: 10, bytes: 256 * 1024 };

/** Anything but a `Problem` ends the job, because the thread can no longer be trusted. */
async function eachTable<File extends FileAddress, Value>(
  files: File[],
  limits: Limits,
  work: (table: Table, file: File, bytes: number) => Promise<Value>,
): Promise<Array<Outcome<Value>>> {
  const outcomes: Array<Outcome<Value>> = [];
  for (const file of files) {
    try {
      const source = await openStore(file.store).open(file.path);
      try {
        outcomes.push({ value: await work(await openTable(source, limits), file, source.size) });
      } finally {
        await source.close();
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      outcomes.push({ problem: error.message });
    }
  }
  return outcomes;
}

/** Files of one schema share one array, also after the answer is copied to the main thread. */
export function readSchemas(files: FileAddress[], limits: Limits) {
  const schemas = new Map<string, Column[]>();
  return eachTable(files, limits, async ({ columns, rows }, { constants }) => {
    const added = constants.filter(({ name }) => !columns.some((column) => column.name === name));
    const schema = [...columns, ...added.map(({ json: _, ...column }) => column)];
    const signature = JSON.stringify(schema);
    if (!schemas.has(signature)) schemas.set(signature, schema);
    return { rows, schema: schemas.get(signature) ?? schema };
  });
}

/** `share` is this file's part of the budget. */
async function* sampleOf(table: Table, fileBytes: number, share: number, columns: number[]) {
  const width = columns.flatMap((at) => typesWithin(table.columns[at].type)).length;
  const affordable = Math.min(SAMPLE.rows, SAMPLE.values / width, SAMPLE.bytes / (fileBytes / table.rows));
  if (table.rows === 0) return;
  let bytes = 0;
  for await (const batch of table.sample(
    Math.max(SAMPLE.leastRows, Math.ceil(affordable * share)),
    columns,
  )) {
    yield batch;
    // The file's size understates rows that compress well.
    bytes += batch.data.byteLength;
    if (bytes > 16 * SAMPLE.bytes * share) return;
  }
}

/** `addresses` are those of the top-level columns to look at. */
export type SampleRequest = FileAddress & { addresses: string[]; share: number };

function pick(table: Table, addresses: string[]) {
  const wanted = new Set(addresses);
  const columns = place(table.columns)
    .map((column, position) => ({ ...column, position }))
    .filter(({ address }) => wanted.has(address));
  return { columns, positions: columns.map(({ position }) => position) };
}

export function sampleProfiles(files: SampleRequest[], limits: Limits) {
  return eachTable(files, limits, async (table, { addresses, share, constants }, bytes) => {
    const profiles: Profiles = new Map();
    for (const { name, json } of constants) {
      if (json?.startsWith('"')) addText(profileAt(profiles, addressOf('', name, 0)), JSON.parse(json));
    }
    const { columns, positions } = pick(table, addresses);
    if (columns.length === 0) return profiles;
    for await (const batch of sampleOf(table, bytes, share, positions))
      measure(batch, columns, 'texts', profiles);
    return profiles;
  });
}

export type ScanRequest = FileAddress & { addresses: string[]; from: number; to: number };

/** Reads every value in a range of rows, for what a sample cannot prove. */
export function scanProfiles(files: ScanRequest[], limits: Limits) {
  return eachTable(files, limits, async (table, { addresses, from, to, constants }) => {
    const profiles: Profiles = new Map();
    for (const { name, type, json } of constants) {
      if (json && type.kind === 'integer')
        profileAt(profiles, addressOf('', name, 0)).magnitude = BigInt(json.replace('-', ''));
    }
    const { columns, positions } = pick(table, addresses);
    if (columns.length === 0) return profiles;
    for await (const batch of table.batches({ columns: positions, from, to }))
      measure(batch, columns, 'extremes', profiles);
    return profiles;
  });
}

function linesOf({ bytes, ends }: Chunk): string[] {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from(ends, (end, row) => buffer.toString('utf8', ends[row - 1] ?? 0, end).trimEnd()).filter(
    Boolean,
  );
}

/** Under short names of their own, so that no column's name means anything to the parser. */
function numbered(fields: Field[]): Field[] {
  return fields
    .filter((field) => field.include)
    .map((field, at) => ({ ...field, name: `f${at}`, fields: field.fields && numbered(field.fields) }));
}

/** A file that cannot be read here adds nothing: the plan has judged it already. */
export async function showSample(files: FileAddress[], fields: Field[], limits: Limits) {
  const documents: string[] = [];
  const parsed: unknown[] = [];
  const plain = numbered(fields);
  let room = SHOWN.bytes;

  await eachTable(files, limits, async (table, { constants }, bytes) => {
    const common = { columns: table.columns, constants, framing: { kind: 'ndjson' as const }, limits };
    const [real, summed] = [fields, plain].map((chosen) => createEncoder({ ...common, fields: chosen }));
    for await (const batch of sampleOf(table, bytes, 1 / files.length, real.columns)) {
      for (const chunk of summed.encode(batch, 0)) {
        for (const line of linesOf(chunk)) parsed.push(parse(line, null, String));
      }
      const wanted = SHOWN.documents - documents.length;
      if (wanted === 0 || room <= 0) continue;
      for (const line of [...real.encode(batch.slice(0, wanted), 0)].flatMap(linesOf)) {
        if (room > 0 && line.length <= 4 * SHOWN.bytes) documents.push(line);
        room -= Math.min(line.length, SHOWN.bytes / 2);
      }
    }
  });
  const summaries: Record<string, FieldSummary> = Object.fromEntries(summarize(plain, parsed));
  return { documents, summaries };
}
