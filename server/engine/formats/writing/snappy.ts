/**
 * Snappy, the default of Parquet. hysnappy's output depends on its earlier calls, so a retry would not recognise its
 * own file. snappyjs takes nearly twice as long as this, and hyparquet-writer's three times or more.
 */
import { viewOf } from '../../basics/bytes';
import { copyOver, firstMarked, OVERRUN } from '../../basics/words';
import { ByteBuffer } from './byte_buffer';

/** Matches are sought within a block, so that a position and a distance fit 16 bits. */
const BLOCK_BYTES = 65536;
const TABLE_BITS = 14;
const LONGEST_COPY = 64;
const LONGEST_IN_TAG = 60;

/** By the hash of four bytes, where in the block they were last seen. */
const lastSeen = new Uint16Array(1 << TABLE_BITS);
const out = new ByteBuffer();

export function compressSnappy(bytes: Uint8Array): Uint8Array {
  out.varint(bytes.length);
  out.reserve(bytes.length + Math.ceil(bytes.length / 6) + 2 * OVERRUN);
  for (let from = 0; from < bytes.length; from += BLOCK_BYTES) {
    out.length = putBlock(bytes.subarray(from, from + BLOCK_BYTES), out.view, out.length);
  }
  return out.take().slice();
}

function putBlock(block: Uint8Array, target: DataView, to: number): number {
  const source = viewOf(block);
  const { length } = block;
  const shift = Math.max(32 - TABLE_BITS, Math.clz32(length));
  lastSeen.fill(0, 0, 1 << (32 - shift));
  let literal = 0;
  // No match starts so near the end that copying a short literal would overrun it.
  for (let at = 1; at + OVERRUN <= length;) {
    const word = source.getInt32(at, true);
    const hash = Math.imul(word, 0x1e35a7bd) >>> shift;
    const earlier = lastSeen[hash];
    lastSeen[hash] = at;
    if (source.getInt32(earlier, true) !== word) {
      // The longer nothing has matched, the less closely it looks.
      at += 1 + ((at - literal) >> 5);
      continue;
    }
    if (at - literal > OVERRUN) to = putLiteral(block.subarray(literal, at), to);
    else if (at > literal) {
      target.setUint8(to, (at - literal - 1) << 2);
      copyOver(source, literal, at, target, to + 1);
      to += 1 + at - literal;
    }
    const distance = at - earlier;
    let end = at + 4;
    let difference = 0;
    while (
      end + 4 <= length &&
      (difference = source.getInt32(end, true) ^ source.getInt32(end - distance, true)) === 0
    )
      end += 4;
    if (difference !== 0) end += firstMarked(difference);
    to = putCopy(target, to, distance, end - at);
    at = literal = end;
  }
  return literal < length ? putLiteral(block.subarray(literal), to) : to;
}

function putLiteral(bytes: Uint8Array, to: number): number {
  const fitsTag = bytes.length <= LONGEST_IN_TAG;
  // The tag 61 says that two bytes of length follow.
  out.view.setUint8(to, (fitsTag ? bytes.length - 1 : 61) << 2);
  out.view.setUint16(to + 1, bytes.length - 1, true);
  to += fitsTag ? 1 : 3;
  out.bytes.set(bytes, to);
  return to + bytes.length;
}

function putCopy(target: DataView, to: number, distance: number, length: number): number {
  if (length < 12 && distance < 2048) {
    target.setUint16(to, 1 | ((length - 4) << 2) | ((distance >> 8) << 5) | (distance << 8), true);
    return to + 2;
  }
  for (; length > 0; length -= LONGEST_COPY, to += 3) {
    target.setInt32(to, 2 | ((Math.min(length, LONGEST_COPY) - 1) << 2) | (distance << 8), true);
  }
  return to;
}
