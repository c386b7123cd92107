import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';

/** Up to here a file may be as dense as it likes. */
const HARMLESS_BYTES = 256 * 1024 * 1024;

/** Refuses a decompression bomb. */
export function checkInflation(packedBytes: number, inflatedBytes: number, { gzipRatio }: Limits): void {
  if (inflatedBytes <= Math.max(HARMLESS_BYTES, gzipRatio * packedBytes)) return;
  throw new Problem(
    'bad_source',
    `The file inflates to over ${gzipRatio} times its size (limits.gzipRatio).`,
  );
}
