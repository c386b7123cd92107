/** A folder over SFTP. Many requests are under way at once, so a distant server is not asked piece by piece. */
import { setTimeout as sleep } from 'timers/promises';
import type { FileEntryWithStats, SFTPWrapper, Stats } from 'ssh2';
import type { SftpRoot } from '../../../../common/roots';
import { inParallel } from '../pieces';
import { changedWhileRead, missing, notAFile, unlessMissing } from '../problems';
import type { Access } from '../remote/access';
import { RenamingServer } from '../remote/renaming';
import type { RemoteFacts, Listed, Reader, Server } from '../remote/server';
import type { ByteSource } from '../store';
import { SftpError, Session, type Done } from './session';

const [END_OF_FILE, NO_SUCH_FILE, PERMISSION_DENIED] = [1, 2, 3];
/** Every server takes requests of this size. */
const PIPELINE = { pieceBytes: 32_000, concurrency: 64 };
/** A file to write is read in larger pieces, which go out two at a time so that the pipeline never drains. */
const WRITES = { pieceBytes: 32 * PIPELINE.pieceBytes, concurrency: 2 };
const SECOND_MS = 1000;
/** A file system's clock moves in ticks. */
const CLOCK_LAG_MS = 50;

/** Size and time are all that SFTP offers to detect a change. */
function factsOf(stats: Stats): RemoteFacts | undefined {
  if (!stats.isFile() && !stats.isDirectory()) return undefined;
  const { size, mtime } = stats;
  return {
    folder: stats.isDirectory(),
    bytes: size,
    modifiedAt: mtime * SECOND_MS,
    stamp: `${size}-${mtime}`,
  };
}

function unless(status: number) {
  return (error: unknown): undefined => {
    if (!(error instanceof SftpError && error.status === status)) throw error;
  };
}

/** For an extension of OpenSSH. The library throws at once where the server has not offered it. */
function ifOffered(use: (sftp: SFTPWrapper, done: Done<boolean>) => void) {
  return (sftp: SFTPWrapper, done: Done<boolean>) => {
    try {
      use(sftp, (error) => done(error, true));
    } catch {
      done(null, false);
    }
  };
}

const close = (session: Session, handle: Buffer) => session.request((sftp, done) => sftp.close(handle, done));

export class Sftp extends RenamingServer implements Server {
  private session?: Session;

  constructor(
    private readonly root: SftpRoot,
    access: Access,
  ) {
    super(access);
  }

  resolve(path: string): Promise<string> {
    return this.ask((sftp, done) => sftp.realpath(path, done));
  }

  async stat(path: string): Promise<RemoteFacts> {
    const facts = factsOf(await this.ask<Stats>((sftp, done) => sftp.stat(path, done)));
    if (!facts) throw notAFile(false);
    return facts;
  }

  list(folder: string): Promise<Listed[]> {
    return this.inSession(async (session) => {
      const handle = await session.request<Buffer>((sftp, done) => sftp.opendir(folder, done));
      const next = () =>
        session
          .request<FileEntryWithStats[]>((sftp, done) => sftp.readdir(handle, done))
          .catch(unless(END_OF_FILE));
      const listed: Listed[] = [];
      try {
        for (let some; (some = await next());)
          for (const { filename, attrs } of some) listed.push({ name: filename, facts: factsOf(attrs) });
      } finally {
        await close(session, handle);
      }
      return listed;
    });
  }

