/** Safe writes for a server that can rename: a file is written as a draft, and set aside before it is deleted. */
import { posix } from 'path';
import { draftName } from '../names';
import { unlessMissing, writtenByAnother } from '../problems';
import type { ByteSource, PutOptions } from '../store';
import type { Access } from './access';
import type { RemoteFacts } from './server';

const beside = (path: string, name: string) => posix.join(posix.dirname(path), name);

/**
 * A request whose answer was lost is sent again, and a second rename fails. So a rename's result is always
 * checked with a stat.
 */
export abstract class RenamingServer {
  constructor(protected readonly access: Access) {}

  abstract stat(path: string): Promise<RemoteFacts>;
  /** Of the name itself, so a link counts wherever it leads. */
  protected abstract kindOf(path: string): Promise<'link' | 'other' | undefined>;
  protected abstract write(path: string, content: ByteSource): Promise<void>;
  /** False if it did not happen. Without `replace`, a file that has the name stays. */
  protected abstract rename(from: string, to: string, replace?: boolean): Promise<boolean>;
  /** A file that is not there is not an error. */
  protected abstract delete(path: string): Promise<void>;

  async put(path: string, content: ByteSource, { token, replace }: PutOptions): Promise<boolean> {
    const draft = beside(path, draftName(token));
    await this.delete(draft);
    if (!replace && (await this.kindOf(path))) return false;
    let named = false;
    try {
      await this.write(draft, content);
      const written = await this.stat(draft).catch(unlessMissing);
      if (written?.bytes !== content.size) throw writtenByAnother();
      named = await this.renameChecked(draft, path, written.stamp, replace);
      if (!named && replace && (await this.kindOf(draft))) {
        // Not every server can rename over a file.
        await this.delete(path);
        named = await this.renameChecked(draft, path, written.stamp);
      }
      if (named || (!replace && (await this.kindOf(path)))) return named;
      throw this.access.problem('would not give the written file its name');
    } finally {
      // If this fails too, the next attempt cleans up.
      if (!named) await this.delete(draft).catch(() => undefined);
    }
  }

  async remove(path: string, stamp: string, token: string): Promise<boolean> {
    if ((await this.stat(path)).stamp !== stamp) return false;
    if ((await this.kindOf(path)) === 'link') return this.delete(path).then(() => true);
    const aside = beside(path, draftName(token));
    await this.delete(aside);
    if (!(await this.rename(path, aside)) && !(await this.kindOf(aside)))
      throw this.access.problem('would not let the file go');
    if (!(await this.confirmOrRestore(aside, stamp, path, token))) return false;
    await this.delete(aside);
    return true;
  }

  async move(from: string, stamp: string, to: string, token: string): Promise<boolean | undefined> {
    if ((await this.stat(from)).stamp !== stamp) return false;
    if ((await this.kindOf(to)) || !(await this.renameChecked(from, to, stamp))) return undefined;
    return this.confirmOrRestore(to, stamp, from, token);
  }

  private async renameChecked(from: string, to: string, stamp: string, replace = false): Promise<boolean> {
    if (await this.rename(from, to, replace)) return true;
    return !(await this.kindOf(from)) && (await this.stat(to).catch(unlessMissing))?.stamp === stamp;
  }

  /** Another file may have taken the name just before the rename. That one goes back. */
  private async confirmOrRestore(
    path: string,
    stamp: string,
    origin: string,
    token: string,
  ): Promise<boolean> {
    if ((await this.stat(path)).stamp === stamp) return true;
    if (!(await this.rename(path, origin)))
      await this.rename(path, beside(origin, `${token}-${posix.basename(origin)}`));
    return false;
  }
}
