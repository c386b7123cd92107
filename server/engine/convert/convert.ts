/** Makes one file, or one for each partition, out of files and data sets. `convert` and flows both do it here. */
import { formatByName, isTypedFormat, STRIPE_BYTES } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import type { LoadRequest } from '../../../common/options';
import type { Converted, Output } from '../../../common/outputs';
import type { Field } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { sum } from '../basics/collections';
import {
  expectOwnNames,
  mergeColumns,
  NoColumns,
  partitionColumns,
  reshape,
  type OutputSchema,
} from '../outputs/schema';
import type { WriteOutput } from '../outputs/chunk';
import type { Guess, Seen } from '../formats/text/guess';
import { keysOf } from '../columns/schema';
import { unknownTarget } from '../plan/target';
import type { Entry } from '../sources/entry';
import { isOutage } from '../stores/problems';
import { wantedAsText } from '../planner/as_text';
import { addressOfFile, blame, Inspector, type PartFile, type PlannedEntry } from '../planner/inspector';
import { planEntries } from '../planner/planner';
import { Tally } from '../runs/tally';
import { convertFiles } from '../worker/convert_files';
import { convertText, withGuess } from '../worker/convert_text';
import type { ConvertJob, ConvertStep, Findings } from '../worker/thread/convert';
import type { Thread } from '../worker/pool';

export interface Conversion extends Pick<LoadRequest, 'read' | 'options'> {
  output: Output;
  thread: Thread;
  limits: Limits;
  signal?: AbortSignal;
}

interface ReadyInput {
  /** With the fields that are written, for NDJSON. */
  members: Array<{ planned: PlannedEntry; fields: Field[] }>;
  outputSchema: OutputSchema;
  partitionBy: Column[];
}

/** From this much input on, a second thread is likely to be used. */
const LARGE_BYTES = { ndjson: 2 * 1024 * 1024, parquet: STRIPE_BYTES };
/** How much of a text file its types are guessed from. Each thread reads that much before it starts. */
const GUESS = { share: 0.01, leastBytes: 256 * 1024, mostBytes: 4 * 1024 * 1024 };
/** What this many spans found is put together, so that it takes no more memory for a larger file. */
const MOST_SEEN = 16;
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

async function prepare(entries: Entry[], conversion: Conversion): Promise<ReadyInput> {
  const { format, partitionBy = [] } = conversion.output;
  for (const [key, { name, include }] of Object.entries(conversion.options?.fields ?? {}))
    if (partitionBy.includes(key) && (name !== undefined || include === false))
      throw new Problem('invalid', `"${key}" names the folders, so it cannot be renamed or left out.`);
  if (format === 'ndjson') return prepareDocuments(entries, conversion);
  if (format !== 'original') return prepareColumns(entries, conversion);
  const members = entries.map((entry) => ({ planned: unplanned(entry), fields: [] }));
  return { members, outputSchema: NO_SCHEMA, partitionBy: [] };
}

function isLikelyShared(entries: Entry[], { format }: Output): boolean {
  const parts = entries.flatMap((entry) => entry.parts);
  // Parquet is mostly copied, and Arrow is little work for its size.
  const isLight = format === 'parquet' && parts.length === 1 && isTypedFormat(formatByName(parts[0].path));
  return (
    (format === 'ndjson' || format === 'parquet') &&
    !isLight &&
    sum(parts, ({ bytes }) => bytes) > LARGE_BYTES[format]
  );
}

/** Returns a report for each entry. If any has a `reason`, the output given to `write` is incomplete. */
export async function convert(
  entries: Entry[],
  conversion: Conversion,
  write: WriteOutput,
): Promise<Converted[]> {
  // A second thread starts while the first one plans.
  if (isLikelyShared(entries, conversion.output))
    void conversion.thread.pool?.useSpare(async () => undefined);
  const guess = write.restart && guessFor(entries, conversion);
  let prepared = guess && (await prepareGuessed(entries, guess, conversion));
  if (guess && prepared?.members[0].planned.estimated) {
    const converted = await convertInOnePass(entries, prepared, guess, conversion, write);
    if (converted) return converted;
    await write.restart?.();
    prepared = undefined;
  }
  return convertPrepared(prepared ?? (await prepare(entries, conversion)), conversion, write);
}

/** Unset but for one file that becomes columns. Documents need a plan, and date formats are tried on all of a file. */
function guessFor(entries: Entry[], { output: { format }, read }: Conversion): Guess | undefined {
  const [part, another] = entries.flatMap(({ parts }) => parts);
  if (!part || another || entries.length > 1 || format === 'ndjson' || format === 'original')
    return undefined;
  if ((part.read?.options ?? read)?.dateFormat) return undefined;
  return { bytes: Math.min(GUESS.mostBytes, Math.max(GUESS.leastBytes, part.bytes * GUESS.share)) };
}

