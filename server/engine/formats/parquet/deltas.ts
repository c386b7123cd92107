/** DELTA_BINARY_PACKED: a first value, then blocks of differences. It also stores the lengths of byte arrays. */
import { ByteWriter } from 'hyparquet-writer';
import { viewOf } from '../../basics/bytes';
import { Cursor } from '../cursor';
import { check, Damage, SHORT_PAGE } from '../damage';
import { deltaBinaryUnpack } from './hyparquet';
import type { Storage } from './leaf_type';
import { slice, type Values } from './values';
import { decode } from './wasm';

/** Writers use 128 to 2,048. */
const MAX_BLOCK_VALUES = 2 ** 20;
const SKIP_STEP = 2 ** 18;

function readHeader(cursor: Cursor) {
  const [block, miniblocks, count] = [cursor.varint(), cursor.varint(), cursor.varint()];
  check(block > 0 && block <= MAX_BLOCK_VALUES && block % miniblocks === 0, 'a page has impossible blocks');
  return { block, miniblocks, count };
}

/**
 * Each window is decoded as a page of its own, made of the blocks that cover it and the value before them.
 * parquet-wasm could skip to it instead, but not through DuckDB's large blocks.
 */
export class DeltaIntegers {
  /** The value before the block that comes next: its position, its varint, and where that block starts. */
  private base?: { index: number; value: Uint8Array; at: number };
  private done = 0;

  constructor(private readonly storage: Storage) {}

  read(bytes: Uint8Array, count: number): Values {
    const cursor = new Cursor(bytes);
    const { block, miniblocks, count: total } = readHeader(cursor);
    check(this.done + count <= total, SHORT_PAGE);
    const first = cursor.at;
    cursor.varint();
    const base = this.base ?? { index: 0, value: bytes.subarray(first, cursor.at), at: cursor.at };
    const from = this.done - base.index;
    this.done += count;

    const passBlocks = (blocks: number) => {
      for (; blocks > 0; blocks--) {
        cursor.varint();
        const widths = bytes.subarray(cursor.skip(miniblocks), cursor.at);
        // The last block may name widths for miniblocks that it leaves out.
        const length = (widths.reduce((sum, width) => sum + width, 0) * block) / miniblocks / 8;
        cursor.at = Math.min(bytes.length, cursor.at + length);
      }
      return cursor.at;
    };
    const differences = from + count - 1;
    const passed = differences - (differences % block);
    cursor.at = base.at;
    const next = passBlocks(passed / block);
    const end = passBlocks(differences > passed ? 1 : 0);

    const page = new ByteWriter(end - base.at + 32);
    for (const number of [block, miniblocks, from + count]) page.appendVarInt(number);
    page.appendBytes(base.value);
    page.appendBytes(bytes.subarray(base.at, end));
    const encoded = { bytes: page.getBytes(), count: from + count, encoding: 'DELTA_BINARY_PACKED' } as const;
    const values = decode(this.storage, encoded);
    this.base = { index: base.index + passed, value: varintOf(values, passed), at: next };
    return slice(values, from, from + count);
  }

  skip(bytes: Uint8Array, count: number): void {
    while (count > 0) count -= this.read(bytes, Math.min(count, SKIP_STEP)).count;
  }
}

function varintOf({ data, width }: Values, index: number): Uint8Array {
  const view = viewOf(data);
  const writer = new ByteWriter(10);
  writer.appendZigZag(width === 4 ? view.getInt32(index * 4, true) : view.getBigInt64(index * 8, true));
  return writer.getBytes();
}

const knownEnds = new WeakMap<Uint8Array, Float64Array>();

/**
 * Where a page's byte arrays begin, then where each ends, were they spelled out. With `prefixes`, a value may
 * repeat all of the one before it, so a small page can reach terabytes.
 */
export function deltaEnds(bytes: Uint8Array, prefixes: boolean, max: number): Float64Array {
  const known = knownEnds.get(bytes);
  if (known) return known;
  const reader = { view: viewOf(bytes), offset: 0 };
  function next(): Int32Array {
    const { count } = readHeader(new Cursor(bytes, reader.offset));
    check(count <= max, 'a page has too many values');
    const lengths = new Int32Array(count);
    try {
      deltaBinaryUnpack(reader, count, lengths);
    } catch {
      throw new Damage('the lengths of the values cannot be decoded');
    }
    const possible = lengths.every((length) => length >= 0 && length <= bytes.length);
    check(possible, 'a value is longer than its page');
    return lengths;
  }
  const shared = prefixes ? next() : undefined;
  const own = next();
  const ends = new Float64Array(own.length + 1);
  ends[0] = reader.offset;
  own.forEach((length, at) => (ends[at + 1] = ends[at] + length + (shared?.[at] ?? 0)));
  const before = (at: number) => (at > 0 ? ends[at] - ends[at - 1] : 0);
  check(
    shared?.every((prefix, at) => prefix <= before(at)) ?? true,
    'a value repeats more than came before it',
  );
  // The ends live as long as the page, and so must not outweigh it by much.
  if (ends.byteLength <= 2 * bytes.length) knownEnds.set(bytes, ends);
  return ends;
}
