/**
 * Files that browsers send in parts. All state is on disk: an upload is a data file, whose length is what has
 * been received, and a small record beside it, whose modification time is the last touch.
 */
import { createHash, randomBytes } from 'crypto';
import fs from 'fs/promises';
import { join, resolve } from 'path';
import type { Api, Upload } from '../../../common/api';
import { Problem } from '../../../common/problem';
import { formatBytes } from '../../../common/wording';
import { sum } from '../basics/collections';
import { causeOf, codeOf, ifMissing } from '../basics/system_errors';
import type { Entry } from './entry';
import type { FileFacts } from '../stores/store';
import { archiveEnding } from '../stores/names';
import { factsOf } from '../stores/local/facts';

export interface UploadSettings {
  directory: string;
  quotaBytes: number;
  keepMs: number;
}

interface StoredUpload {
  user: string;
  upload: Upload;
  facts: FileFacts;
}

export const MOST_UPLOADS = 5000;
const MAX_NAME_LENGTH = 1024;
/** A key to resume by, the declared size, and a random part, with `.zip` for an archive. So one listing serves both resuming and the quota. */
const ID = /^[\da-f]{32}-(\d{1,16})-[\da-f]{16}(\.zip)?$/;
const RECORD = '.json';
const START_QUEUE = Symbol('starts');

const GONE = 'The upload is no longer on the server. Upload the file again.';

export class Uploads {
  private readonly directory: string;
  private readonly queues = new Map<string | symbol, Promise<unknown>>();

  constructor(private readonly settings: UploadSettings) {
    this.directory = resolve(settings.directory);
  }

  /** Resumes only what is unfinished. Only its bytes could prove that a file equals a finished upload. */
  async start(user: string, file: Api['startUpload']['input']): Promise<Upload> {
    const { name, bytes, modifiedAt, fingerprint } = file;
    if (!name || name.length > MAX_NAME_LENGTH || !Number.isSafeInteger(bytes) || bytes < 0) {
      throw new Problem(
        'invalid',
        `An upload needs a size and a name of up to ${MAX_NAME_LENGTH} characters.`,
      );
    }
    const key = createHash('sha256').update(JSON.stringify([user, name, modifiedAt, fingerprint]));
    const prefix = `${key.digest('hex').slice(0, 32)}-${bytes}-`;
    return this.serialized(START_QUEUE, async () => {
      const ids = await this.ids();
      for (const id of ids.filter((known) => known.startsWith(prefix))) {
        const upload = await this.serialized(id, () => this.resume(id));
        if (upload) return upload;
      }
      this.checkQuota(ids, bytes);
      const id = prefix + randomBytes(8).toString('hex') + archiveEnding(name);
      await this.serialized(id, () => this.create(id, JSON.stringify({ user, name })));
      return { id, name, bytes, received: 0 };
    });
  }

  write(user: string, id: string, offset: number, part: Buffer): Promise<Upload> {
    return this.serialized(id, async () => {
      const stored = await this.find(id, user);
      if (!stored) throw new Problem('not_found', GONE);
      const { upload } = stored;
      if (offset !== upload.received || part.length === 0) return upload;
      const received = offset + part.length;
      if (received > upload.bytes) {
        throw new Problem('invalid', `The part ends at byte ${received}, but the file has ${upload.bytes}.`);
      }
      await this.append(upload, part);
      await this.markTouched(id);
      return { ...upload, received };
    });
  }

  async list(user: string): Promise<Upload[]> {
    const uploads: Upload[] = [];
    for (const id of await this.ids().catch(() => [])) {
      const stored = await this.serialized(id, () => this.find(id));
      if (stored?.user === user) uploads.push(stored.upload);
    }
    return uploads.sort((a, b) => a.name.localeCompare(b.name));
  }

  remove(user: string, id: string): Promise<void> {
    return this.serialized(id, async () => {
      if (await this.find(id, user)) await this.delete(id);
    });
  }

  /** For an upload whose rows are all in. */
  release(id: string): Promise<void> {
    return this.serialized(id, async () => {
      if (ID.test(id)) await this.delete(id);
    });
  }

  entry(id: string, user?: string): Promise<Entry> {
    return this.serialized(id, async () => {
      const stored = await this.find(id, user);
      const name = stored?.upload.name ?? 'upload';
      const store = { kind: 'local', directory: this.directory } as const;
      const entry = { store, path: name, name, dataSet: false, parts: [] };
      if (!stored) return { ...entry, problem: GONE };
      await this.markTouched(id);
      const { received, bytes } = stored.upload;
      return received === bytes
        ? { ...entry, parts: [{ ...stored.facts, path: id, relativePath: '', constants: [] }] }
        : { ...entry, problem: `The upload is not finished: ${received} of ${bytes} bytes have arrived.` };
    });
  }

  /** Answers also when the directory is unusable, as loading from roots does not need it. */
  async usage(): Promise<{ quotaBytes: number; usedBytes: number }> {
    return {
      quotaBytes: this.settings.quotaBytes,
      usedBytes: reservedBytes(await this.ids().catch(() => [])),
    };
  }

  async sweep(): Promise<void> {
    for (const id of await this.ids().catch(() => [])) {
      await this.serialized(id, async () => {
        const record = await fs.stat(this.pathOf(id) + RECORD).catch(ifMissing);
        if (!record || Date.now() - record.mtimeMs >= this.settings.keepMs) await this.delete(id);
      });
    }
  }

