/** Where posted files wait, a folder for each flow. A file's name holds its size, so a listing tells how full it is. */
import { createHash, randomUUID } from 'crypto';
import fs from 'fs/promises';
import { join, resolve } from 'path';
import { Problem } from '../../../common/problem';
import { limitConcurrency } from '../basics/batching';
import { sum } from '../basics/collections';
import { causeOf, codeOf, ifMissing } from '../basics/system_errors';
import type { Part } from './entry';
import type { LocalAddress } from '../stores/store';
import { archiveEnding } from '../stores/names';
import { factsOf } from '../stores/local/facts';

export interface QueueLimits {
  fileBytes: number;
  files: number;
  bytes: number;
}

export interface ReceivedFile {
  hash: string;
  bytes: number;
  /** Renames it to its permanent name and syncs that to disk. `id` is that of its record. */
  keep(id: string, sentAs?: string): Promise<string>;
}

const STORED_NAME = /^([\w-]+)\.(\d+)\.[\da-f-]{36}(\.zip)?$/;
const IDENTITY_FOLDER = '.identity';

const queueFull = () => new Problem('busy', "The flow's queue is full. Post the file again later.");

export class Inbox {
  readonly store: LocalAddress;
  /** The bytes, declared or received, of posts that are still arriving, by the name that each has on disk. */
  private readonly arriving = new Set<{ flow: string; name: string; bytes: number }>();
  private readonly serialized = limitConcurrency(1);

  constructor(directory: string) {
    this.store = { kind: 'local', directory: resolve(directory) };
  }

  /** The same for all processes that share the folder, however they reach it. */
  identity(): Promise<string> {
    return withStorageErrors(async () => {
      const { directory } = this.store;
      await fs.mkdir(directory, { recursive: true, mode: 0o700 });
      await fs.access(directory, fs.constants.W_OK);
      const identity = join(directory, IDENTITY_FOLDER);
      if (!(await fs.stat(identity).catch(ifMissing))) {
        // A folder cannot be renamed over one with content, so of several processes exactly one succeeds.
        const temporary = await fs.mkdtemp(identity);
        await fs.mkdir(join(temporary, randomUUID()));
        await flush(temporary);
        await fs.rename(temporary, identity).catch(() => fs.rm(temporary, { recursive: true }));
      }
      return (await fs.readdir(identity))[0];
    });
  }

  /** Stores the body and passes it to `use`. It is deleted afterwards unless `use` calls `keep`. */
  receive<T>(
    flow: string,
    post: { body: AsyncIterable<Buffer>; declaredBytes?: number },
    limits: QueueLimits,
    use: (file: ReceivedFile) => Promise<T>,
  ): Promise<T> {
    return withStorageErrors(async () => {
      const folder = join(this.store.directory, flow);
      const current = { flow, name: `${randomUUID()}.part`, bytes: 0 };
      const temporary = join(folder, current.name);
      // With no room the body is still hashed, since a repeat needs none.
      let full = false;
      const reserve = (bytes: number) =>
        this.serialized(async () => {
          if (bytes > limits.fileBytes)
            throw new Problem('too_large', `This flow takes files of up to ${limits.fileBytes} bytes.`);
          const usage = await this.usage(flow, current.name);
          full ||= usage.files >= limits.files || usage.bytes + bytes > limits.bytes;
          if (full) this.arriving.delete(current);
          else this.arriving.add(current);
          current.bytes = bytes;
          return limits.bytes - usage.bytes;
        });
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
      try {
        await reserve(post.declaredBytes ?? 0);
        const { hash, bytes } = await save(temporary, post.body, async (received) => {
          if (received <= current.bytes) return !full;
          // A body of unknown length reserves in growing steps, so that the folder is seldom listed.
          const free = await reserve(received);
          current.bytes = Math.min(received * 2, limits.fileBytes, full ? Infinity : free);
          return !full;
        });
        if (bytes !== (post.declaredBytes ?? bytes)) throw truncated();
        current.bytes = bytes;
        const keep = async (id: string, sentAs = '') => {
          if (full) throw queueFull();
          await this.serialized(() =>
            fs.rename(
              temporary,
              join(folder, (current.name = `${id}.${bytes}.${randomUUID()}${archiveEnding(sentAs)}`)),
            ),
          );
          await Promise.all([flush(folder), flush(this.store.directory)]);
          return current.name;
        };
        return await use({ hash, bytes, keep });
      } finally {
        this.arriving.delete(current);
        await fs.rm(temporary, { force: true });
      }
    });
  }

