/** Worker side of making one file, or one for each partition, out of others. It goes in short steps. */
import type { Limits } from '../../../../common/limits';
import type { Output } from '../../../../common/outputs';
import type { Field } from '../../../../common/plan';
import { Problem, type ProblemKind } from '../../../../common/problem';
import type { Note } from '../../../../common/report';
import type { Column } from '../../../../common/values';
import { addToGroup, sum } from '../../basics/collections';
import { batchOf, type Batch, type RefusedRow } from '../../columns/batch';
import type { Seen } from '../../formats/text/guess';
import type { Section, Sectioning } from '../../formats/writing/table_writer';
import { concatenation, examine, type TextFile } from '../../outputs/concatenation';
import type { OutputSchema } from '../../outputs/schema';
import type { OutputChunk } from '../../outputs/chunk';
import { createPartitioner } from '../../outputs/partitions';
import type { RowReporter, Sink } from '../../outputs/sinks';
import { openStore } from '../../stores';
import type { Part } from '../../sources/entry';
import { withOpenFile, type OpenFile, type StoreAddress } from '../../stores/store';
import type { Span } from '../pieces';
import { tableOf, whileUnchanged } from './open_files';

export interface ConvertJob {
  /** `fields` are for NDJSON. */
  inputs: Array<{ store: StoreAddress; part: Part; fields: Field[]; span?: Span }>;
  output: Output;
  outputSchema: OutputSchema;
  partitionBy: Column[];
  limits: Limits;
  sectioning?: Sectioning;
  /** Its one input may be read twice over, so that the writer can copy what needs no change. */
  mayCopy?: boolean;
}

/** What was found in some rows of `inputs[input]`. */
export interface Findings {
  input: number;
  rows: number;
  filtered: number;
  refused: Array<Pick<RefusedRow, 'reason' | 'line'>>;
  notes: Note[];
}

/** Given by the step in which the input, or the section, ends. */
interface Ending {
  seen?: Seen;
  section?: Section;
}

export interface ConvertStep extends Ending {
  chunks: OutputChunk[];
  findings: Findings[];
  /** The input that is being read, or that `problem` is about. */
  input: number;
  problem?: { kind: ProblemKind; message: string };
  done: boolean;
  transfer: ArrayBuffer[];
}

type Event = OutputChunk | Findings | Pick<Findings, 'input'> | Ending;

const STEP_BYTES = 2 * 1024 * 1024;
const STEP_MS = 200;

/** Of a batch that holds the columns at `held`, one with those at `wanted`. */
function narrowed(batch: Batch, held: number[], wanted: number[]): Batch {
  if (held.length === wanted.length) return batch;
  const children = new Map(held.map((position, at) => [position, batch.data.children[at]]));
  const columns = wanted.flatMap((position) => children.get(position) ?? []);
  return Object.assign(batchOf(columns, batch.numRows), { filtered: batch.filtered, refused: batch.refused });
}

async function* rowsOf(
  file: OpenFile,
  input: number,
  job: ConvertJob & { sink: Sink; folders: Set<string> },
): AsyncIterable<Event> {
  const { fields, span } = job.inputs[input];
  const { table, constants, guessed } = await tableOf(file, job.inputs[input], job.limits);
  const copied = job.mayCopy && job.sink.copy?.(table, job.outputSchema.columns);
  if (copied) {
    for await (const each of copied)
      yield typeof each === 'number'
        ? { input, rows: each, filtered: 0, refused: [], notes: [] }
        : { folder: '', bytes: each };
    return;
  }
  const source = { columns: table.columns, constants };
  let findings: Findings;
  const reporter: RowReporter = {
    refuse: (rows) => rows.forEach(({ reason, line }) => findings.refused.push({ reason, line })),
    note: (notes) => findings.notes.push(...notes),
  };
  const feed = job.sink.feed({ ...source, fields }, reporter);
  const partitioner =
    job.partitionBy.length > 0
      ? createPartitioner(job.partitionBy, source, job.folders, job.limits)
      : undefined;
  const columns = [...new Set([...feed.columns, ...(partitioner?.columns ?? [])])].sort((a, b) => a - b);
  for await (const batch of table.batches({ columns, from: span?.from, to: span?.to })) {
    const filtered = batch.filtered?.reduce((count, flag) => count + flag, 0) ?? 0;
    findings = { input, rows: batch.numRows, filtered, refused: [], notes: [] };
    const sorted = partitioner?.sort(narrowed(batch, columns, partitioner.columns));
    const rows = Object.assign(narrowed(batch, columns, feed.columns), sorted && { refused: sorted.refused });
    yield* await feed.write(rows, sorted?.folders);
    yield findings;
  }
  if (guessed) yield { seen: guessed.seen };
}

