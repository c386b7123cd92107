/** A file as UTF-8 bytes, whatever its compression and encoding, and without its byte order mark. */
import type { ReadOptions } from '../../../../common/formats';
import type { Limits } from '../../../../common/limits';
import { bufferOf } from '../../basics/bytes';
import { keepAlive } from '../../basics/keep_alive';
import { release } from '../../basics/release';
import { checkInflation } from '../../stores/inflation';
import type { ByteSource } from '../../stores/store';
import { compressionOf, gzipChunks, type Inflating, zstdChunks } from '../codecs/streams';
import { refusal } from '../damage';
import type { Opening } from '../format';
import { AmbiguousInput } from '../ambiguous_input';
import { inflatedCopyOf, keepingCopy, type InflatedCopy } from './inflated';

const FIRST_READ_BYTES = 128 * 1024;
const READ_BYTES = 1024 * 1024;

const BYTE_ORDER_MARKS = {
  'utf-8': Buffer.of(0xef, 0xbb, 0xbf),
  'utf-16le': Buffer.of(0xff, 0xfe),
  'utf-16be': Buffer.of(0xfe, 0xff),
};

export function wrongEncoding(place: string, encoding: string): AmbiguousInput {
  return new AmbiguousInput(`${place} is not ${encoding.toUpperCase()} text.`, [
    { label: 'Name the encoding that it was saved in, such as windows-1252', option: 'encoding' },
  ]);
}

/** Reads forward. Close it when done. */
export class Text {
  /** Bytes of text before the next one. */
  offset = 0;
  /** The `encoding` option, where it applies to this file. A byte order mark overrules it. */
  readWith: ReadOptions = {};
  encoding = 'utf-8';
  private pending: Buffer = Buffer.alloc(0);
  /** What `peek` last put together. */
  private joined?: Buffer;
  private chunks: AsyncGenerator<Buffer>;
  private fileBytesUsed = 0;
  /** True where `offset` is a position in the file itself, so that skipping costs nothing. */
  seekable = true;
  private compressed = false;
  private copy?: InflatedCopy;
  /** What the last conversion reads from. */
  private inner?: AsyncGenerator<Buffer>;

  private constructor(private readonly source: ByteSource) {
    this.chunks = this.fileChunks(0);
  }

  /** `inflated` says what to do about a copy of compressed text. One that is used gives no `progress`. */
  static async open(
    source: ByteSource,
    { key, options, limits }: Pick<Opening, 'key' | 'options' | 'limits'>,
    inflated?: 'keep' | 'use',
  ) {
    const text = new Text(source);
    const compression = compressionOf(await text.peek(4));
    text.compressed = compression !== undefined;
    if (compression)
      text.convert((packed) => {
        text.copy = key && inflated === 'use' ? inflatedCopyOf(key) : undefined;
        if (text.copy) return text.copy.enter();
        const chunks = text.bounded(compression === 'gzip' ? gzipChunks(packed) : zstdChunks(source), limits);
        return key && inflated === 'keep' ? keepingCopy(key, source.size, chunks) : chunks;
      });
    try {
      await text.findEncoding(options);
    } catch (error) {
      await text.close();
      throw error;
    }
    return text;
  }

  private async findEncoding(options: ReadOptions): Promise<void> {
    let marked: string | undefined;
    for (const [encoding, mark] of Object.entries(BYTE_ORDER_MARKS)) {
      if (marked || !(await this.startsWith(mark))) continue;
      marked = encoding;
      await this.skip(mark.length);
    }
    const decoder = decoderOf(marked ?? options.encoding ?? 'utf-8');
    this.encoding = decoder.encoding;
    if (decoder.encoding !== 'utf-8') {
      this.convert((chunks) => transcoded(chunks, decoder));
      if (!marked) this.readWith = { encoding: options.encoding };
    }
  }

  /** About how much of the file lies before `offset`, from 0 to 1. */
  get progress(): number {
    return (this.fileBytesUsed / this.source.size) * (this.offset / (this.offset + this.pending.length));
  }

  /**
   * The next `length` bytes, or fewer at the end, which stay to be read. They are not yet proven UTF-8.
   * `spent`: the bytes that it gave before are no longer used, and may be freed.
   */
  async peek(length: number, spent = false): Promise<Buffer> {
    const parts = this.pending.length > 0 ? [this.pending] : [];
    for (let held = this.pending.length; held < length;) {
      const next = await this.chunks.next();
      if (next.done) break;
      parts.push(next.value);
      held += next.value.length;
      keepAlive();
    }
    this.pending = parts.length === 1 ? parts[0] : Buffer.concat(parts);
    if (parts.length > 1) {
      // The first part may have been handed out.
      parts.slice(1).forEach(release);
      if (spent && this.joined) release(this.joined);
      this.joined = this.pending;
    }
    return this.pending.subarray(0, length);
  }

  async skip(length: number): Promise<void> {
    const target = this.offset + length;
    if (this.seekable && length > this.pending.length) {
      this.chunks = this.fileChunks(target);
      this.pending = Buffer.alloc(0);
      this.offset = target;
    }
    while (this.offset < target && (this.pending.length > 0 || (await this.peek(1)).length > 0)) {
      const step = Math.min(target - this.offset, this.pending.length);
      this.pending = this.pending.subarray(step);
      this.offset += step;
    }
  }

  async close(): Promise<void> {
    this.copy?.leave();
    this.copy = undefined;
    await this.chunks.return(undefined);
    // A conversion that has not started would not pass it on.
    await this.inner?.return(undefined);
  }

  private async startsWith(magic: Buffer): Promise<boolean> {
    return magic.equals(await this.peek(magic.length));
  }

  /** From here on, bytes pass through `conversion`. */
  private convert(conversion: (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer>): void {
    const { pending, chunks } = this;
    async function* rest() {
      yield pending;
      yield* chunks;
    }
    this.inner = chunks;
    this.chunks = conversion(rest());
    this.pending = Buffer.alloc(0);
    this.offset = 0;
    this.seekable = false;
  }

  /** Reads grow, because many readers want only the first rows. */
  private async *fileChunks(start: number): AsyncGenerator<Buffer> {
    const { source } = this;
    for (let at = start, most = FIRST_READ_BYTES; at < source.size; most = READ_BYTES) {
      const chunk = bufferOf(await source.read(at, Math.min(most, source.size - at)));
      at += chunk.length;
      if (!this.compressed) this.fileBytesUsed = at;
      yield chunk;
    }
  }

  private async *bounded(chunks: Inflating, limits: Limits): AsyncGenerator<Buffer> {
    let inflatedBytes = 0;
    for await (const [chunk, usedBytes] of chunks) {
      this.fileBytesUsed = usedBytes;
      checkInflation(usedBytes, (inflatedBytes += chunk.length), limits);
      yield chunk;
    }
  }
}

function decoderOf(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  } catch {
    throw refusal(`The encoding "${encoding}" is not known. Use a name such as windows-1252.`);
  }
}

async function* transcoded(chunks: AsyncIterable<Buffer>, decoder: TextDecoder): AsyncGenerator<Buffer> {
  function decode(chunk?: Buffer): Buffer {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw wrongEncoding('The file', decoder.encoding);
    }
  }
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}
