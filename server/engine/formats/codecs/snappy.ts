/** Decompresses Snappy, for Parquet and Avro. */
import { snappyUncompressor } from 'hysnappy';
import { MB } from '../../../../common/units';
import { Cursor } from '../cursor';
import { check, Damage } from '../damage';

/** Three bytes of Snappy give 64 at most. */
const MAX_RATIO = 22;
/** WASM memory never shrinks, so an instance that has grown past this is dropped after use. */
const MAX_KEPT_BYTES = 12 * MB;

let idle: ReturnType<typeof snappyUncompressor> | undefined;

/** The decompressed size, which Snappy states first. */
export function snappySize(bytes: Uint8Array): number {
  const size = new Cursor(bytes).varint();
  check(size <= MAX_RATIO * bytes.length, 'it claims more than snappy can hold');
  return size;
}

export function decompressSnappy(bytes: Uint8Array): Uint8Array {
  const size = snappySize(bytes);
  const decompress = idle ?? snappyUncompressor();
  // An instance that fails may have trapped, and is not used again.
  idle = undefined;
  try {
    const content = decompress(bytes, size);
    if (size <= MAX_KEPT_BYTES) idle = decompress;
    return content;
  } catch {
    throw new Damage('it is not valid snappy');
  }
}