async function* eventsOf(job: ConvertJob): AsyncGenerator<Event> {
  const { inputs, output, limits } = job;
  const { format } = output;
  const append = concatenation(limits);
  const folders = new Set<string>();
  const withFile = whileUnchanged(inputs);
  // The writers are loaded only now, so that a thread that loads an index starts no slower for them.
  const sink =
    format === 'original'
      ? undefined
      : await (await import('../../outputs/sinks')).createSink({ ...output, format }, job, limits);
  try {
    for (const [input, { store, part }] of inputs.entries()) {
      yield { input };
      yield* withFile<Event>(input, (file) =>
        sink ? rowsOf(file, input, { ...job, sink, folders }) : append(file, { ...part, store }),
      );
    }
    yield* sink?.end() ?? [];
    if (job.sectioning) yield { section: sink?.section?.() };
  } finally {
    await sink?.close?.();
  }
}

/** Text files with the same key can be concatenated. */
export function concatenationKey(part: TextFile, limits: Limits): Promise<string> {
  return withOpenFile(
    openStore(part.store),
    part.path,
    async (file) => (await examine(file, part, limits)).key,
  );
}

function joined(pieces: Uint8Array[]): Uint8Array {
  const bytes = Buffer.allocUnsafeSlow(sum(pieces, ({ length }) => length));
  pieces.reduce((at, piece) => (bytes.set(piece, at), at + piece.length), 0);
  return bytes;
}

let converting: { events: AsyncGenerator<Event>; input: number; documents: boolean } | undefined;

export async function stopConverting(): Promise<void> {
  await converting?.events.return(undefined);
  converting = undefined;
}

/** The next step of the job that the first call gave. */
export async function convert(job?: ConvertJob): Promise<ConvertStep> {
  if (job) {
    await stopConverting();
    converting = { events: eventsOf(job), input: 0, documents: job.output.format === 'ndjson' };
  }
  if (!converting) throw new Error('the decoder was restarted');
  const pieces = new Map<string, Uint8Array[]>();
  const step: ConvertStep = { chunks: [], findings: [], input: 0, done: false, transfer: [] };
  const until = performance.now() + STEP_MS;
  try {
    for (let bytes = 0; !step.done && bytes < STEP_BYTES && performance.now() < until;) {
      const { done, value: event } = await converting.events.next();
      if (done) step.done = true;
      else if ('folder' in event) {
        addToGroup(pieces, event.folder, event.bytes);
        bytes += event.bytes.length;
      } else if ('refused' in event) step.findings.push(event);
      else if ('input' in event) converting.input = event.input;
      else Object.assign(step, event);
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    step.problem = { kind: error.kind, message: error.message };
  }
  for (const [folder, some] of pieces) {
    // A buffer of its own can be moved to the host. A view would have all that lies around it copied, and a
    // writer of columns may hand on bytes that it still reads.
    const movable = converting.documents && some.every((bytes) => bytes.length === bytes.buffer.byteLength);
    for (const bytes of movable ? some : [joined(some)]) {
      step.chunks.push({ folder, bytes });
      step.transfer.push(bytes.buffer as ArrayBuffer);
    }
  }
  return { ...step, input: converting.input };
}
