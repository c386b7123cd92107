/** The first pass over a text file. It finds its columns and rows and cuts it into blocks of whole rows. */
import { isUtf8 } from 'buffer';
import type { ReadOptions } from '../../../../common/formats';
import { digest } from '../../basics/digest';
import type { ByteSource } from '../../stores/store';
import { refusal } from '../damage';
import type { Opening } from '../format';
import { cachedPass, type Cacheable } from '../pass_cache';
import type { Seen } from './guess';
import { Text, wrongEncoding } from './text';

const STEP_BYTES = 64 * 1024;
const BLOCK_BYTES = 1024 * 1024;
const GLANCE_BYTES = 32 * 1024 * 1024;
const MOST_SAMPLE_BLOCKS = 32;
/** Rough weights in memory. */
const BLOCK_WEIGHT = 80;
const COLUMN_WEIGHT = 1000;

/** A range of the text that holds only whole rows. */
export interface TextBlock {
  offset: number;
  length: number;
  /** Its first line, from 1. */
  line: number;
  /** Its first row, from 0. */
  row: number;
  rows: number;
  /** Kept for a sample block of a file that cannot be read at an offset. */
  bytes?: Buffer;
}

/** What a format does in the pass. */
export interface Analyzer<Structure> {
  /** The line at which the text stands, where the format has skipped a head. Default: 1. */
  firstLine?: number;
  /**
   * Looks at the whole rows at the start of `bytes`, which start on `line`, and says how many bytes, rows and
   * line breaks it took. The rest is offered again with more behind it, unless `last` is set: then it takes all.
   */
  take(bytes: Buffer, line: number, last: boolean): { length: number; rows: number; lines: number };
  /** Whether the rest can be read in one pass by what it has seen so far. */
  canGuess?(): boolean;
  /** `partial`: only the start of the file was seen. */
  finish(partial: boolean): Structure;
}

export interface Analysis<Structure> extends Cacheable {
  structure: Structure;
  /** An estimate where `partial` is set. */
  rows: number;
  blocks: TextBlock[];
  /** Small blocks at even steps, the first and the last among them. */
  sampleBlocks: TextBlock[];
  readWith: ReadOptions;
  /** Set where the pass stopped early for `Opening.guess`. The rows start at byte `start`, on `line`. */
  guessed?: { start: number; line: number; seekable: boolean; seen?: Seen };
}

/** `begin` may peek at the text, and skip what lies before the rows. */
export function analyze<Structure extends { columns: unknown[] }>(
  source: ByteSource,
  opening: Opening,
  begin: (text: Text) => Analyzer<Structure> | Promise<Analyzer<Structure>>,
): Promise<Analysis<Structure>> {
  const { key, guess } = opening;
  // A guess is kept apart, so that what a conversion writes does not depend on what its thread did before.
  const cached = guess ? { ...opening, key: key && digest(key, guess.bytes), glance: true } : opening;
  return cachedPass(cached, async () => {
    // What is left out must not reach a disk either.
    const isReadAgain = !guess && !opening.glance && !opening.omissions;
    const text = await Text.open(source, opening, isReadAgain ? 'keep' : undefined);
    try {
      return await pass(text, await begin(text), opening);
    } finally {
      await text.close();
    }
  });
}

async function pass<Structure extends { columns: unknown[] }>(
  text: Text,
  analyzer: Analyzer<Structure>,
  { glance, guess, limits }: Opening,
): Promise<Analysis<Structure>> {
  const blocks: TextBlock[] = [];
  const sampleBlocks = new SampleBlocks(!text.seekable);
  let [row, line, window] = [0, analyzer.firstLine ?? 1, STEP_BYTES];
  const first = { start: text.offset, line, seekable: text.seekable };
  let enough = guess?.bytes ?? (glance ? GLANCE_BYTES : Infinity);
  let last = false;
  while (!last) {
    if (row > 0 && text.offset >= enough) {
      if (!guess || analyzer.canGuess?.()) break;
      enough = Infinity;
    }
    const bytes = await text.peek(window);
    last = bytes.length < window;
    checkUtf8(bytes, line, last);
    const { length, rows, lines } = analyzer.take(bytes, line, last);
    if (length === 0 && !last && window > limits.rowBytes)
      throw refusal(
        `The row at line ${line} is longer than ${limits.rowBytes} bytes (limits.rowBytes). Is a quote left open?`,
      );
    window = length === 0 ? Math.min(2 * window, limits.rowBytes + 1) : STEP_BYTES;
    if (rows > 0) {
      const step = { offset: text.offset, length, line, row, rows };
      extend(blocks, step);
      sampleBlocks.offer(step, bytes);
    }
    row += rows;
    line += lines;
    await text.skip(length);
  }
  const partial = !last;
  const structure = analyzer.finish(partial);
  const kept = sampleBlocks.chosen();
  return {
    structure,
    rows: partial ? Math.max(row, Math.round(row / text.progress)) : row,
    partial,
    blocks,
    sampleBlocks: kept,
    readWith: text.readWith,
    guessed: guess && partial ? first : undefined,
    bytes: kept.reduce(
      (total, { bytes }) => total + (bytes?.length ?? 0),
      blocks.length * BLOCK_WEIGHT + structure.columns.length * COLUMN_WEIGHT,
    ),
  };
}

function extend(blocks: TextBlock[], step: TextBlock): void {
  const open = blocks.at(-1);
  if (open && open.offset + open.length === step.offset && open.length + step.length <= BLOCK_BYTES) {
    open.length += step.length;
    open.rows += step.rows;
  } else blocks.push({ ...step });
}

/** Keeps every step, then every second, then every fourth, as the file turns out longer. */
class SampleBlocks {
  private kept: TextBlock[] = [];
  private latest?: TextBlock;
  private offered = 0;
  private stride = 1;

  constructor(private readonly withBytes: boolean) {}

  offer(step: TextBlock, bytes: Buffer): void {
    const isSmall = step.length <= BLOCK_BYTES;
    if (!isSmall && this.withBytes && this.offered > 0) return;
    this.latest =
      this.withBytes && isSmall ? { ...step, bytes: Buffer.from(bytes.subarray(0, step.length)) } : step;
    if (this.offered++ % this.stride === 0) this.kept.push(this.latest);
    if (this.kept.length <= MOST_SAMPLE_BLOCKS) return;
    this.kept = this.kept.filter((_, at) => at % 2 === 0);
    this.stride *= 2;
  }

  chosen(): TextBlock[] {
    return this.latest && this.latest !== this.kept.at(-1) ? [...this.kept, this.latest] : this.kept;
  }
}

/** Stops at bytes that are not UTF-8. Unless they are the `last`, they may end in the middle of a character. */
export function checkUtf8(bytes: Buffer, line: number, last: boolean): void {
  let end = bytes.length;
  while (!last && end > 0 && bytes[--end] >> 6 === 0b10);
  if (isUtf8(bytes.subarray(0, end))) return;
  const lines = bytes.toString('latin1').split(/\r\n?|\n/);
  const bad = lines.findIndex((each) => !isUtf8(Buffer.from(each, 'latin1')));
  throw wrongEncoding(`Line ${line + bad}`, 'utf-8');
}
