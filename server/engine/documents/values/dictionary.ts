/** Dictionary columns. An entry's JSON is cached at its second use, and copied from then on. */
import type { Data, Vector } from 'apache-arrow';
import { ArrowType, wordsOf } from '../../columns/arrow_data';
import { viewOf } from '../../basics/bytes';
import { grown } from '../../columns/builders/builder';
import { copyWords, out, SLACK } from '../output';
import type { Write, Writer } from '../writer';

/** Entries past this much JSON are encoded again each time, so a column's memory stays bounded. */
const MAX_CACHE_BYTES = 16 * 1024 * 1024;
/** Among more numbers than this, finding the JSON in memory takes longer than making it. */
const MAX_CACHED_NUMBERS = 1024;
const USED_ONCE = -1;

class EncodedEntries {
  private cache = new Uint8Array(256);
  private view = viewOf(this.cache);
  private used = 0;
  /** Each entry's start and length in the cache. Until it is there, the length is 0 or `USED_ONCE`. */
  private readonly spans: Int32Array;
  private readonly chunks: Array<{ length: number; write: Write }>;

  constructor(
    readonly dictionary: Vector,
    writer: Writer,
  ) {
    this.spans = new Int32Array(2 * dictionary.length);
    this.chunks = dictionary.data.map((data) => ({ length: data.length, write: writer(data) }));
  }

  write(key: number): void {
    const length = this.spans[2 * key + 1];
    if (length <= 0) return this.writeUncached(key);
    copyWords(this.view, this.spans[2 * key], out.reserve(length), out.at, length);
    out.at += length;
  }

  private writeUncached(key: number): void {
    const { at, noteCount } = out;
    let chunk = 0;
    let index = key;
    while (index >= this.chunks[chunk].length) index -= this.chunks[chunk++].length;
    this.chunks[chunk].write(index);

    if (this.spans[2 * key + 1] === 0) {
      this.spans[2 * key + 1] = USED_ONCE;
      return;
    }
    const length = out.at - at;
    // An entry that is noted has to be noted at each use.
    if (out.noteCount > noteCount || this.used + length > MAX_CACHE_BYTES) return;
    if (this.used + length + SLACK > this.cache.length)
      this.view = viewOf((this.cache = grown(this.cache, this.used + length + SLACK)));
    // What follows the entry in its last word is left over from anything, and must not form a NaN.
    out.view.setFloat64(out.at, 0);
    copyWords(out.view, at, this.view, this.used, length);
    this.spans[2 * key] = this.used;
    this.spans[2 * key + 1] = length;
    this.used += length;
  }
}

function isManyNumbers({ length, data }: Vector): boolean {
  return length > MAX_CACHED_NUMBERS && data.length === 1 && data[0].values?.BYTES_PER_ELEMENT >= 4;
}

/** Gives a column as it would be with no dictionary. Each result overwrites the one before. */
function dictionaryDecoder(): (data: Data, entries: Data) => Data {
  let words = new Int32Array(0);
  return (data, entries) => {
    const width = (entries.stride * entries.values.BYTES_PER_ELEMENT) >> 2;
    if (words.length < data.length * width) words = new Int32Array(data.length * width);
    gather(wordsOf(entries), wordsOf(data), data.length, width, words);
    const values = new entries.ArrayType(words.buffer, 0, data.length * entries.stride);
    return entries.clone(entries.type, 0, data.length, 0, [undefined, values] as never);
  };
}

function gather(source: Int32Array, keys: Int32Array, count: number, width: number, words: Int32Array): void {
  for (let word = 0; word < width; word++) {
    for (let i = 0; i < count; i++) words[i * width + word] = source[keys[i] * width + word];
  }
}

/** Lets a leaf's writer take dictionaries too. Batches that share a dictionary share its JSON. */
export function withDictionaries(writer: Writer): Writer {
  const decode = dictionaryDecoder();
  let latest: EncodedEntries | undefined;
  return (data: Data) => {
    if (data.typeId !== ArrowType.Dictionary || !data.dictionary) return writer(data);
    if (isManyNumbers(data.dictionary)) return writer(decode(data, data.dictionary.data[0]));
    if (latest?.dictionary !== data.dictionary) latest = new EncodedEntries(data.dictionary, writer);
    const entries = latest;
    const keys = wordsOf(data);
    return (index) => entries.write(keys[index]);
  };
}
