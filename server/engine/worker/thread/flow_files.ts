/** Small jobs of flows. */
import { createCipheriv } from 'crypto';
import { appendFileSync } from 'fs';
import { open } from 'fs/promises';
import { Zip, ZipDeflate } from 'fflate';
import type { Limits } from '../../../../common/limits';
import { Problem } from '../../../../common/problem';
import { slices } from '../../basics/batching';
import { sum } from '../../basics/collections';
import { keepAlive } from '../../basics/keep_alive';
import { causeOf } from '../../basics/system_errors';
import { readFields } from '../../formats/delimited/schema';
import { openStore } from '../../stores';
import { childPath } from '../../stores/names';
import { piecesOf, sha256Of } from '../../stores/pieces';
import { changedWhileRead, unlessRefused } from '../../stores/problems';
import { withOpenFile, type Folder, type KnownFile, type OpenFile } from '../../stores/store';

const TAIL_BYTES = 256;
const STATS_AT_ONCE = 4;
/** The zip format ends at 4 GB, and deflate can add a little. */
const MAX_ZIP_BYTES = 3.5 * 1024 ** 3;

function withFile<T>({ store, path, stamp }: KnownFile, use: (file: OpenFile) => Promise<T>): Promise<T> {
  return withOpenFile(openStore(store), path, async (file) => {
    if (file.stamp !== stamp) throw changedWhileRead();
    return use(file);
  });
}

/** Throws what every file would fail with under this `read.schema`. */
export const checkSchema = (schema: string, limits: Limits) => void readFields(schema, limits);

/** Whether it is text whose last line is not finished. A closing bracket finishes a line of JSON. */
export async function endsMidLine(known: KnownFile): Promise<boolean> {
  const bytes = await withFile(known, (file) => {
    const length = Math.min(file.size, TAIL_BYTES);
    return file.read(file.size - length, length);
  }).catch(unlessRefused);
  // UTF-16 has single zero bytes. Any other control character means that the file is binary.
  const tail = Buffer.from(bytes ?? [])
    .toString('latin1')
    .replace(/\0(?!\0)/g, '');
  return /[^\r\n\]}]$/.test(tail) && [...tail].every((character) => character >= '\t');
}

/** Whether the file's first `bytes` have this SHA-256. */
export function startsWith(known: KnownFile, bytes: number, hash: string): Promise<boolean> {
  return withFile(known, async (file) => {
    if (file.size < bytes) return false;
    return (await sha256Of({ size: bytes, read: (at, length) => file.read(at, length) })) === hash;
  });
}

/** The stamps of those paths that exist. Any other error is left for the write to report. */
export async function stampsOf({ store, path: top }: Folder, paths: string[]): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  for (const some of slices(paths, STATS_AT_ONCE, () => 1)) {
    const statOf = (path: string) => openStore(store).stat(childPath(top, path)).catch(unlessRefused);
    for (const [at, found] of (await Promise.all(some.map(statOf))).entries())
      if (found) stamps.set(some[at], found.stamp);
    keepAlive();
  }
  return stamps;
}

/**
 * Encrypts a file into a new private file on this machine, or decrypts it: in counter mode both are the same.
 * Each key serves one file only, so the counter can start at zero.
 */
export function cipherCopy(known: KnownFile, to: string, key: string): Promise<void> {
  const cipher = createCipheriv('aes-256-ctr', Buffer.from(key, 'base64'), Buffer.alloc(16));
  return withFile(known, async (file) => {
    const copy = await open(to, 'wx', 0o600);
    try {
      for await (const [, chunk] of piecesOf(file)) await copy.appendFile(cipher.update(chunk));
      await copy.sync();
    } finally {
      await copy.close();
    }
  }).catch((error) => {
    if (error instanceof Problem) throw error;
    throw new Problem('unavailable', `A copy for a merge cannot be stored: ${causeOf(error)}.`);
  });
}

/** Makes one file on this machine out of the bytes of others. The same files give the same bytes. */
export async function bundle(
  files: Array<KnownFile & { name: string; bytes: number }>,
  as: 'bytes' | 'zip',
  to: string,
): Promise<void> {
  const write = (chunk: Uint8Array) => appendFileSync(to, chunk);
  if (as === 'zip' && sum(files, ({ bytes }) => bytes) > MAX_ZIP_BYTES)
    throw new Problem('too_large', 'A zip archive can hold 3.5 GB at most.');
  const zip =
    as === 'zip'
      ? new Zip((error, chunk) => {
          if (error) throw error;
          write(chunk);
        })
      : undefined;
  const names = new Set<string>();
  write(new Uint8Array());
  for (const [n, known] of files.entries()) {
    const name = names.has(known.name) ? `${n + 1}/${known.name}` : known.name;
    names.add(name);
    const member = zip && Object.assign(new ZipDeflate(name), { mtime: new Date(1980, 0, 2) });
    if (member) zip.add(member);
    await withFile(known, async (file) => {
      for await (const [, chunk] of piecesOf(file)) {
        if (member) member.push(chunk);
        else write(chunk);
      }
    });
    member?.push(new Uint8Array(), true);
  }
  zip?.end();
}
