/** Hashes files in a worker, many to a job, and looks whether a path still holds a content that it had. */
import type { Config } from '../../../common/config';
import type { ReadOptions } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { batchCalls } from '../basics/batching';
import { digest } from '../basics/digest';
import type { Version } from '../ledger/records';
import type { Entry, Part } from '../sources/entry';
import type { SourceResolver } from '../sources/resolver';
import type { Folder, StoreAddress } from '../stores/store';
import type { Thread, ThreadPool } from '../worker/pool';
import { readFiles } from '../worker/read_files';
import type { FileTask } from '../worker/thread/read';
import type { TextHashes } from '../worker/thread/text_hashes';

export interface Fingerprint {
  hash: string;
  text?: Omit<TextHashes, 'prefixes'>;
}

/** Of large files, by place and stamp. A preview is asked for again with each option, and then comes the load. */
export type FingerprintCache = Map<string, Fingerprint>;

const CACHE = { fromBytes: 1024 * 1024, most: 10_000 };
const FILES_IN_JOB = 500;
const TEXT_FORMATS = ['csv', 'tsv', 'ndjson', 'json'];

/** A custom processor's output is made anew each time, so its text says nothing about its source. */
export const isText = ({ read, processing }: Part) =>
  TEXT_FORMATS.includes(read?.format ?? '') && !processing?.origin;

const cacheKey = (store: StoreAddress, { path, stamp, read }: Part, options = read?.options) =>
  digest(store, path, stamp, options);

type Hashed = { hash?: string; text?: TextHashes; problem?: string };

/** Below this, a hash takes less time than a thread needs to start. */
const EARLY_FROM_BYTES = 16 * 1024 * 1024;
const earlyHashes = new WeakMap<Part, Promise<unknown>>();

/**
 * Hashes a run's first file on a spare thread, while its own thread plans. The ledger may turn out to know the file,
 * so nothing is fetched from a server for this, and `signal` must end it.
 */
export function hashEarly(
  { store, parts: [part] }: Entry,
  read: ReadOptions | undefined,
  tools: { workers: ThreadPool; config: Config; fingerprints: FingerprintCache },
  signal: AbortSignal,
): void {
  if (!part || part.bytes < EARLY_FROM_BYTES || store.kind !== 'local') return;
  if (part.hash || tools.fingerprints.has(cacheKey(store, part, read))) return;
  const hashing = tools.workers.useSpare(async (thread) => {
    const [{ hash, problem }] = await hashAll(thread, [{ store, part }], tools.config.limits, signal);
    if (!problem) part.hash = hash;
  });
  // A failure comes up again when the hash is needed.
  if (hashing)
    earlyHashes.set(
      part,
      hashing.catch(() => undefined),
    );
}

async function hashAll(
  thread: Thread,
  files: FileTask[],
  limits: Limits,
  signal?: AbortSignal,
): Promise<Hashed[]> {
  const results = files.map((): Hashed => ({}));
  for await (const { file, hash, text, end } of readFiles(thread, { files, fields: [], limits })) {
    signal?.throwIfAborted();
    const result = results[file];
    result.hash ??= hash;
    result.text ??= text;
    result.problem = end?.problem;
  }
  return results;
}

export class Fingerprints {
  private readonly hash = batchCalls(FILES_IN_JOB, (files: FileTask[]) =>
    hashAll(this.thread, files, this.limits, this.signal),
  );
  private readonly stamp = batchCalls(FILES_IN_JOB, (files: Folder[]) =>
    this.thread.call('currentStamps', files),
  );

  constructor(
    private readonly thread: Thread,
    private readonly limits: Limits,
    private readonly resolver: SourceResolver,
    private readonly cache: FingerprintCache,
    private readonly signal?: AbortSignal,
  ) {}

  /** Throws a `bad_source` problem if the file cannot be read. */
  async of(store: StoreAddress, part: Part): Promise<Fingerprint> {
    if (part.hash && !isText(part)) return { hash: part.hash };
    const key = part.bytes >= CACHE.fromBytes && cacheKey(store, part);
    const cached = key && this.cache.get(key);
    if (cached) return cached;
    await earlyHashes.get(part);
    const text = isText(part) ? { hash: part.hash, prefixes: [] } : undefined;
    const found: Hashed = part.hash && !text ? {} : await this.hashOrThrow({ store, part, text });
    const fingerprint = { hash: (found.hash ?? part.hash) as string, text: found.text };
    if (this.cache.size >= CACHE.most) this.cache.clear();
    if (key) this.cache.set(key, fingerprint);
    return fingerprint;
  }

  async prefixes(
    store: StoreAddress,
    part: Part,
    hash: string,
    prefixes: number[],
  ): Promise<TextHashes['prefixes']> {
    if (prefixes.length === 0) return new Map();
    return (await this.hashOrThrow({ store, part, text: { hash, prefixes } })).text?.prefixes ?? new Map();
  }

  /**
   * What has become of a version at its path. `there` also stands for grown, and for any doubt, such as a path
   * that this host cannot reach. `like` is a part that is read in the same way.
   */
  async fateOf(location: string, version: Version, like: Part): Promise<'there' | 'gone' | 'overwritten'> {
    const file = this.reach(location);
    const stamp = file && (await this.stamp(file));
    if (stamp === null) return 'gone';
    if (!file || stamp === undefined || stamp === version.stamp) return 'there';
    const part = { path: file.path, stamp, constants: [], read: { options: like.read?.options } };
    const text = version.text?.head === undefined ? undefined : version.text;
    const found = await this.hash({ store: file.store, part, text: text && { prefixes: [text.bytes] } });
    if (found.problem) return 'there';
    const same = text
      ? found.text?.prefixes.get(text.bytes)?.hash === text.hash
      : found.hash === (version.origin ?? version.hash);
    return same ? 'there' : 'overwritten';
  }

  async isGone(location: string): Promise<boolean> {
    const file = this.reach(location);
    return file !== undefined && (await this.stamp(file)) === null;
  }

  /** What follows a NUL tells the sheets of a workbook, or a flow's copies of a file, apart. */
  private reach(location: string): Folder | undefined {
    try {
      const { store, path } = this.resolver.reach(location.split('\0')[0]);
      return { store, path };
    } catch (error) {
      if (error instanceof Problem) return undefined;
      throw error;
    }
  }

  private async hashOrThrow(task: FileTask): Promise<Hashed> {
    const found = await this.hash(task);
    if (found.problem) throw new Problem('bad_source', found.problem);
    return found;
  }
}
