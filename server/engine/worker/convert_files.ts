/** Host side of a conversion in workers. */
import { COMPRESSIONS, STRIPE_BYTES } from '../../../common/formats';
import { messageOf } from '../../../common/problem';
import { bytesOf } from '../../../common/units';
import { sum } from '../basics/collections';
import { typesWithin } from '../columns/schema';
import type { Section } from '../formats/writing/table_writer';
import { onThreads } from './parallel';
import { isQuickToSeek, cutIntoPieces, weightOf, type Piece } from './pieces';
import type { Thread } from './pool';
import type { ConvertJob, ConvertStep } from './thread/convert';

/** Small files are not shared out, so that merging them gives few row groups. */
const LEAST_MEAN_BYTES = 1024 * 1024;
/** Enough to keep a few threads equally busy. Each is at least a row group. */
const SECTIONS = 12;
/** The work on a stored byte and on a value, in bytes of text that take as long. Arrow is mostly stored as it is used. */
const WORK = { storedByte: 1.2, arrowByte: 0.4, value: 2.5 };

/**
 * Into how many sections so many bytes of text are cut. ORC, Avro and partitions have one writer. So has what a row
 * group could hold: another thread would take as long to start and to compile its code as it saves.
 */
export function sectionCount({ output, partitionBy }: ConvertJob, bytes: number): number {
  const most = output.stripeSize === undefined ? STRIPE_BYTES : bytesOf(output.stripeSize);
  if (output.format !== 'parquet' || partitionBy.length > 0 || bytes <= most) return 1;
  return Math.max(Math.ceil(bytes / most), Math.min(SECTIONS, Math.ceil((8 * bytes) / most)));
}

/** Each piece is read afresh: where batches end decides where pages do, and must not depend on the thread. */
function sectionsOf(job: ConvertJob): Piece[] | undefined {
  const {
    inputs,
    outputSchema: { columns },
  } = job;
  const types = columns.flatMap(({ type }) => typesWithin(type));
  const work = sum(
    inputs,
    ({ part: { bytes, read } }) =>
      WORK[read?.format === 'arrow' ? 'arrowByte' : 'storedByte'] * bytes +
      WORK.value * types.length * (read?.rows ?? 0),
  );
  const count = sectionCount(job, work);
  const hasLists = types.some(({ kind }) => kind === 'list' || kind === 'map');
  // Their first values settle whether they are stored as INT96.
  const hasNanos = types.some((type) => type.kind === 'timestamp' && type.unit === 'ns' && type.utc);
  const isSmall = sum(inputs, ({ part }) => part.bytes) < LEAST_MEAN_BYTES * inputs.length;
  if (count === 1 || (inputs.length > 1 && (hasNanos || isSmall))) return undefined;
  const files = inputs.map(({ store, part }) => {
    // A row of lists in Parquet is found only by decoding all before it.
    const divisible = part.read?.divisible && !(hasLists && part.read.format === 'parquet');
    return { store, part: { ...part, read: { ...part.read, divisible } }, rows: {} };
  });
  const bytes = sum(inputs, ({ part }) => weightOf(part, columns.length)) / count;
  return cutIntoPieces(files, columns.length, Math.ceil(bytes)).map(({ spans, pinned }) => ({
    spans: spans.map((span) => ({ ...span, more: false })),
    pinned,
  }));
}

/** Lines can be written apart and joined, and so can Parquet's row groups. */
function piecesOfJob(job: ConvertJob): Piece[] {
  const { inputs, output, partitionBy } = job;
  if (output.format !== 'ndjson' || partitionBy.length > 0 || inputs.length === 0)
    return (job.mayCopy ? undefined : sectionsOf(job)) ?? [{ spans: inputs.map((_, file) => ({ file })) }];
  const files = inputs.map((input) => ({ ...input, rows: {} }));
  return cutIntoPieces(files, inputs[0].fields.length);
}

/** Of one Parquet file that stays as it is. Several are not copied, since a merge is to join their row groups. */
async function isCopy(thread: Thread, { inputs, output, outputSchema, partitionBy, limits }: ConvertJob) {
  const { format, compression = COMPRESSIONS.parquet[0] } = output;
  if (format !== 'parquet' || partitionBy.length > 0 || inputs.length !== 1) return false;
  const [{ store, part }] = inputs;
  if (part.read?.format !== 'parquet' || !isQuickToSeek({ store, part })) return false;
  return thread.call('isCopyable', { ...part, store }, outputSchema.columns, compression, limits);
}

/** A step with a `problem` is the last. */
export async function* convertFiles(own: Thread, given: ConvertJob): AsyncIterable<ConvertStep> {
  const job = { ...given, mayCopy: await isCopy(own, given) };
  yield* convertPieces(own, job, piecesOfJob(job), convertPiece);
}

/** Converts the piece at this position, of which `job` holds the rows. */
type RunPiece = (thread: Thread, job: ConvertJob, at: number) => AsyncIterable<ConvertStep>;

export async function* convertPieces(
  own: Thread,
  job: ConvertJob,
  pieces: Piece[],
  runPiece: RunPiece,
): AsyncIterable<ConvertStep> {
  const inSections = pieces.length > 1 && job.output.format === 'parquet';
  const steps = onThreads(own, {
    pieces,
    run(thread, piece) {
      const at = pieces.indexOf(piece);
      const inputs = piece.spans.map((span) => ({ ...job.inputs[span.file], span }));
      return runPiece(
        thread,
        { ...job, inputs, sectioning: inSections ? { opens: at === 0 } : undefined },
        at,
      );
    },
    bytesOf: ({ chunks }: ConvertStep) => sum(chunks, ({ bytes }) => bytes.length),
    eager: true,
  });
  const sections: Section[] = [];
  for await (const [{ spans }, step] of steps) {
    if (step.section) sections.push(step.section);
    const findings = step.findings.map((found) => ({ ...found, input: spans[found.input].file }));
    yield { ...step, findings, input: spans[step.input]?.file };
    if (step.problem) return;
  }
  if (inSections) yield* convertPiece(own, { ...job, inputs: [], sectioning: { closes: sections } });
}

const NO_STEP: ConvertStep = { chunks: [], findings: [], input: 0, done: false, transfer: [] };

/** The worker runs one step ahead. */
export async function* convertPiece(thread: Thread, job: ConvertJob): AsyncIterable<ConvertStep> {
  let step = NO_STEP;
  const nextStep = (start?: ConvertJob) =>
    thread.call('convert', start).catch((crash): ConvertStep => ({
      ...NO_STEP,
      input: step.input,
      problem: { kind: 'bad_source', message: messageOf(crash) },
    }));
  try {
    for (let pending = nextStep(job); !step.done && !step.problem;) {
      step = await pending;
      if (!step.done && !step.problem) pending = nextStep();
      yield step;
    }
  } finally {
    if (!step.done) await thread.call('stopConverting');
  }
}