/** Unset where it finds a fault, which only all of the file can confirm. */
async function prepareGuessed([entry]: Entry[], guess: Guess, conversion: Conversion) {
  try {
    const prepared = await prepare([{ ...entry, parts: [withGuess(entry.parts[0], guess)] }], conversion);
    return prepared.members[0].planned.problem ? undefined : prepared;
  } catch (error) {
    if (!(error instanceof Problem) || isOutage(error) || conversion.signal?.aborted) throw error;
    return undefined;
  }
}

/** Unset where the file does not go on as it starts, or has any fault. What was written is then of no use. */
async function convertInOnePass(
  entries: Entry[],
  prepared: ReadyInput,
  guess: Guess,
  conversion: Conversion,
  write: WriteOutput,
): Promise<Converted[] | undefined> {
  const { thread, limits, signal } = conversion;
  const [{ planned: owner }] = prepared.members;
  const readGuess = (further?: Partial<Guess>) => {
    const part = withGuess(owner.entry.parts[0], { ...guess, ...further });
    return thread.callUntil(signal, 'readGuess', addressOfFile({ owner, part }), limits);
  };
  const first = await readGuess();
  if (!first) return undefined;
  const tally = new Tally();
  let seen: Seen[] = [];
  async function holds(complete: boolean): Promise<boolean> {
    const all = await readGuess({ seen, complete });
    seen = all?.seen ? [all.seen] : [];
    return all?.reading === first?.reading;
  }

  for await (const step of convertText(thread, jobOf(prepared, conversion), guess, first)) {
    await take(step, () => tally, conversion, write);
    if (step.problem || tally.counts.rejected > 0) return undefined;
    if (step.seen && seen.push(step.seen) === MOST_SEEN && !(await holds(false))) return undefined;
  }
  if (!(await holds(true))) return undefined;
  const whole = await prepareGuessed(entries, { ...guess, seen, complete: true }, conversion);
  return whole && [reportOf(whole.members[0].planned, tally)];
}

function jobOf({ members, ...shape }: ReadyInput, { output, limits }: Conversion): ConvertJob {
  const inputs = members.flatMap(({ planned: { entry }, fields }) =>
    entry.parts.map((part) => ({ store: entry.store, part, fields })),
  );
  return { ...shape, inputs, output, limits };
}

/** Counts a step's rows and writes its bytes. Throws a store's outage. */
async function take(
  { chunks, findings, problem }: ConvertStep,
  tallyOf: (input: number) => Tally,
  { signal }: Conversion,
  write: WriteOutput,
): Promise<void> {
  signal?.throwIfAborted();
  for (const found of findings) count(found, tallyOf(found.input));
  for (const chunk of chunks) await write(chunk);
  if (problem?.kind === 'unavailable') throw new Problem(problem.kind, problem.message);
}

async function convertPrepared(prepared: ReadyInput, conversion: Conversion, write: WriteOutput) {
  const tallied = prepared.members.map(({ planned }) => ({ owner: planned, tally: new Tally() }));
  const files = tallied.flatMap((member) => member.owner.entry.parts.map((part) => ({ ...member, part })));
  if (!tallied.some(({ owner }) => owner.problem)) {
    for await (const step of convertFiles(conversion.thread, jobOf(prepared, conversion))) {
      await take(step, (input) => files[input].tally, conversion, write);
      if (step.problem) blame(files[step.input], step.problem.message);
    }
  }
  return tallied.map(({ owner, tally }) => reportOf(owner, tally));
}

function reportOf(
  { entry, problem, diagnostic, notices, suggestions }: PlannedEntry,
  tally: Tally,
): Converted {
  const { rows, filtered, rejected } = tally.counts;
  const counts = { rows, written: rows - filtered - rejected, filtered, rejected };
  const bytes = sum(entry.parts, (part) => part.bytes);
  return {
    path: entry.path,
    bytes,
    ...counts,
    reason: problem,
    diagnostic,
    notices,
    suggestions: suggestions && [...suggestions.values()],
    notes: tally.notes,
    reasons: tally.byReason(),
  };
}

function count({ rows, filtered, refused, notes }: Findings, tally: Tally): void {
  tally.counts.rows += rows;
  tally.counts.filtered += filtered;
  for (const { reason, line } of refused) tally.reject(reason, 1, line ? [line] : []);
  tally.note(notes);
}
