/** Compression for all writers. The same bytes always give the same result. */
import { deflateRawSync, gzipSync } from 'zlib';
import type { Compression } from '../../../../common/formats';
import { loadZstd } from '../codecs/zstd';
import { compressSnappy } from './snappy';

/** The result is the caller's to keep, but for `none`, which gives back the bytes that it got. */
export type Compress = (bytes: Uint8Array) => Uint8Array;

/** As Arrow's writer has it by default. */
const ZSTD_LEVEL = 1;
/** As ORC's own writers have it by default. */
const ORC_LEVEL = 2;

const LOADERS: Record<Compression, () => Promise<Compress>> = {
  none: async () => (bytes) => bytes,
  gzip: async () => gzipSync,
  // Avro's name and ORC's for the same thing: no header and no checksum.
  deflate: async () => deflateRawSync,
  zlib: async () => (bytes) => deflateRawSync(bytes, { level: ORC_LEVEL }),
  snappy: async () => compressSnappy,
  async zstd() {
    const zstd = await loadZstd();
    return (bytes) => zstd.compress(bytes, ZSTD_LEVEL);
  },
};

export const loadCompressor = (compression: Compression) => LOADERS[compression]();