  /** `write` creates the file at the path that it is given, in a folder that only this user can enter. */
  add(flow: string, name: string, write: (path: string) => Promise<void>): Promise<void> {
    return withStorageErrors(async () => {
      const folder = join(this.store.directory, flow);
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
      await fs.chmod(folder, 0o700);
      await write(join(folder, name)).catch(async (error) => {
        await this.remove(flow, name);
        throw error;
      });
      await Promise.all([flush(folder), flush(this.store.directory)]);
    });
  }

  /** Unset when it is gone. */
  async part(flow: string, name: string): Promise<Part | undefined> {
    const path = `${flow}/${name}`;
    const stats = await withStorageErrors(() =>
      fs.stat(join(this.store.directory, path), { bigint: true }).catch(ifMissing),
    );
    return stats && { ...factsOf(stats), path, relativePath: '', constants: [] };
  }

  /** With no `name`, all of the flow's. */
  remove(flow: string, name = ''): Promise<void> {
    return withStorageErrors(() =>
      fs.rm(join(this.store.directory, flow, name), { force: true, recursive: true }),
    );
  }

  /** Files that nothing has written to since `time`, each with the id of its record. A partial upload has none. */
  async olderThan(flow: string, time: number): Promise<Array<{ name: string; id?: string }>> {
    const old = [];
    for (const name of await this.names(flow)) {
      if (((await this.part(flow, name))?.modifiedAt ?? time) < time)
        old.push({ name, id: STORED_NAME.exec(name)?.[1] });
    }
    return old;
  }

  private async names(flow: string): Promise<string[]> {
    return (
      (await withStorageErrors(() => fs.readdir(join(this.store.directory, flow)).catch(ifMissing))) ?? []
    );
  }

  private async usage(flow: string, except: string): Promise<{ files: number; bytes: number }> {
    const sizes = new Map<string, number>();
    for (const post of this.arriving) if (post.flow === flow) sizes.set(post.name, post.bytes);
    for (const name of await this.names(flow))
      if (STORED_NAME.test(name)) sizes.set(name, Number(STORED_NAME.exec(name)?.[2]));
    sizes.delete(except);
    return { files: sizes.size, bytes: sum([...sizes.values()], (bytes) => bytes) };
  }
}

export const truncated = () => new Problem('invalid', 'The request was cut off.');

async function* chunksOf(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch {
    throw truncated();
  }
}

async function save(path: string, body: AsyncIterable<Buffer>, hasRoom: (bytes: number) => Promise<boolean>) {
  const sha256 = createHash('sha256');
  const file = await fs.open(path, 'wx', 0o600);
  let bytes = 0;
  try {
    for await (const chunk of chunksOf(body)) {
      if (await hasRoom((bytes += chunk.length))) await file.appendFile(chunk);
      sha256.update(chunk);
    }
    await file.sync();
  } finally {
    await file.close();
  }
  return { hash: sha256.digest('hex'), bytes };
}

async function flush(folder: string): Promise<void> {
  if (process.platform === 'win32') return; // There a folder cannot be opened.
  const handle = await fs.open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

async function withStorageErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem || codeOf(error) === undefined) throw error;
    throw new Problem('unavailable', `Posted files cannot be stored (flows.directory): ${causeOf(error)}.`);
  }
}
