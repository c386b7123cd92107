/** Parquet's mix of runs and bit packing, for levels and dictionary keys. */
import type { ByteBuffer } from '../../writing/byte_buffer';

/** Packed values go in eights. A shorter run saves less than the two headers that it costs. */
const GROUP = 8;
const SHORTEST_RUN = 16;

/** `width` is at most 24 bits. */
export function writeRuns(sink: ByteBuffer, values: Int32Array, width: number): void {
  let packedFrom = 0;
  for (let at = 0; at < values.length;) {
    const value = values[at];
    let end = at + 1;
    while (end < values.length && values[end] === value) end++;
    if (end - at < SHORTEST_RUN) {
      at += GROUP;
      continue;
    }
    writePacked(sink, values.subarray(packedFrom, at), width);
    sink.varint((end - at) << 1);
    for (let shift = 0; shift < width; shift += 8) sink.byte(value >> shift);
    packedFrom = at = end;
  }
  writePacked(sink, values.subarray(packedFrom), width);
}

function writePacked(sink: ByteBuffer, values: Int32Array, width: number): void {
  if (values.length === 0) return;
  const groups = Math.ceil(values.length / GROUP);
  sink.varint((groups << 1) | 1);
  writeBits(sink, values, width, groups * width);
}

/** Lowest bit first, padded with zeros to `size` bytes. */
export function writeBits(sink: ByteBuffer, values: Int32Array, width: number, size: number): void {
  const { view, bytes } = sink.reserve(size + 4);
  const start = sink.length;
  bytes.fill(0, start + ((values.length * width) >> 3), (sink.length += size));
  pack(values, width, view, start);
}

function pack(values: Int32Array, width: number, view: DataView, at: number): void {
  let waiting = 0;
  let bits = 0;
  for (let n = 0; n < values.length; n++) {
    waiting |= values[n] << bits;
    bits += width;
    view.setInt32(at, waiting, true);
    at += bits >> 3;
    waiting >>= bits & ~7;
    bits &= 7;
  }
}
