/** What S3 and Azure share: a file is an object with an ETag, and a folder is a prefix that ends in `/`. */
import { createHash } from 'crypto';
import { changedWhileRead, missing, unlessMissing } from '../problems';
import type { Access } from './access';
import type { Reply } from './http';
import { FOLDER, type RemoteFacts, type Listed, type Reader } from './server';

/** A larger file is uploaded in parts. */
export const PART_BYTES = 8 * 1024 * 1024;
export const PARTS_AT_ONCE = 3;

/** One page of a listing, with whole keys. `next` is unset on the last. */
export interface ObjectPage {
  objects: Array<[key: string, facts: RemoteFacts]>;
  prefixes: string[];
  next?: string;
}

export const keyOf = (path: string) => path.slice(1);
const prefixOf = (folder: string) => (folder === '/' ? '' : `${keyOf(folder)}/`);
const quoted = (tag = '') => `"${tag.replaceAll('"', '')}"`;
export const tagIn = (stamp: string) => stamp.slice(stamp.indexOf('"'));

/** The time tells the same content apart when it is put there again. A listing may have it finer than a header does. */
export function factsOf(size: unknown, modified = '', tag?: string): RemoteFacts {
  const seconds = Math.floor(Date.parse(modified) / 1000) || 0;
  return {
    folder: false,
    bytes: Number(size),
    modifiedAt: seconds * 1000,
    stamp: `${size}-${seconds}-${quoted(tag)}`,
  };
}

export const factsIn = ({ headers }: Reply) =>
  factsOf(headers['content-length'], headers['last-modified'], headers.etag);

/** The server refuses a body that does not match its checksum. S3's Object Lock takes no write without one. */
export const contentHeaders = (body: Buffer) => ({
  'content-type': 'application/octet-stream',
  'content-length': `${body.length}`,
  'content-md5': createHash('md5').update(body).digest('base64'),
});

export abstract class ObjectServer {
  constructor(protected readonly access: Access) {}

  /** Neither is set for a key that is not there. */
  protected abstract head(key: string): Promise<{ facts?: RemoteFacts; refusal?: Error }>;
  protected abstract page(prefix: string, from?: string, limit?: number): Promise<ObjectPage>;
  /** An object that is gone, or does not meet the headers, is a reply and not an error. */
  protected abstract get(key: string, headers: Record<string, string>, bytes: number): Promise<Reply>;
  /** False where the object did not match. */
  protected abstract delete(key: string, tag: string): Promise<boolean>;

  async stat(path: string): Promise<RemoteFacts> {
    // A reply to HEAD has no body. If it is a refusal, the listing's reply names the cause.
    const { facts, refusal } =
      path === '/' ? { facts: undefined, refusal: undefined } : await this.head(keyOf(path));
    if (facts?.bytes || facts?.folder) return facts;
    for await (const { objects, prefixes } of this.pages(prefixOf(path), 1))
      if (objects.length + prefixes.length > 0) return FOLDER;
    if (facts) return facts;
    throw refusal ?? missing();
  }

  async list(folder: string): Promise<Listed[]> {
    const prefix = prefixOf(folder);
    const [files, folders] = [new Map<string, RemoteFacts>(), new Set<string>()];
    for await (const { objects, prefixes } of this.pages(prefix)) {
      for (const [key, facts] of objects) if (key !== prefix) files.set(key.slice(prefix.length), facts);
      for (const below of prefixes) folders.add(below.slice(prefix.length, -1));
    }
    return [
      ...[...folders].map((name) => ({ name, facts: FOLDER })),
      // Some programs mark a folder with an empty object of its name.
      ...[...files].flatMap(([name, facts]) =>
        facts.bytes === 0 && folders.has(name) ? [] : { name, facts },
      ),
    ];
  }

  async reader(path: string, { stamp }: RemoteFacts): Promise<Reader> {
    const read = async (offset: number, length: number) => {
      const wanted = { range: `bytes=${offset}-${offset + length - 1}`, 'if-match': tagIn(stamp) };
      const { status, headers, body } = await this.get(keyOf(path), wanted, length);
      if (status >= 300 || quoted(headers.etag) !== tagIn(stamp)) throw changedWhileRead();
      if (body.length !== length) throw this.access.problem('does not serve ranges of a file');
      return body;
    };
    return { read };
  }

  async remove(path: string, stamp: string): Promise<boolean> {
    if ((await this.stat(path)).stamp !== stamp) return false;
    if (await this.delete(keyOf(path), tagIn(stamp))) return true;
    // A request that is repeated, because its answer was lost, finds nothing to match.
    const { facts, refusal } = await this.head(keyOf(path));
    return !facts && !refusal;
  }

  protected isTaken(path: string): Promise<boolean> {
    return this.stat(path).then(
      () => true,
      (error) => unlessMissing(error) ?? false,
    );
  }

  /** A page may be empty and yet not the last. */
  private async *pages(prefix: string, limit?: number): AsyncIterable<ObjectPage> {
    for (let from: string | undefined; ;) {
      const page = await this.page(prefix, from, limit);
      yield page;
      if (page.next === undefined) return;
      if (page.next === '' || page.next === from) throw this.access.problem('gives only a part of a listing');
      from = page.next;
    }
  }
}
