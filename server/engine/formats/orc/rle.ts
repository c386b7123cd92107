/** ORC's run length encodings. Each call ends its last run, so a reader can start right after it. */
import type { ByteBuffer } from '../writing/byte_buffer';

const BYTE_RUN = { min: 3, max: 130 };
const MAX_LITERAL_BYTES = 128;

export function writeByteRuns(sink: ByteBuffer, bytes: Uint8Array): void {
  let literalsFrom = 0;
  const writeLiterals = (end: number) => {
    for (let from = literalsFrom; from < end; from += MAX_LITERAL_BYTES) {
      const to = Math.min(end, from + MAX_LITERAL_BYTES);
      sink.byte(from - to);
      sink.copy(bytes, from, to);
    }
  };
  for (let at = 0, end; at < bytes.length; at = end) {
    end = at + 1;
    while (end < bytes.length && end - at < BYTE_RUN.max && bytes[end] === bytes[at]) end++;
    if (end - at < BYTE_RUN.min) continue;
    writeLiterals(at);
    sink.byte(end - at - BYTE_RUN.min);
    sink.byte(bytes[at]);
    literalsFrom = end;
  }
  writeLiterals(bytes.length);
}

const [DIRECT, DELTA] = [0x40, 0xc0];
const LONGEST_RUN = 512;
const LONGEST_SHORT_REPEAT = 10;
/** A shorter run saves less than the headers that it costs. */
const SHORTEST_RUN = 8;
/** The widths that the specification does not deprecate, each with its code. */
const WIDTH_CODES = new Map([1, 2, 4, 8, 16, 24].map((width) => [width, width - 1]));
[32, 40, 48, 56, 64].forEach((width, at) => WIDTH_CODES.set(width, 27 + at));
/** Stands for a step between neighbours that does not fit 30 bits. */
const FAR = 1 << 31;

const steps = new Int32Array(LONGEST_RUN);
/** What is about to be packed: unsigned, in two words each. */
const unsigned = new Int32Array(2 * LONGEST_RUN);

/** Version 2, of 64-bit values in two words each. It never chooses a patched base. */
export function writeIntegerRuns(sink: ByteBuffer, words: Int32Array, signed: boolean): void {
  for (let from = 0; from < words.length; from += 2 * LONGEST_RUN) {
    const block = words.subarray(from, from + 2 * LONGEST_RUN);
    const count = block.length / 2;
    prepare(block, signed);
    let literalsFrom = 0;
    for (let at = 0, end; at + 1 < count; at = end - 1) {
      const step = steps[at + 1];
      end = at + 2;
      while (end < count && steps[end] === step) end++;
      if (end - at < SHORTEST_RUN || step === FAR) continue;
      writeLiterals(sink, literalsFrom, at);
      if (step === 0 && end - at <= LONGEST_SHORT_REPEAT) writeShortRepeat(sink, at, end);
      else writeDeltaHead(sink, at, end, 0);
      literalsFrom = end++;
    }
    writeLiterals(sink, literalsFrom, count);
  }
}

function prepare(words: Int32Array, signed: boolean): void {
  for (let at = 0; at < words.length; at += 2) {
    const low = words[at];
    const high = words[at + 1];
    unsigned[at] = signed ? (low << 1) ^ (high >> 31) : low;
    unsigned[at + 1] = signed ? ((high << 1) | (low >>> 31)) ^ (high >> 31) : high;
    if (at === 0) continue;
    const step = (high - words[at - 1]) * 2 ** 32 + ((low >>> 0) - (words[at - 2] >>> 0));
    steps[at >> 1] = Math.abs(step) < 2 ** 30 ? step : FAR;
  }
}

function writeLiterals(sink: ByteBuffer, from: number, to: number): void {
  if (from === to) return;
  const width = widthOf(from, to);
  // The first step gives a delta run its direction, so it cannot be 0.
  let start = from;
  while (start + 1 < to && steps[start + 1] === 0) start++;
  const stepWidth = to - start >= SHORTEST_RUN ? widthOfSteps(start, to) : width;
  if (stepWidth >= width) return writeDirect(sink, from, to, width);
  if (start > from) writeDirect(sink, from, start, width);
  writeDeltaHead(sink, start, to, WIDTH_CODES.get(stepWidth) as number);
  for (let at = start + 2; at < to; at++) unsigned[2 * at] = Math.abs(steps[at]);
  pack(sink, start + 2, to, stepWidth);
}

