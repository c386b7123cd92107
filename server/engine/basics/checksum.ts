export const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
const scramble = (word: number) => Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);

/** MurmurHash3's last step, after which each bit depends on all. */
export function avalanche(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/**
 * MurmurHash3 (32 bits) of a range of bytes, with 0 kept free for "unknown". It runs for every row, so it takes a
 * range: libraries want a buffer for each. The ledger stores these, so it must never change.
 */
export function checksum(view: DataView, from = 0, to = view.byteLength): number {
  let hash = 0;
  let at = from;
  for (; at + 4 <= to; at += 4)
    hash = (Math.imul(rotate(hash ^ scramble(view.getInt32(at, true)), 13), 5) + 0xe6546b64) | 0;
  let tail = 0;
  for (let last = to - 1; last >= at; last--) tail = (tail << 8) | view.getUint8(last);
  return avalanche(hash ^ scramble(tail) ^ (to - from)) >>> 0 || 1;
}
