/** Host side of a conversion in workers. */
import { messageOf } from '../../../common/problem';
import { sum } from '../basics/collections';
import { inParallel } from './parallel';
import { piecesOf, type Piece } from './pieces';
import type { Thread } from './pool';
import type { ConvertJob, ConvertStep } from './thread/convert';

/** Lines can be written apart and joined. A file of columns, and a set of partitions, each have one writer. */
function piecesOfJob({ inputs, output, partitionBy }: ConvertJob): Piece[] {
  if (output.format !== 'ndjson' || partitionBy.length > 0 || inputs.length === 0)
    return [{ spans: inputs.map((_, file) => ({ file })) }];
  const files = inputs.map((input) => ({ ...input, rows: {} }));
  return piecesOf(files, inputs[0].fields.length);
}

/** A step with a `problem` is the last. */
export async function* convertFiles(own: Thread, job: ConvertJob): AsyncIterable<ConvertStep> {
  const steps = inParallel(own, {
    pieces: piecesOfJob(job),
    run: (thread, { spans }) =>
      convertPiece(thread, { ...job, inputs: spans.map((span) => ({ ...job.inputs[span.file], span })) }),
    bytesOf: ({ chunks }: ConvertStep) => sum(chunks, ({ bytes }) => bytes.length),
    eager: true,
  });
  for await (const [{ spans }, step] of steps) {
    const findings = step.findings.map((found) => ({ ...found, input: spans[found.input].file }));
    yield { ...step, findings, input: spans[step.input]?.file };
    if (step.problem) return;
  }
}

/** The worker runs one step ahead. */
async function* convertPiece(thread: Thread, job: ConvertJob): AsyncIterable<ConvertStep> {
  let step: ConvertStep = { chunks: [], findings: [], input: 0, done: false, transfer: [] };
  const nextStep = (start?: ConvertJob) =>
    thread.call('convert', start).catch((crash): ConvertStep => ({
      ...step,
      chunks: [],
      findings: [],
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
