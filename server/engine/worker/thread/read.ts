/** Worker side of reading files in short steps, so that the host sets the pace and can stop at any time. */
import { createHash } from 'crypto';
import type { Limits } from '../../../../common/limits';
import type { Field } from '../../../../common/plan';
import { Problem } from '../../../../common/problem';
import { release } from '../../basics/release';
import type { Chunk, Framing } from '../../documents/chunk';
import { createEncoder } from '../../documents/encoder';
import { changesTo, deltaOf } from '../../sources/delta/part';
import { piecesOf } from '../../stores/pieces';
import { isOutage } from '../../stores/problems';
import type { OpenFile } from '../../stores/store';
import { keyOf } from '../../transforms/open_part';
import { tableOf, whileUnchanged, type JobFile } from './open_files';
import { hashText, type TextHashes } from './text_hashes';

export interface FileTask extends JobFile {
  /** Set to encode these rows. Unset, the file is hashed. */
  rows?: { framing: Framing; from?: number; to?: number };
  /** Set to hash it as text too, and its prefixes of these lengths. Given its `hash`, that is not computed again. */
  text?: { hash?: string; prefixes: number[] };
}

export interface ReadJob {
  files: FileTask[];
  fields: Field[];
  limits: Limits;
}

/** `file` is a position in `ReadJob.files`. A file's last event has `end`. */
export interface ReadEvent {
  file: number;
  chunk?: Chunk;
  hash?: string;
  text?: TextHashes;
  end?: { problem?: string };
}

const STEP_BYTES = 1024 * 1024;
const STEP_MS = 200;

type ReadOutput = Pick<ReadEvent, 'chunk' | 'hash' | 'text'>;

async function* hash(file: OpenFile, part: FileTask['part'], limits: Limits): AsyncIterable<ReadOutput> {
  const sha256 = createHash('sha256');
  for await (const [offset, bytes] of piecesOf(file)) {
    sha256.update(bytes);
    release(bytes);
    if (offset > 0) yield {};
  }
  const delta = deltaOf(part);
  if (delta) sha256.update(await changesTo(file, delta, limits));
  yield { hash: sha256.digest('hex') };
}

async function* fingerprint(
  file: OpenFile,
  { store, part, text }: FileTask,
  limits: Limits,
): AsyncIterable<ReadOutput> {
  let fileHash = text?.hash;
  for await (const output of fileHash ? [] : hash(file, part, limits)) {
    fileHash = output.hash;
    yield output;
  }
  if (!text) return;
  const opening = { key: keyOf(file, store, part.path), options: part.read?.options ?? {}, limits };
  for await (const hashes of hashText(file, opening, fileHash, text.prefixes)) yield { text: hashes };
}

async function* encode(
  file: OpenFile,
  task: FileTask & Required<Pick<FileTask, 'rows'>>,
  { fields, limits }: ReadJob,
): AsyncIterable<ReadOutput> {
  const { framing, from = 0, to } = { ...task.rows, ...task.span };
  const { table, constants } = await tableOf(file, task, limits);
  const encoder = createEncoder({
    fields,
    columns: table.columns,
    constants,
    framing,
    limits,
  });
  let row = from;
  for await (const batch of table.batches({ columns: encoder.columns, from, to })) {
    for (const chunk of encoder.encode(batch, row)) yield { chunk };
    row += batch.numRows;
  }
}

async function* readAll(job: ReadJob): AsyncGenerator<ReadEvent> {
  const withFile = whileUnchanged(job.files);
  for (const [file, task] of job.files.entries()) {
    const { rows } = task;
    try {
      const outputs = withFile(file, (open) =>
        rows ? encode(open, { ...task, rows }, job) : fingerprint(open, task, job.limits),
      );
      for await (const output of outputs) yield { file, ...output };
      yield { file, end: {} };
    } catch (error) {
      if (!(error instanceof Problem) || isOutage(error)) throw error;
      yield { file, end: { problem: error.message } };
    }
  }
}

let reading: AsyncGenerator<ReadEvent> | undefined;

export async function stopReading(): Promise<void> {
  await reading?.return(undefined);
  reading = undefined;
}

/** The next events of the job that the first call gave. */
export async function read(job?: ReadJob): Promise<{ events: ReadEvent[]; transfer: ArrayBuffer[] }> {
  if (job) {
    await stopReading();
    reading = readAll(job);
  }
  if (!reading) throw new Error('the decoder was restarted');
  const events: ReadEvent[] = [];
  const transfer: ArrayBuffer[] = [];
  const until = performance.now() + STEP_MS;
  for (let bytes = 0; bytes < STEP_BYTES && performance.now() < until;) {
    const next = await reading.next();
    if (next.done) break;
    events.push(next.value);
    const { chunk } = next.value;
    if (chunk) transfer.push(chunk.bytes.buffer as ArrayBuffer);
    bytes += chunk?.bytes.length ?? 0;
  }
  return { events, transfer };
}