  /** Runs one piece of work at a time for each key, in a directory that is known to be private. */
  private async serialized<T>(key: string | symbol, work: () => Promise<T>): Promise<T> {
    const result = (this.queues.get(key) ?? Promise.resolve())
      .then(() => makePrivate(this.directory))
      .then(work);
    const queue = result.catch(() => undefined);
    this.queues.set(key, queue);
    try {
      return await result;
    } catch (error) {
      if (error instanceof Problem) throw error;
      const full = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
      const cause = full ? "the server's disk is full" : causeOf(error);
      throw new Problem('unavailable', `Uploads cannot be stored (uploads.directory): ${cause}.`);
    } finally {
      if (this.queues.get(key) === queue) this.queues.delete(key);
    }
  }

  private pathOf(id: string): string {
    return join(this.directory, id);
  }

  private async ids(): Promise<string[]> {
    return [...new Set((await fs.readdir(this.directory)).map(idOf))].filter((id) => ID.test(id));
  }

  private checkQuota(ids: string[], bytes: number): void {
    const { quotaBytes } = this.settings;
    const advice = 'Load or remove earlier uploads';
    if (ids.length >= MOST_UPLOADS) {
      throw new Problem(
        'too_large',
        `The server holds ${MOST_UPLOADS} uploads, which is its limit. ${advice}.`,
      );
    }
    const free = Math.max(quotaBytes - reservedBytes(ids), 0);
    if (bytes <= free) return;
    const [size, left, quota] = [bytes, free, quotaBytes].map(formatBytes);
    const cause = `The file has ${size}, and ${left} of the ${quota} for uploads are free.`;
    throw new Problem(
      'too_large',
      `${cause} ${bytes > quotaBytes ? 'Raise' : `${advice}, or raise`} uploads.quotaBytes.`,
    );
  }

  /** The record comes first and goes last, so that data never lacks one. */
  private async create(id: string, record: string): Promise<void> {
    try {
      await fs.writeFile(this.pathOf(id) + RECORD, record, { flag: 'wx', mode: 0o600 });
      await fs.writeFile(this.pathOf(id), '', { flag: 'wx', mode: 0o600 });
    } catch (error) {
      await this.delete(id);
      throw error;
    }
  }

  private async delete(id: string): Promise<void> {
    await fs.rm(this.pathOf(id), { force: true });
    await fs.rm(this.pathOf(id) + RECORD, { force: true });
  }

  private async find(id: string, user?: string): Promise<StoredUpload | undefined> {
    const stats = ID.test(id) && (await fs.stat(this.pathOf(id), { bigint: true }).catch(ifMissing));
    const text = stats && (await fs.readFile(this.pathOf(id) + RECORD, 'utf8').catch(ifMissing));
    if (!stats || !text) return undefined;
    const record: { user: string; name: string } = JSON.parse(text);
    if (user !== undefined && record.user !== user) throw new Problem('not_found', GONE);
    const facts = factsOf(stats);
    return {
      user: record.user,
      facts,
      upload: { id, name: record.name, bytes: reservedBytes([id]), received: facts.bytes },
    };
  }

  private async resume(id: string): Promise<Upload | undefined> {
    const upload = (await this.find(id))?.upload;
    if (!upload || upload.received === upload.bytes) return undefined;
    await this.markTouched(id);
    return upload;
  }

  private async markTouched(id: string): Promise<void> {
    await fs.utimes(this.pathOf(id) + RECORD, new Date(), new Date());
  }

  /** Writes by position, so two servers on one directory can safely write the same part. */
  private async append({ id, bytes, received }: Upload, part: Buffer): Promise<void> {
    const file = await fs.open(this.pathOf(id), 'r+');
    try {
      for (let done = 0; done < part.length;) {
        done += (await file.write(part, done, part.length - done, received + done)).bytesWritten;
      }
      if (received + part.length === bytes) await file.datasync();
    } catch (error) {
      await file.truncate(received);
      throw error;
    } finally {
      await file.close();
    }
  }
}

function idOf(fileName: string): string {
  return fileName.endsWith(RECORD) ? fileName.slice(0, -RECORD.length) : fileName;
}

function reservedBytes(ids: string[]): number {
  return sum(ids, (id) => Number(ID.exec(id)?.[1]));
}

/** Checked at each use: a cleaner may remove a directory under /tmp, and anybody may then make it anew. */
async function makePrivate(directory: string): Promise<void> {
  const refusal = (cause: string) =>
    new Problem(
      'unavailable',
      `The folder for uploads ${cause}. Set uploads.directory to a folder of their own.`,
    );
  await fs.mkdir(directory, { recursive: true, mode: 0o700 });
  const self = process.getuid?.();
  if (self === undefined) return; // Windows has neither owners nor modes of this kind.
  const [link, folder] = await Promise.all([fs.lstat(directory), fs.stat(directory)]);
  if (folder.uid !== self || (link.uid !== self && link.uid !== 0)) throw refusal('belongs to another user');
  if ((folder.mode & 0o077) === 0) return;
  // Closing a folder such as /tmp to everybody else would break the machine.
  const sticky = (folder.mode & 0o1000) !== 0;
  const foreign = (await fs.readdir(directory)).some((name) => name !== 'lost+found' && !ID.test(idOf(name)));
  if (sticky || foreign) throw refusal('is open to other users, and in use for other things');
  await fs.chmod(directory, 0o700);
}
