/** Cuts a page's encoded values into windows, so that no page decodes to more than a window at once. */
import { viewOf } from '../../basics/bytes';
import { bitAt } from '../../columns/arrow_data';
import { Cursor } from '../cursor';
import { check, refusal, SHORT_PAGE } from '../damage';
import type { Cached } from './budget';
import { deltaEnds, DeltaIntegers } from './deltas';
import type { Storage } from './leaf_type';
import type { ParquetPage, ReadContext } from './pages';
import { RleDecoder } from './rle';
import { detach, keyed, sizeOf, type Values } from './values';
import { decode, ENCODINGS, type Encoded } from './wasm';

/** Keeps its place but not the bytes, which are the same at every call. */
export interface ValueReader {
  /** The next `count` values, or as many as fit in `window` bytes, but at least one. */
  read(bytes: Uint8Array, count: number, window: number): Values | Promise<Values>;
  skip(bytes: Uint8Array, count: number): void;
}

export function usesDictionary(page: ParquetPage): boolean {
  return page.encoding.endsWith('DICTIONARY');
}

export function valueReader(
  page: ParquetPage,
  storage: Storage,
  reading: ReadContext,
  dictionary?: Cached<Values>,
): ValueReader {
  if (usesDictionary(page)) {
    check(dictionary, 'a page refers to a dictionary that is not there');
    return new DictionaryReader(dictionary);
  }
  const encoding = ENCODINGS.find((known) => known === page.encoding);
  if (!encoding) throw refusal(`The encoding ${page.encoding} is not supported.`);
  if (encoding === 'DELTA_BINARY_PACKED') return new DeltaIntegers(storage);
  if (encoding !== 'PLAIN') return new PackedReader({ encoding, count: page.count }, storage, reading);
  return storage.physical === 'BOOLEAN' ? new BitReader() : new PlainReader(storage);
}

function countThatFits(count: number, window: number, bytesEach: number): number {
  return Math.max(1, Math.min(count, Math.floor(window / bytesEach)));
}

/** Keys stay keys, so a value that is repeated a million times is held once. */
class DictionaryReader implements ValueReader {
  private runs?: RleDecoder;

  constructor(private readonly dictionary: Cached<Values>) {}

  async read(bytes: Uint8Array, count: number, window: number): Promise<Values> {
    const entries = await this.dictionary.get(window);
    const { held } = this.dictionary;
    const fit = held ? count : countThatFits(count, window, 4 + sizeOf(entries) / (entries.count || 1));
    const values = keyed(this.start(bytes).read(bytes, fit, entries.count - 1), entries);
    return held ? values : detach(values);
  }

  skip(bytes: Uint8Array, count: number): void {
    this.start(bytes).skip(bytes, count);
  }

  private start(bytes: Uint8Array): RleDecoder {
    return (this.runs ??= new RleDecoder(new Cursor(bytes).byte(), 1, bytes.length));
  }
}

/** Values follow each other, nearly as Arrow has them. One copy is all the decoding that they need. */
export class PlainReader implements ValueReader {
  private at = 0;

  constructor(private readonly storage: Storage) {}

  read(bytes: Uint8Array, wanted: number, window: number): Values {
    const start = this.at;
    const count = this.skip(bytes, wanted, window);
    const { width } = this.storage;
    const data = new Uint8Array(bytes.subarray(start, this.at));
    return width ? { count, width, data } : withoutLengths(data, count);
  }

  skip(bytes: Uint8Array, wanted: number, window = Infinity): number {
    const { width } = this.storage;
    let { at } = this;
    let count = 0;
    if (width) {
      count = countThatFits(wanted, window, width);
      at += count * width;
    } else {
      const view = viewOf(bytes);
      for (const stop = at + window; count < wanted && at < stop; count++) {
        check(at + 4 <= bytes.length, SHORT_PAGE);
        at += 4 + view.getUint32(at, true);
      }
    }
    check(at <= bytes.length, SHORT_PAGE);
    this.at = at;
    return count;
  }
}

/** Plain booleans, lowest bit first. Most files need parquet-wasm for nothing else, and it is slow to start. */
class BitReader implements ValueReader {
  private done = 0;

  read(bytes: Uint8Array, count: number): Values {
    const { done } = this;
    this.skip(bytes, count);
    const data = new Uint8Array(count);
    for (let at = 0; at < count; at++) data[at] = +bitAt(bytes, done + at);
    return { count, width: 1, data };
  }

  skip(bytes: Uint8Array, count: number): void {
    check((this.done += count) <= 8 * bytes.length, SHORT_PAGE);
  }
}

const SHORT_VALUE_BYTES = 64;

/** Removes the length prefix of each byte array, in place. */
function withoutLengths(data: Uint8Array, count: number): Values {
  const view = viewOf(data);
  const offsets = new Int32Array(count + 1);
  for (let index = 0, from = 4; index < count; index++) {
    const length = view.getUint32(from - 4, true);
    const to = offsets[index];
    // A call costs more than a short loop. Its last word may run into the gap that the lengths have left.
    if (length > SHORT_VALUE_BYTES || from + length + 3 > data.length)
      data.copyWithin(to, from, from + length);
    else for (let at = 0; at < length; at += 4) view.setInt32(to + at, view.getInt32(from + at, true), true);
    offsets[index + 1] = offsets[index] + length;
    from += length + 4;
  }
  return { count, width: 0, data: data.subarray(0, offsets[count]), offsets };
}

/** Values depend on those before them, or lie scattered, so the decoder gets the whole page and a range. */
class PackedReader implements ValueReader {
  private done = 0;

  constructor(
    private readonly page: Omit<Encoded, 'bytes'>,
    private readonly storage: Storage,
    private readonly reading: ReadContext,
  ) {}

  read(bytes: Uint8Array, wanted: number, window: number): Values {
    const { encoding } = this.page;
    const from = this.done;
    let count = wanted;
    if (encoding === 'BYTE_STREAM_SPLIT') {
      // The decoder would read on past the end.
      const stored = bytes.length / this.storage.width;
      check(Number.isInteger(stored) && from + count <= stored, SHORT_PAGE);
    }
    if (encoding.endsWith('BYTE_ARRAY')) {
      const max = Math.min(this.page.count, this.reading.limits.pageBytes / 8);
      const ends = deltaEnds(bytes, encoding === 'DELTA_BYTE_ARRAY', max);
      check(from + wanted < ends.length, SHORT_PAGE);
      for (count = 1; count < wanted && ends[from + count] - ends[from] < window;) count++;
      if (encoding === 'DELTA_LENGTH_BYTE_ARRAY' && !this.storage.width) {
        this.done += count;
        return between(bytes, ends.subarray(from, this.done + 1));
      }
    }
    this.done += count;
    return decode(this.storage, { bytes, count: this.done, encoding }, from, count);
  }

  skip(_: Uint8Array, count: number): void {
    this.done += count;
  }
}

/** Byte arrays that already lie end to end, as Arrow wants them. The copy lets go of the page. */
function between(bytes: Uint8Array, ends: Float64Array): Values {
  const count = ends.length - 1;
  check(ends[count] <= bytes.length, 'a value is longer than its page');
  const data = new Uint8Array(bytes.subarray(ends[0], ends[count]));
  return { count, width: 0, data, offsets: new Int32Array(ends.map((end) => end - ends[0])) };
}
