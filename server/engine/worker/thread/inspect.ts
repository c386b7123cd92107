/** The jobs that look into files for a plan. Each takes many files, and answers for each one alone. */
import { parse } from 'lossless-json';
import { formatByName, isTypedFormat, statedFormat, type Compression } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import type { Field, FieldSummary, FileStart } from '../../../../common/plan';
import { type Diagnostic, Problem } from '../../../../common/problem';
import type { Column } from '../../../../common/values';
import { bufferOf } from '../../basics/bytes';
import { getOrCreate } from '../../basics/collections';
import type { Chunk } from '../../documents/chunk';
import { digest } from '../../basics/digest';
import { fieldsOf } from '../../transforms/processors/custom/records';
import { createEncoder } from '../../documents/encoder';
import type { Batch } from '../../columns/batch';
import type { Table } from '../../formats/format';
import { startOf } from '../../formats/text/start';
import { omissionsOf } from '../../transforms/edits/omissions';
import { openStore } from '../../stores';
import { openPart, type OpenPart } from '../../transforms/open_part';
import { measure } from '../../plan/measure';
import { constantProfiles } from '../../plan/profile';
import { place, typesWithin, unshadowed } from '../../columns/schema';
import { summarize } from '../../plan/summary';
import { prefetchingOpener } from '../../stores/prefetch';
import type { Part } from '../../sources/entry';
import { isOutage } from '../../stores/problems';
import { withOpenFile, type StoreAddress } from '../../stores/store';

export interface FileAddress extends Pick<Part, 'path' | 'constants' | 'processing' | 'read'> {
  store: StoreAddress;
}

export type Outcome<Value> = { value: Value } | { problem: Diagnostic };

/** A plan of thousands of columns takes too long for the host's thread. */
export { buildPlan } from '../../plan/build';

/** What one plan's sample may take, over all its files. */
const SAMPLE = { rows: 1000, values: 60_000, bytes: 2 * 1024 * 1024, leastRows: 5 };
const SHOWN = { documents: 100, refusals: 5, bytes: 256 * 1024, documentBytes: 1024 * 1024 };
/** Pages of a large file can be huge. A summary decides nothing, so it uses only the rows read within `sampleMs`. */
const LARGE_FILE = { bytes: 64 * 1024 * 1024, sampleMs: 400 };

/** Anything but a `Problem` ends the job, because the thread can no longer be trusted. So does an outage. */
async function eachTable<File extends FileAddress, Value>(
  files: File[],
  limits: Limits,
  work: (table: Table, file: File & Omit<OpenPart, 'table'>, bytes: number) => Promise<Value>,
): Promise<Array<Outcome<Value>>> {
  const outcomes: Array<Outcome<Value>> = [];
  const open = prefetchingOpener(files);
  for (const [at, file] of files.entries()) {
    try {
      const source = await open(at);
      try {
        const { table, ...found } = await openPart(source, file, limits);
        outcomes.push({ value: await work(table, { ...file, ...found }, source.size) });
      } finally {
        await source.close();
      }
    } catch (error) {
      if (!(error instanceof Problem) || isOutage(error)) throw error;
      outcomes.push({ problem: error.diagnostic });
    }
  }
  return outcomes;
}

/** Files of one schema share one array, also after the answer is copied to the main thread. */
export function readSchemas(files: FileAddress[], limits: Limits) {
  const schemas = new Map<string, Column[]>();
  return eachTable(
    files,
    limits,
    async ({ columns, rows, partial, divisible, notices, head }, { constants, format, identityOptions }) => {
      const added = unshadowed(constants, columns);
      const schema = [...columns, ...added.map(({ json: _, ...column }) => column)];
      const shared = getOrCreate(schemas, JSON.stringify(schema), () => schema);
      const layout = head && JSON.stringify(head);
      return { layout, rows, partial, divisible, notices, identityOptions, format, schema: shared };
    },
  );
}

/** For text that is opened with a guess. Two with the same `reading` give the same rows. */
export async function readGuess(file: FileAddress, limits: Limits) {
  const [outcome] = await eachTable(
    [file],
    limits,
    async ({ columns }, { guessed }) => guessed && { ...guessed, reading: digest(guessed.reading, columns) },
  );
  return 'value' in outcome ? outcome.value : undefined;
}

/** Whether writing it as Parquet with these columns would copy its pages. */
export async function isCopyable(
  file: FileAddress,
  columns: Column[],
  compression: Compression,
  limits: Limits,
) {
  const { copyable } = await import('../../formats/parquet/write/copy');
  const [outcome] = await eachTable([file], limits, async (table) => !!copyable(table, columns, compression));
  return 'value' in outcome && outcome.value;
}

/** `share` is this file's part of the budget. */
function sampleRows(table: Table, fileBytes: number, share: number, columns: number[]): number {
  const width = columns.flatMap((at) => typesWithin(table.columns[at].type)).length;
  const affordable = Math.min(SAMPLE.rows, SAMPLE.values / width, (SAMPLE.bytes * table.rows) / fileBytes);
  return Math.max(SAMPLE.leastRows, Math.ceil(affordable * share));
}

async function* sampleOf(table: Table, rows: number, share: number, columns: number[]) {
  let bytes = 0;
  for await (const batch of table.sample(rows, columns)) {
    yield batch;
    // The file's size understates rows that compress well.
    bytes += batch.data.byteLength;
    if (bytes > 32 * SAMPLE.bytes * share) return;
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
    const profiles = constantProfiles(constants);
    const { columns, positions } = pick(table, addresses);
    if (columns.length === 0) return profiles;
    const rows = sampleRows(table, bytes, share, positions);
    for await (const batch of sampleOf(table, rows, share, positions))
      measure(batch, columns, 'texts', profiles);
    return profiles;
  });
}