  async reader(path: string, { stamp, modifiedAt }: RemoteFacts): Promise<Reader> {
    // Times are in whole seconds. Only once the second is over does a further change alter the stamp.
    const left = modifiedAt + SECOND_MS + CLOCK_LAG_MS - Date.now();
    if (left > 0 && left <= 2 * SECOND_MS) await sleep(left);
    /** A handle dies with its session. */
    let opened: { session: Session; handle: Promise<Buffer> } | undefined;
    const read = async (offset: number, length: number) => {
      const bytes = Buffer.allocUnsafe(length);
      await this.inSession(async (session) => {
        if (opened?.session !== session)
          opened = { session, handle: session.request((sftp, done) => sftp.open(path, 'r', done)) };
        await fill(session, await opened.handle, bytes, offset);
      });
      if ((await this.stat(path).catch(unlessMissing))?.stamp !== stamp) throw changedWhileRead();
      return bytes;
    };
    const release = async () => opened && close(opened.session, await opened.handle);
    return { read, close: () => release().catch(() => undefined) };
  }

  async makeFolder(path: string): Promise<void> {
    await this.ask((sftp, done) => sftp.mkdir(path, done)).catch(async (error) => {
      if (!(await this.kindOf(path))) throw error;
    });
  }

  protected async kindOf(path: string): Promise<'link' | 'other' | undefined> {
    const stats = await this.ask<Stats>((sftp, done) => sftp.lstat(path, done)).catch(unlessMissing);
    return stats && (stats.isSymbolicLink() ? 'link' : 'other');
  }

  protected write(path: string, content: ByteSource): Promise<void> {
    return this.inSession(async (session) => {
      // An attempt that was cut off has left its draft. Opening only a new file follows no link.
      await session.request((sftp, done) => sftp.unlink(path, done)).catch(unless(NO_SUCH_FILE));
      const handle = await session.request<Buffer>((sftp, done) => sftp.open(path, 'wx', done));
      try {
        await inParallel(content.size, WRITES, async (offset, length) => {
          const bytes = Buffer.from(await content.read(offset, length));
          await inParallel(length, PIPELINE, (at, count) =>
            session.request((sftp, done) => sftp.write(handle, bytes, at, count, offset + at, done)),
          );
        });
        await session.request(ifOffered((sftp, done) => sftp.ext_openssh_fsync(handle, done)));
      } finally {
        await close(session, handle);
      }
    });
  }

  protected rename(from: string, to: string, replace = false): Promise<boolean> {
    const plainly = (sftp: SFTPWrapper, done: Done<boolean>) =>
      sftp.rename(from, to, (error) => done(error, true));
    const over = ifOffered((sftp, done) => sftp.ext_openssh_rename(from, to, done));
    return this.inSession((session) =>
      session.request(replace ? over : plainly).catch((error) => {
        // The protocol has no status of its own for a name that is taken, or on another disk.
        if (error instanceof SftpError && error.status !== PERMISSION_DENIED) return false;
        throw error;
      }),
    );
  }

  protected async delete(path: string): Promise<void> {
    if (await this.kindOf(path)) await this.ask((sftp, done) => sftp.unlink(path, done)).catch(unlessMissing);
  }

  private ask<T = void>(send: (sftp: SFTPWrapper, done: Done<T>) => void): Promise<T> {
    return this.inSession((session) => session.request(send));
  }

  /** If the connection breaks, `work` starts over in a new one. */
  private async inSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await this.access.retrying(async () => {
        if (!this.session || this.session.failure) this.session = new Session(this.root, this.access);
        return work(this.session);
      });
    } catch (error) {
      if (!(error instanceof SftpError)) throw error;
      if (error.status === NO_SUCH_FILE) throw missing();
      const cause = error.status === PERMISSION_DENIED ? 'permission denied' : `a failure (${error.message})`;
      throw this.access.problem(`refused the request: ${cause}`);
    }
  }
}

function fill(session: Session, handle: Buffer, bytes: Buffer, offset: number): Promise<void> {
  return inParallel(bytes.length, PIPELINE, async (start, length) => {
    for (let at = start, end = start + length; at < end;) {
      const count = await session.request<number>((sftp, done) =>
        sftp.read(handle, bytes, at, end - at, offset + at, done),
      );
      if (count === 0) throw changedWhileRead();
      at += count;
    }
  });
}
