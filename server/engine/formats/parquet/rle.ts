/** Decodes levels and dictionary keys. */
import { viewOf } from '../../basics/bytes';
import { Cursor } from '../cursor';
import { check } from '../damage';

/** Keeps its place but not the page, which may be dropped and read again between calls. */
export interface IntegerDecoder {
  /** The next `count`, none above `max`. */
  read(page: Uint8Array, count: number, max: number): Int32Array;
}

/** Longer than a batch, and never handed out whole, so that `release` cannot free it. */
const ONES = new Int32Array(65_537).fill(1);

/** Most columns have no nulls, so their levels share one array. Nobody may change the result. */
export function ones(count: number): Int32Array {
  return count < ONES.length ? ONES.subarray(0, count) : new Int32Array(count).fill(1);
}

export const isOnes = (levels: Int32Array) => levels.buffer === ONES.buffer;

export function bitsFor(max: number): number {
  return 32 - Math.clz32(max);
}

/** Parquet's hybrid of repeated and bit-packed runs. A few bytes can stand for billions, so it is read in parts. */
export class RleDecoder implements IntegerDecoder {
  private left = 0;
  /** The value of a repeated run. */
  private value?: number;
  /** Where a packed run goes on, counted in bits. */
  private bit = 0;

  constructor(
    private readonly width: number,
    /** The next run's header. */
    private next: number,
    private readonly end: number,
  ) {
    check(width <= 32, `keys claim ${width} bits`);
  }

  read(page: Uint8Array, count: number, max: number): Int32Array {
    // The levels of a flat column with no nulls here.
    if (count > 0 && max > 0 && this.available(page, count) === count && this.value === 1)
      return ones(this.pass(count));
    const output = new Int32Array(count);
    let highest = 0;
    for (let done = 0; done < count;) {
      const length = this.available(page, count - done);
      if (this.value === undefined) highest = Math.max(highest, this.unpack(page, output, done, length));
      else if (this.value > 0) {
        output.fill(this.value, done, done + length);
        highest = Math.max(highest, this.value);
      }
      this.pass(length);
      done += length;
    }
    check(count === 0 || highest <= max, 'a level or a dictionary key is out of range');
    return output;
  }

  skip(page: Uint8Array, count: number): void {
    while (count > 0) count -= this.pass(this.available(page, count));
  }

  private available(page: Uint8Array, wanted: number): number {
    while (this.left === 0) {
      check(this.next < this.end, 'a page has fewer levels or keys than it says');
      const cursor = new Cursor(page, this.next);
      const header = cursor.varint();
      const size = Math.floor(header / 2);
      if (header % 2 && this.width > 0) {
        this.value = undefined;
        this.bit = cursor.at * 8;
        // Some writers leave out the padding of the last run.
        this.left = Math.max(0, Math.min(size * 8, Math.floor(((this.end - cursor.at) * 8) / this.width)));
        this.next = cursor.at + size * this.width;
      } else {
        this.value = cursor.littleEndian(Math.ceil(this.width / 8));
        this.left = header % 2 ? size * 8 : size;
        this.next = cursor.at;
      }
    }
    return Math.min(this.left, wanted);
  }

  private pass(count: number): number {
    this.left -= count;
    this.bit += count * this.width;
    return count;
  }

  /** Returns the highest value. */
  private unpack(page: Uint8Array, output: Int32Array, from: number, count: number): number {
    const { width } = this;
    const mask = -1 >>> (32 - width);
    let at = Math.floor(this.bit / 8);
    let used = this.bit % 8;
    let highest = 0;
    let index = from;
    // One 32-bit read holds a whole value of up to 25 bits, except at the end of the page.
    for (
      const view = viewOf(page), last = width <= 25 ? page.length - 4 : -1;
      index < from + count && at <= last;
      index++
    ) {
      const value = (output[index] = (view.getInt32(at, true) >> used) & mask);
      if (value > highest) highest = value;
      used += width;
      at += used >> 3;
      used &= 7;
    }
    for (; index < from + count; index++) {
      let value = page[at] >> used;
      for (let got = 8 - used, next = at + 1; got < width; got += 8) value |= page[next++] << got;
      output[index] = value &= mask;
      if (value >>> 0 > highest) highest = value >>> 0;
      used += width;
      at += used >> 3;
      used &= 7;
    }
    return highest;
  }
}

/** The levels of the first Parquet writers: no runs, and the highest bit first. */
export class BitPackedDecoder implements IntegerDecoder {
  private bit = 0;

  constructor(
    private readonly width: number,
    private readonly start: number,
  ) {}

  read(page: Uint8Array, count: number, max: number): Int32Array {
    return new Int32Array(count).map(() => {
      let level = 0;
      for (const end = this.bit + this.width; this.bit < end; this.bit++) {
        level = (level << 1) | ((page[this.start + Math.floor(this.bit / 8)] >> (7 - (this.bit % 8))) & 1);
      }
      check(level <= max, 'a level is out of range');
      return level;
    });
  }
}