const roundedUp = (bits: number) => (bits > 4 ? (bits + 7) & ~7 : bits > 2 ? 4 : bits || 1);

function widthOf(from: number, to: number): number {
  let low = 0;
  let high = 0;
  for (let at = from; at < to; at++) {
    low |= unsigned[2 * at];
    high |= unsigned[2 * at + 1];
  }
  return roundedUp(high ? 64 - Math.clz32(high) : 32 - Math.clz32(low));
}

/** Infinite unless the values only rise, or only fall. At least 2, since the code of 1 bit means a fixed step. */
function widthOfSteps(from: number, to: number): number {
  const direction = Math.sign(steps[from + 1]);
  let bits = 2;
  for (let at = from + 1; at < to; at++) {
    if (steps[at] === FAR || steps[at] * direction < 0) return Infinity;
    bits |= Math.abs(steps[at]);
  }
  return roundedUp(32 - Math.clz32(bits));
}

function writeHead(sink: ByteBuffer, kind: number, widthCode: number, count: number): void {
  sink.byte(kind | (widthCode << 1) | ((count - 1) >> 8));
  sink.byte(count - 1);
}

function writeDirect(sink: ByteBuffer, from: number, to: number, width: number): void {
  writeHead(sink, DIRECT, WIDTH_CODES.get(width) as number, to - from);
  pack(sink, from, to, width);
}

function writeDeltaHead(sink: ByteBuffer, from: number, to: number, widthCode: number): void {
  writeHead(sink, DELTA, widthCode, to - from);
  sink.varint(unsigned[2 * from], unsigned[2 * from + 1]);
  sink.varint((steps[from + 1] << 1) ^ (steps[from + 1] >> 31));
}

function writeShortRepeat(sink: ByteBuffer, from: number, to: number): void {
  const size = Math.ceil(widthOf(from, from + 1) / 8);
  sink.byte(((size - 1) << 3) | (to - from - 3));
  pack(sink, from, from + 1, 8 * size);
}

/** Highest bit first. */
function pack(sink: ByteBuffer, from: number, to: number, width: number): void {
  const size = Math.ceil(((to - from) * width) / 8);
  const { bytes, view } = sink.reserve(size + 4);
  let at = sink.length;
  sink.length += size;
  if (width < 8) {
    bytes.fill(0, at, sink.length);
    for (let n = from, bit = 0; n < to; n++, bit += width) {
      bytes[at + (bit >> 3)] |= unsigned[2 * n] << (8 - width - (bit & 7));
    }
    return;
  }
  for (let n = from; n < to; n++) {
    at += width >> 3;
    if (width <= 32) view.setInt32(at - (width >> 3), unsigned[2 * n] << (32 - width));
    else {
      view.setInt32(at - (width >> 3), unsigned[2 * n + 1] << (64 - width));
      view.setInt32(at - 4, unsigned[2 * n]);
    }
  }
}

/** Zigzag varints of any size, from signed values of `width` words each. */
export function writeWideVarints(sink: ByteBuffer, words: Int32Array, width: number): void {
  const { bytes } = sink.reserve(5 * words.length);
  let at = sink.length;
  for (let first = 0; first < words.length; first += width) {
    const sign = words[first + width - 1] >> 31;
    let last = first + width - 1;
    while (last > first && words[last] === sign) last--;
    const start = at;
    // Zigzag puts the sign lowest, and the bits of a negative value flipped above it.
    let waiting = sign & 1;
    let bits = 1;
    for (let half = 2 * first; half < 2 * last + 2; half++) {
      waiting |= (((words[half >> 1] ^ sign) >>> (16 * (half & 1))) & 0xffff) << bits;
      for (bits += 16; bits >= 7; bits -= 7, waiting >>>= 7) bytes[at++] = waiting | 0x80;
    }
    if (waiting !== 0) bytes[at++] = waiting;
    while (at > start + 1 && bytes[at - 1] === 0x80) at--;
    bytes[at - 1] &= 0x7f;
  }
  sink.length = at;
}
