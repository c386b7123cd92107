/** Host side of converting one text file in one pass. See `formats/text/one_pass.ts`. */
import type { Guess, Guessed, TextSpan } from '../formats/text/guess';
import type { Part } from '../sources/entry';
import { convertPiece, convertPieces, sectionCount } from './convert_files';
import { isQuickToSeek } from './pieces';
import type { Thread } from './pool';
import type { ConvertJob, ConvertStep } from './thread/convert';

export const withGuess = (part: Part, guess: Guess): Part => ({ ...part, read: { ...part.read, guess } });

/** Where each span starts. The cuts depend on the file alone. */
function cutsOf(job: ConvertJob, { start, seekable }: Guessed): number[] {
  const [input] = job.inputs;
  const length = input.part.bytes - start;
  const count = seekable && isQuickToSeek(input) ? sectionCount(job, length) : 1;
  return Array.from({ length: count }, (_, at) => start + Math.floor((length * at) / count));
}

/**
 * A span's rows start where those of the one before end. Its thread does not wait to hear that, but seeks the first
 * row, and holds its output back. Where it turns out to have started elsewhere, it converts the span again.
 */
export function convertText(own: Thread, job: ConvertJob, guess: Guess, guessed: Guessed) {
  const cuts = cutsOf(job, guessed);
  /** Where each span's rows start, once that is known. Unset after one that failed. */
  const starts = cuts.map(() => new Pending<number | undefined>());
  starts[0].settle(guessed.start);

  async function* convertSpan(thread: Thread, piece: ConvertJob, at: number): AsyncIterable<ConvertStep> {
    const to = cuts[at + 1] ?? Infinity;
    const stepsOf = (span: TextSpan) => {
      const inputs = piece.inputs.map((input) => ({
        ...input,
        part: withGuess(input.part, { ...guess, span }),
      }));
      return convertPiece(thread, { ...piece, inputs });
    };
    try {
      const held: ConvertStep[] = [];
      if (!starts[at].isSettled) for await (const step of stepsOf({ from: cuts[at], to })) held.push(step);
      const from = await starts[at].value;
      if (from === undefined) return;
      const sought = held.find(({ seen }) => seen)?.seen;
      if (sought?.start === from) starts[at + 1]?.settle(sought.end);
      for await (const step of sought?.start === from ? held : stepsOf({ from, to, exact: true })) {
        if (step.seen) starts[at + 1]?.settle(step.seen.end);
        yield step;
      }
    } finally {
      starts[at + 1]?.settle(undefined);
    }
  }

  return convertPieces(
    own,
    job,
    cuts.map(() => ({ spans: [{ file: 0 }] })),
    convertSpan,
  );
}

/** A value that comes later. The first one counts. */
class Pending<Value> {
  isSettled = false;
  private resolve?: (value: Value) => void;
  readonly value = new Promise<Value>((resolve) => (this.resolve = resolve));

  settle(value: Value): void {
    this.isSettled = true;
    this.resolve?.(value);
  }
}
