import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';

/** Up to this size, any compression ratio is allowed. */
const HARMLESS_BYTES = 256 * 1024 * 1024;

/** Refuses a decompression bomb. */
export function checkInflation(packedBytes: number, inflatedBytes: number, { gzipRatio }: Limits): void {
  if (inflatedBytes <= Math.max(HARMLESS_BYTES, gzipRatio * packedBytes)) return;
  throw new Problem(
    'bad_source',
    `The file inflates to over ${gzipRatio} times its size (limits.gzipRatio).`,
  );
}
