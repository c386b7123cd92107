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
import { factsOf } from '../stores/local/facts';

export interface Room {
  fileBytes: number;
  files: number;
  bytes: number;
}

export interface Arrival {
  hash: string;
  bytes: number;
  /** Gives it a lasting name, under which it survives a power cut. `id` is that of its record. */
  keep(id: string): Promise<string>;
}

const KEPT = /^([\w-]+)\.(\d+)\.[\da-f-]{36}$/;
const MARK = '.identity';

const full = () => new Problem('busy', "The flow's queue is full. Post the file again later.");

export class Inbox {
  readonly store: LocalAddress;
  /** The bytes, declared or received, of posts that are still arriving, by the name that each has on disk. */
  private readonly arriving = new Set<{ flow: string; name: string; bytes: number }>();
  private readonly inTurn = limitConcurrency(1);

  constructor(directory: string) {
    this.store = { kind: 'local', directory: resolve(directory) };
  }

  /** The same for all processes that share the folder, however they reach it. */
  identity(): Promise<string> {
    return explained(async () => {
      const { directory } = this.store;
      await fs.mkdir(directory, { recursive: true, mode: 0o700 });
      await fs.access(directory, fs.constants.W_OK);
      const mark = join(directory, MARK);
      if (!(await fs.stat(mark).catch(ifMissing))) {
        // A folder cannot be renamed over one with content, so of several processes exactly one succeeds.
        const draft = await fs.mkdtemp(mark);
        await fs.mkdir(join(draft, randomUUID()));
        await flush(draft);
        await fs.rename(draft, mark).catch(() => fs.rm(draft, { recursive: true }));
      }
      return (await fs.readdir(mark))[0];
    });
  }

  /** Lends the stored body to `use`. Unless that keeps it and succeeds, nothing of it stays. */
  receive<T>(
    flow: string,
    post: { body: AsyncIterable<Buffer>; declaredBytes?: number },
    room: Room,
    use: (arrival: Arrival) => Promise<T>,
  ): Promise<T> {
    return explained(async () => {
      const folder = join(this.store.directory, flow);
      const mine = { flow, name: `${randomUUID()}.part`, bytes: 0 };
      const draft = join(folder, mine.name);
      const reserve = (bytes: number) =>
        this.inTurn(async () => {
          if (bytes > room.fileBytes)
            throw new Problem('too_large', `This flow takes files of up to ${room.fileBytes} bytes.`);
          const taken = await this.taken(flow, mine.name);
          if (taken.files >= room.files || taken.bytes + bytes > room.bytes) throw full();
          this.arriving.add(Object.assign(mine, { bytes }));
          return room.bytes - taken.bytes;
        });
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
      try {
        await reserve(post.declaredBytes ?? 0);
        const { hash, bytes } = await save(draft, post.body, async (received) => {
          if (received <= mine.bytes) return;
          // A body of unknown length reserves in growing steps, so that the folder is seldom listed.
          const free = await reserve(received);
          mine.bytes = Math.min(received * 2, room.fileBytes, free);
        });
        if (bytes !== (post.declaredBytes ?? bytes)) throw cutOff();
        mine.bytes = bytes;
        const keep = async (id: string) => {
          await this.inTurn(() =>
            fs.rename(draft, join(folder, (mine.name = `${id}.${bytes}.${randomUUID()}`))),
          );
          await Promise.all([flush(folder), flush(this.store.directory)]);
          return mine.name;
        };
        return await use({ hash, bytes, keep });
      } finally {
        this.arriving.delete(mine);
        await fs.rm(draft, { force: true });
      }
    });
  }

  /** Unset when it is gone. */
  async part(flow: string, name: string): Promise<Part | undefined> {
    const path = `${flow}/${name}`;
    const stats = await explained(() =>
      fs.stat(join(this.store.directory, path), { bigint: true }).catch(ifMissing),
    );
    return stats && { ...factsOf(stats), path, relativePath: '', constants: [] };
  }

  /** With no `name`, all of the flow's. */
  remove(flow: string, name = ''): Promise<void> {
    return explained(() => fs.rm(join(this.store.directory, flow, name), { force: true, recursive: true }));
  }

  /** Files that nothing has written to since `time`, each with the id of its record. A draft has none. */
  async olderThan(flow: string, time: number): Promise<Array<{ name: string; id?: string }>> {
    const old = [];
    for (const name of await this.names(flow)) {
      if (((await this.part(flow, name))?.modifiedAt ?? time) < time)
        old.push({ name, id: KEPT.exec(name)?.[1] });
    }
    return old;
  }

  private async names(flow: string): Promise<string[]> {
    return (await explained(() => fs.readdir(join(this.store.directory, flow)).catch(ifMissing))) ?? [];
  }

  private async taken(flow: string, except: string): Promise<{ files: number; bytes: number }> {
    const sizes = new Map<string, number>();
    for (const post of this.arriving) if (post.flow === flow) sizes.set(post.name, post.bytes);
    for (const name of await this.names(flow))
      if (KEPT.test(name)) sizes.set(name, Number(KEPT.exec(name)?.[2]));
    sizes.delete(except);
    return { files: sizes.size, bytes: sum([...sizes.values()], (bytes) => bytes) };
  }
}

const cutOff = () => new Problem('invalid', 'The request was cut off.');

async function* unbroken(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch {
    throw cutOff();
  }
}

async function save(path: string, body: AsyncIterable<Buffer>, expectRoom: (bytes: number) => Promise<void>) {
  const sha256 = createHash('sha256');
  const file = await fs.open(path, 'wx', 0o600);
  let bytes = 0;
  try {
    for await (const piece of unbroken(body)) {
      await expectRoom((bytes += piece.length));
      sha256.update(piece);
      await file.appendFile(piece);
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

async function explained<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem || codeOf(error) === undefined) throw error;
    throw new Problem('unavailable', `Posted files cannot be stored (flows.directory): ${causeOf(error)}.`);
  }
}
