/** A folder on this machine. Calls are synchronous inside: in a worker that is several times cheaper. */
import fs from 'fs';
import { dirname, posix, sep } from 'path';
import { Problem } from '../../../../common/problem';
import { causeOf, codeOf } from '../../basics/system_errors';
import { pathWithin } from '../names';
import { changedWhileRead, checkRange, closedWhileRead, missing, notAFile, notAFolder } from '../problems';
import type {
  ByteSource,
  Child,
  FileFacts,
  KnownFile,
  OpenFile,
  FileStat,
  PutOptions,
  Store,
} from '../store';
import { isSameFile, safestConfine, type ConfinedPath } from './confine';
import { factsOf } from './facts';
import * as writes from './writes';

/** Without blocking, in case a FIFO has taken the file's place. */
const READ = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
/** One system call reads less than 2 GB. */
const MAX_PER_READ = 2 ** 30;

export class LocalStore implements Store {
  private realRoot?: string;

  constructor(
    private readonly directory: string,
    private readonly confine = safestConfine,
  ) {}

  async list(folder: string): Promise<Child[]> {
    const children = this.reach(folder, ({ stats, handle }) => {
      if (!stats.isDirectory()) throw notAFolder();
      return fs.readdirSync(handle, { withFileTypes: true });
    });
    return children.map((child) =>
      child.isSymbolicLink()
        ? this.follow(folder, child.name)
        : { name: child.name, folder: child.isDirectory() },
    );
  }

  async stat(path: string): Promise<FileStat> {
    return this.reach(path, ({ stats, location }) => {
      if (!stats.isDirectory()) expectFile(stats);
      const realPath = pathWithin(this.root, location, sep) as string;
      return { ...factsOf(stats), folder: stats.isDirectory(), realPath, location };
    });
  }

  async open(path: string): Promise<OpenFile> {
    let descriptor: number | undefined;
    try {
      return this.reach(path, ({ stats, handle }) => {
        expectFile(stats);
        descriptor = fs.openSync(handle, READ);
        if (!isSameFile(stats, fs.fstatSync(descriptor, { bigint: true }))) throw changedWhileRead();
        return new LocalFile(descriptor, factsOf(stats));
      });
    } catch (error) {
      if (descriptor !== undefined) fs.closeSync(descriptor);
      throw error;
    }
  }

  async parent(): Promise<Store | undefined> {
    const above = dirname(this.root);
    return above === this.root ? undefined : new LocalStore(above, this.confine);
  }

  async enter(path: string): Promise<Store> {
    return new LocalStore(writes.makeFolder({ directory: this.directory, path }), this.confine);
  }

  put(path: string, content: ByteSource, options: PutOptions): Promise<boolean> {
    return writes.put({ directory: this.directory, path }, content, options);
  }

  async remove(path: string, stamp: string, token: string): Promise<boolean> {
    return writes.remove({ directory: this.directory, path }, stamp, token);
  }

  async adopt({ store, ...file }: KnownFile, path: string, token: string): Promise<boolean | undefined> {
    if (store.kind !== 'local') return undefined;
    const from = { directory: store.directory, path: file.path };
    return writes.moveByLink(from, file.stamp, { directory: this.directory, path }, token);
  }

  async checkWritable(path: string): Promise<void> {
    writes.checkWritable({ directory: this.directory, path });
  }

  private get root(): string {
    try {
      return (this.realRoot ??= fs.realpathSync.native(this.directory));
    } catch (error) {
      throw new Problem('not_found', `The root folder cannot be reached: ${causeOf(error)}.`);
    }
  }

  private follow(folder: string, name: string): Child {
    try {
      return { name, folder: this.reach(posix.join(folder, name), ({ stats }) => stats.isDirectory()) };
    } catch {
      return { name, folder: false, unreachable: true };
    }
  }

  private reach<T>(path: string, use: (target: ConfinedPath) => T): T {
    try {
      return this.confine(this.root, path, use);
    } catch (error) {
      if (error instanceof Problem) throw error;
      // What is missing behind a link that leaves the root must get the same answer as what is there.
      throw this.escapeAbove(path) ?? unreadable(error, path);
    }
  }

  private escapeAbove(path: string): Problem | undefined {
    const names = path.split('/');
    for (let depth = 1; depth < names.length; depth++) {
      try {
        this.confine(this.root, names.slice(0, depth).join('/'), () => undefined);
      } catch (error) {
        return error instanceof Problem ? error : undefined;
      }
    }
  }
}

class LocalFile implements OpenFile {
  readonly size: number;
  readonly stamp: string;

  constructor(
    private descriptor: number | undefined,
    facts: FileFacts,
  ) {
    this.size = facts.bytes;
    this.stamp = facts.stamp;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const { descriptor, size } = this;
    if (descriptor === undefined) throw closedWhileRead();
    checkRange(offset, length, size);
    try {
      const bytes = new Uint8Array(Buffer.allocUnsafeSlow(length).buffer, 0, length);
      for (let done = 0; done < length;) {
        const wanted = Math.min(length - done, MAX_PER_READ);
        const count = fs.readSync(descriptor, bytes, done, wanted, offset + done);
        if (count === 0) throw changedWhileRead();
        done += count;
      }
      if (factsOf(fs.fstatSync(descriptor, { bigint: true })).stamp !== this.stamp) throw changedWhileRead();
      return bytes;
    } catch (error) {
      throw error instanceof Problem ? error : unreadable(error);
    }
  }

  async close(): Promise<void> {
    const { descriptor } = this;
    // The number is soon given to another file.
    this.descriptor = undefined;
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function expectFile(stats: fs.BigIntStats): void {
  if (!stats.isFile()) throw notAFile(stats.isDirectory());
}

function unreadable(error: unknown, path = ''): Problem {
  const code = codeOf(error);
  if (code !== 'ENOENT' && code !== 'ENOTDIR') {
    return new Problem('bad_source', `The file or folder cannot be read: ${causeOf(error)}.`);
  }
  // A listing shows the bytes of a name that are not UTF-8 as this character, under which nothing is found.
  return path.includes('\uFFFD')
    ? new Problem('bad_source', 'The name is not UTF-8, so it cannot be read. Rename it.')
    : missing();
}