export type ScanRequest = FileAddress & { addresses: string[]; from: number; to: number };

/** Reads every value in a range of rows, for what a sample cannot prove. */
export function scanProfiles(files: ScanRequest[], limits: Limits) {
  return eachTable(files, limits, async (table, { addresses, from, to, constants }) => {
    const profiles = constantProfiles(constants);
    const { columns, positions } = pick(table, addresses);
    if (columns.length === 0) return profiles;
    for await (const batch of table.batches({ columns: positions, from, to }))
      measure(batch, columns, 'extremes', profiles);
    return profiles;
  });
}

/** Documents until they pass `bytes`, but for any that is too long to look at. */
function* linesWithin(bytes: number, chunks: Iterable<Chunk>): Iterable<string> {
  let left = bytes;
  for (const chunk of chunks) {
    const buffer = bufferOf(chunk.bytes);
    for (const [row, end] of chunk.ends.entries()) {
      const start = chunk.ends[row - 1] ?? 0;
      if (end > start && end - start <= SHOWN.documentBytes) yield buffer.toString('utf8', start, end - 1);
      if ((left -= end - start) <= 0) return;
    }
  }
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
  const refusals = new Map<string, number | undefined>();
  const plain = numbered(fields);
  const deadline = Date.now() + LARGE_FILE.sampleMs;
  let shownBytes = 0;

  await eachTable(files, limits, async (table, { constants }, bytes) => {
    const common = { columns: table.columns, constants, framing: { kind: 'ndjson' as const }, limits };
    const [real, summed] = [fields, plain].map((chosen) => createEncoder({ ...common, fields: chosen }));
    const { columns } = real;
    const isLarge = bytes > LARGE_FILE.bytes;
    const wanted = () => (shownBytes < SHOWN.bytes ? SHOWN.documents - documents.length : 0);
    const show = (batch: Batch) => {
      const rows = batch.filtered || batch.refused ? batch : batch.slice(0, wanted());
      for (const line of linesWithin(SHOWN.bytes, real.encode(rows, 0))) {
        if (documents.length === SHOWN.documents) return;
        documents.push(line);
        shownBytes += line.length;
      }
    };

    const share = 1 / files.length;
    const rows = sampleRows(table, bytes, share, columns);
    let shownRows: number | undefined;
    for await (const batch of sampleOf(table, rows, share, columns)) {
      // Only a sample's first rows are sure to be whole rows.
      if (shownRows === undefined && wanted() > 0) show(batch);
      shownRows ??= batch.numRows;
      for (const { reason, line } of batch.refused ?? [])
        if (!refusals.has(reason)) refusals.set(reason, line);
      const allowance = (SAMPLE.bytes * share * batch.numRows) / Math.min(rows, table.rows);
      for (const line of linesWithin(allowance, summed.encode(batch, 0)))
        parsed.push(parse(line, null, String));
      if (isLarge && Date.now() > deadline) return;
    }
    const from = shownRows ?? 0;
    const to = Math.min(table.rows, from + wanted());
    if (from < to && !isLarge) for await (const batch of table.batches({ columns, from, to })) show(batch);
  });
  const summaries: Record<string, FieldSummary> = Object.fromEntries(summarize(plain, parsed));
  const warnings = [...refusals]
    .slice(0, SHOWN.refusals)
    .map(
      ([reason, line]) =>
        `Some rows will be rejected${line === undefined ? '' : `, such as line ${line}`}: ${reason}`,
    );
  return { documents, summaries, warnings };
}

/** Unset for a file that is no text. */
export async function showStart(
  file: FileAddress,
  limits: Limits,
): Promise<Omit<FileStart, 'path'> | undefined> {
  const { name = file.path, options = {}, excluded, format: found } = file.read ?? {};
  const format = found ?? statedFormat(options) ?? formatByName(name);
  if (isTypedFormat(format) || format === 'xlsx') return undefined;
  const [opened] = await eachTable([file], limits, async ({ detected }) => detected);
  if (!format && 'problem' in opened && opened.problem.code !== 'ambiguous_input') return undefined;
  const omissions = omissionsOf(file.processing?.edits ?? [], excluded);
  const { encoding, ...start } = await withOpenFile(openStore(file.store), file.path, (source) =>
    startOf(source, { options, limits, omissions }),
  );
  return { ...start, detected: 'value' in opened ? { format, encoding, ...opened.value } : {} };
}

/** A short hash of each distinct row among a file's first. Text counts as it is written, whatever types it is given. */
export function hashRows(files: FileAddress[], rows: number, limits: Limits) {
  return eachTable(files, limits, async (typed) => {
    const table = typed.asWritten?.(place(typed.columns).map(({ address }) => address)) ?? typed;
    const { columns } = table;
    const encoder = createEncoder({
      fields: fieldsOf(columns),
      columns,
      constants: [],
      framing: { kind: 'ndjson' },
      limits,
    });
    const hashes = new Set<string>();
    for await (const batch of table.batches({ columns: encoder.columns, to: Math.min(rows, table.rows) }))
      for (const line of linesWithin(Infinity, encoder.encode(batch, 0)))
        hashes.add(digest(line).slice(0, 6));
    return [...hashes];
  });
}
