/** Lists the members of a zip file, from its central directory. */
import { isUtf8 } from 'buffer';
import { callbackify } from 'util';
import * as yauzl from 'yauzl';
import { messageOf, Problem } from '../../../../common/problem';
import { formatCount } from '../../../../common/wording';
import { bufferedReader } from '../buffered';
import { leavesRoot, tidyPath } from '../names';
import type { ByteSource, Child } from '../store';

export interface ZipMember {
  /** Where its local header starts. */
  offset: number;
  packedBytes: number;
  bytes: number;
  crc: number;
  deflated: boolean;
  /** Why it cannot be read. */
  problem?: string;
}

export interface ZipDirectory {
  /** The files, by path. */
  members: Map<string, ZipMember>;
  /** By path, with the empty one for the top. */
  folders: Map<string, Child[]>;
  /** What they all inflate to. No member gives more than it declares. */
  bytes: number;
}

const MOST_MEMBERS = 100_000;
const LONGEST_PATH = 1024;
const [STORED, DEFLATED] = [0, 8];
const [UTF8_FLAG, FILE_TYPE, SYMBOLIC_LINK] = [0x800, 0o170000, 0o120000];

const refusal = (cause: string) => new Problem('bad_source', `The zip file ${cause}.`);

const tooMany = () => refusal(`has over ${formatCount(MOST_MEMBERS)} files or folders, which is the limit`);

class ZipReader extends yauzl.RandomAccessReader {
  constructor(source: ByteSource) {
    super();
    const readAt = bufferedReader(source);
    this.read = callbackify(async (buffer: Buffer, at: number, length: number, position: number) => {
      (await readAt(position, length)).copy(buffer, at);
    });
  }
}

/** macOS writes names in UTF-8 without saying so. */
function pathOf({ generalPurposeBitFlag: flags, fileNameRaw: name, extraFields }: yauzl.Entry): string {
  return yauzl.getFileNameLowLevel(isUtf8(name) ? flags | UTF8_FLAG : flags, name, extraFields, false);
}

function problemOf(entry: yauzl.Entry): string | undefined {
  if (entry.isEncrypted()) return 'It is encrypted. Unpack the archive first.';
  if (((entry.externalFileAttributes >>> 16) & FILE_TYPE) === SYMBOLIC_LINK)
    return 'It is a link, not a file.';
  if ([STORED, DEFLATED].includes(entry.compressionMethod)) return undefined;
  return `It is compressed with method ${entry.compressionMethod}, and only Deflate is read. Unpack the archive first.`;
}

function addToFolders({ members, folders }: Omit<ZipDirectory, 'bytes'>, path: string, folder = false): void {
  if (members.has(path) || folders.has(path)) throw refusal(`has two members named ${path}`);
  if (folders.size > MOST_MEMBERS) throw tooMany();
  const split = path.lastIndexOf('/');
  const parent = path.slice(0, Math.max(0, split));
  if (!folders.has(parent)) addToFolders({ members, folders }, parent, true);
  folders.get(parent)?.push({ name: path.slice(split + 1), folder });
  if (folder) folders.set(path, []);
}

export async function readDirectory(source: ByteSource): Promise<ZipDirectory> {
  const directory: ZipDirectory = { members: new Map(), folders: new Map([['', []]]), bytes: 0 };
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new ZipReader(source), source.size, {
      decodeStrings: false,
    });
    if (zip.entryCount > MOST_MEMBERS) throw tooMany();
    for await (const entry of zip.eachEntry()) {
      const given = pathOf(entry);
      if (given.endsWith('/')) continue;
      if (given.length > LONGEST_PATH) throw refusal(`has a path of over ${LONGEST_PATH} characters`);
      const path = tidyPath(given);
      if (leavesRoot(path)) throw refusal(`has a member outside its own folder: ${path}`);
      addToFolders(directory, path);
      directory.bytes += entry.uncompressedSize;
      directory.members.set(path, {
        offset: entry.relativeOffsetOfLocalHeader,
        packedBytes: entry.compressedSize,
        bytes: entry.uncompressedSize,
        crc: entry.crc32,
        deflated: entry.compressionMethod === DEFLATED,
        problem: problemOf(entry),
      });
    }
    return directory;
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw refusal(`is incomplete or damaged (${messageOf(error).replace(/\..*/s, '')})`);
  }
}
