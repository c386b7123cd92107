/** A member of a zip file, as a file that can be read at any offset. */
import { buf as crc32 } from 'crc-32';
import type { FileHandle } from 'fs/promises';
import { pipeline } from 'stream';
import { createInflateRaw } from 'zlib';
import { Problem } from '../../../../common/problem';
import { limitConcurrency } from '../../basics/batching';
import { bufferOf } from '../../basics/bytes';
import { causeOf, codeOf } from '../../basics/system_errors';
import { Scratch } from '../local/scratch';
import { piecesOf } from '../pieces';
import { checkRange } from '../problems';
import type { ByteSource } from '../store';
import type { ZipMember } from './directory';

export interface MemberSource extends ByteSource {
  close(): Promise<void>;
}

const LOCAL_HEADER = { bytes: 30, magic: 0x04034b50, nameLength: 26, extraLength: 28 };
const CHUNK_BYTES = 256 * 1024;
/** A member up to this size is inflated into memory. */
const SMALL_BYTES = 16 * 1024 * 1024;

const damaged = (cause: string) => new Problem('bad_source', `The zip file is damaged: ${cause}.`);

async function packedBytesOf(zip: ByteSource, member: ZipMember): Promise<ByteSource> {
  if (member.problem) throw new Problem('bad_source', member.problem);
  const header = bufferOf(await zip.read(member.offset, LOCAL_HEADER.bytes));
  if (header.readUInt32LE(0) !== LOCAL_HEADER.magic) throw damaged('a member is not where it is listed');
  const names = header.readUInt16LE(LOCAL_HEADER.nameLength) + header.readUInt16LE(LOCAL_HEADER.extraLength);
  const start = member.offset + LOCAL_HEADER.bytes + names;
  checkRange(start, member.packedBytes, zip.size);
  return { size: member.packedBytes, read: (offset, length) => zip.read(start + offset, length) };
}

/** A member's content from its start. The last chunk comes only once the size and the checksum are proven. */
export async function* chunksOf(zip: ByteSource, member: ZipMember): AsyncGenerator<Buffer> {
  const packed = await packedBytesOf(zip, member);
  async function* pieces() {
    for await (const [, piece] of piecesOf(packed, CHUNK_BYTES)) yield bufferOf(piece);
  }
  // An error on either side comes out of the loop.
  const chunks: AsyncIterable<Buffer> = member.deflated
    ? pipeline(pieces(), createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {})
    : pieces();
  let [bytes, crc] = [0, 0];
  try {
    for await (const chunk of chunks) {
      crc = crc32(chunk, crc);
      if ((bytes += chunk.length) > member.bytes) break;
      if (bytes === member.bytes && crc >>> 0 !== member.crc)
        throw damaged("a member's checksum does not match");
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error)?.startsWith('Z_') ? damaged('a member cannot be inflated') : error;
  }
  if (bytes !== member.bytes) throw damaged('a member does not have the size that it declares');
}

/** Reads forward, and starts again for a read that goes back. */
export class ForwardReader implements MemberSource {
  readonly size: number;
  /** How much has been inflated in vain. */
  rewound = 0;
  private chunks?: AsyncGenerator<Buffer>;
  private start = 0;
  private held: Buffer = Buffer.alloc(0);

  constructor(
    private readonly zip: ByteSource,
    private readonly member: ZipMember,
  ) {
    this.size = member.bytes;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    checkRange(offset, length, this.size);
    if (offset < this.start) {
      this.rewound += this.start;
      await this.close();
    }
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      const from = offset + filled - this.start;
      if (from < this.held.length) {
        filled += this.held.copy(bytes, filled, from);
        continue;
      }
      const next = await (this.chunks ??= chunksOf(this.zip, this.member)).next();
      if (next.done) throw damaged('a member ends early');
      [this.start, this.held] = [this.start + this.held.length, next.value];
    }
    return bytes;
  }

  async close(): Promise<void> {
    await this.chunks?.return(undefined);
    [this.chunks, this.start, this.held] = [undefined, 0, Buffer.alloc(0)];
  }
}

/** Text is read forward. A reader that keeps going back, as Parquet's does, gets a copy in a temporary file. */
class LargeMember implements MemberSource {
  readonly size: number;
  private readonly forward: ForwardReader;
  private readonly serialized = limitConcurrency(1);
  private readonly scratch = new Scratch();
  private copy?: FileHandle;

  constructor(
    private readonly zip: ByteSource,
    private readonly member: ZipMember,
  ) {
    this.size = member.bytes;
    this.forward = new ForwardReader(zip, member);
  }

  read(offset: number, length: number): Promise<Uint8Array> {
    return this.serialized(async () => {
      if (this.forward.rewound < 1.5 * this.size) return this.forward.read(offset, length);
      checkRange(offset, length, this.size);
      const copy = this.copy ?? (await this.unpack());
      return (await copy.read(new Uint8Array(length), 0, length, offset)).buffer;
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.forward.close(), this.copy?.close()]);
    await this.scratch.remove();
  }

  private async unpack(): Promise<FileHandle> {
    let copy: FileHandle | undefined;
    try {
      copy = await this.scratch.loneFile();
      for await (const chunk of chunksOf(this.zip, this.member)) await copy.appendFile(chunk);
      return (this.copy = copy);
    } catch (error) {
      await copy?.close();
      if (error instanceof Problem) throw error;
      throw new Problem('bad_source', `It cannot be unpacked into the temporary folder: ${causeOf(error)}.`);
    }
  }
}

export function openMember(zip: ByteSource, member: ZipMember): MemberSource {
  if (member.bytes > SMALL_BYTES) return new LargeMember(zip, member);
  let content: Promise<Buffer> | undefined;
  return {
    size: member.bytes,
    async read(offset, length) {
      checkRange(offset, length, member.bytes);
      return new Uint8Array((await (content ??= inflated(zip, member))).subarray(offset, offset + length));
    },
    close: async () => {},
  };
}

async function inflated(zip: ByteSource, member: ZipMember): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of chunksOf(zip, member)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
