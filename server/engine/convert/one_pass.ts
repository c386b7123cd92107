/** Converts one text file by the types of its first rows, and checks on the way that they hold for all. */
import type { Converted } from '../../../common/outputs';
import { Problem } from '../../../common/problem';
import type { WriteOutput } from '../outputs/chunk';
import type { Guess, Seen } from '../formats/text/guess';
import type { Entry } from '../sources/entry';
import { isOutage } from '../stores/problems';
import { addressOfFile } from '../planner/inspector';
import { Tally } from '../runs/tally';
import { convertText, withGuess } from '../worker/convert_text';
import { prepare, type Conversion, type ReadyInput } from './prepare';
import { jobOf, reportOf, take } from './steps';

/** How much of a text file its types are guessed from. Each thread reads that much before it starts. */
const GUESS = { share: 0.01, leastBytes: 256 * 1024, mostBytes: 4 * 1024 * 1024 };
/** What this many spans found is put together, so that it takes no more memory for a larger file. */
const MOST_SEEN = 16;

/** Unset but for one file that becomes columns. Documents need a plan, and date formats are tried on all of a file. */
export function guessFor(entries: Entry[], { output: { format }, read }: Conversion): Guess | undefined {
  const [part, another] = entries.flatMap(({ parts }) => parts);
  if (!part || another || entries.length > 1 || format === 'ndjson' || format === 'original')
    return undefined;
  if ((part.read?.options ?? read)?.dateFormat) return undefined;
  return { bytes: Math.min(GUESS.mostBytes, Math.max(GUESS.leastBytes, part.bytes * GUESS.share)) };
}

/** Unset where it finds a fault, which only all of the file can confirm. */
export async function prepareGuessed([entry]: Entry[], guess: Guess, conversion: Conversion) {
  try {
    const prepared = await prepare([{ ...entry, parts: [withGuess(entry.parts[0], guess)] }], conversion);
    return prepared.members[0].planned.problem ? undefined : prepared;
  } catch (error) {
    if (!(error instanceof Problem) || isOutage(error) || conversion.signal?.aborted) throw error;
    return undefined;
  }
}

/** Unset where the file does not go on as it starts, or has any fault. What was written is then of no use. */
export async function convertInOnePass(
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
