/**
 * Reads text in one pass, for a conversion: by the types that its first rows have, while gathering what the type pass
 * would. Spans of a file can be read apart. Their findings, put together, then show whether the guess was right.
 *
 * A load cannot do this. Its mapping and its ids depend on the whole file, and a row that is sent stays sent.
 */
import { isBreak, CR, LF } from '../../basics/ascii';
import type { Batch } from '../../columns/batch';
import type { ByteSource } from '../../stores/store';
import { refusal } from '../damage';
import type { Opening, Selection } from '../format';
import { checkUtf8, type Analysis } from './analysis';
import type { Guess, Guessed } from './guess';
import { Text } from './text';
import type { TextValues } from './text_values';

const WINDOW_BYTES = 1024 * 1024;
/** Lines that are tried for the start of a row. */
const MOST_TRIES = 1000;

/** Gathers what the type pass does, for one span or for several in turn. */
export interface Observer<Structure, Found = never> {
  /** Whether rows of the table seem to start where `bytes` do. */
  startsRow(bytes: Buffer): boolean;
  found(): unknown;
  /** Adds what another found in later rows, which it took for the first. False where only reading them in order gives the answer. */
  absorb(later: Found, linesBefore: number): boolean;
  finish(partial: boolean): Structure;
}

/** Decodes and observes the whole rows that start within `until` of `bytes`, or as many as make a batch. */
export type TakeRows = (
  bytes: Buffer,
  place: { line: number; last: boolean; until: number },
) => { batch: Batch; length: number; lines: number };

/** Nobody sees it: the file is read again in two passes, which say what is wrong with it, if anything. */
export const wrongGuess = () => refusal('The file does not go on as it starts.');

/** The analysis that the first rows and `guess.seen` give together. */
export function concluded<Structure>(
  head: Analysis<Structure>,
  { seen: spans, complete = false }: Guess = { bytes: 0 },
  observe: (structure: Structure) => Observer<Structure>,
): Analysis<Structure> {
  if (!spans || !head.guessed) return head;
  const observer = observe(head.structure);
  const { start } = head.guessed;
  let [end, rows, lines] = [start, 0, 0];
  for (const span of spans) {
    if (span.start !== end || !observer.absorb(span.found as never, lines)) throw wrongGuess();
    [end, rows, lines] = [span.end, rows + span.rows, lines + span.lines];
  }
  const seen = { start, end, rows, lines, found: observer.found() };
  const structure = observer.finish(!complete);
  return { ...head, structure, rows, partial: !complete, guessed: { ...head.guessed, seen } };
}

/** Undefined unless the analysis is a guess. `rules` is what `Guessed.reading` needs beside the dates. */
export function onePass(
  source: ByteSource,
  opening: Opening,
  { guessed: head }: Analysis<unknown>,
  textDates: Map<string, TextValues>,
  rules?: unknown,
) {
  if (!head) return undefined;
  const { start, line: firstLine, seekable, seen } = head;
  const orders = [...textDates].map(([address, { stats }]) => {
    const { dmy, mdy, either } = stats.votes;
    return [address, !!dmy, !!mdy, !!(dmy ?? mdy ?? either)];
  });
  const guessed: Guessed = { reading: JSON.stringify([rules, orders]), start, seekable, seen };
  const { from = start, to = Infinity, exact = from === start } = opening.guess?.span ?? {};
  const mostBytes = opening.limits.rowBytes + 1;

  async function* read(observer: Observer<unknown>, take: TakeRows): AsyncIterable<Batch> {
    const text = await Text.open(source, opening);
    try {
      await text.skip(from - Number(!exact) - text.offset);
      if (!exact) await text.skip(firstRowIn(await text.peek(WINDOW_BYTES), observer));
      const span = { start: text.offset, rows: 0, lines: 0 };
      for (let window = Math.min(WINDOW_BYTES, mostBytes); text.offset < to;) {
        const bytes = await text.peek(window, true);
        if (bytes.length === 0) break;
        const last = bytes.length < window;
        const line = firstLine + span.lines;
        const { batch, length, lines } = take(bytes, { line, last, until: to - text.offset });
        if (batch.refused || (length === 0 && (last || window === mostBytes))) throw wrongGuess();
        checkUtf8(bytes.subarray(0, length), line, true);
        window = Math.min(length === 0 ? 2 * window : WINDOW_BYTES, mostBytes);
        span.rows += batch.numRows;
        span.lines += lines;
        await text.skip(length);
        if (batch.numRows > 0) yield batch;
      }
      guessed.seen = { ...span, end: text.offset, found: observer.found() };
    } finally {
      await text.close();
    }
  }

  /** What takes the place of the same members of a table with this many columns. */
  return (width: number, begin: (columns: number[]) => [Observer<unknown>, TakeRows]) => ({
    guessed,
    batches: ({ columns = Array.from({ length: width }, (_, at) => at) }: Selection = {}) =>
      read(...begin(columns)),
  });
}

/** The first line after the first byte that seems to start a row. */
function firstRowIn(bytes: Buffer, observer: Observer<unknown>): number {
  for (let at = 1, tries = 0; at < bytes.length && tries < MOST_TRIES; at++) {
    if (!isBreak(bytes[at - 1]) || (bytes[at - 1] === CR && bytes[at] === LF)) continue;
    if (observer.startsRow(bytes.subarray(at))) return at;
    tries++;
  }
  throw wrongGuess();
}
