/** A bucket of S3, or of a server that speaks its protocol. A folder is a prefix that ends in `/`. */
import type { S3Root } from '../../../../common/roots';
import { unescaped } from '../names';
import { changedWhileRead, missing, unlessMissing } from '../problems';
import type { Access } from '../remote/access';
import { escapedPath } from '../remote/http';
import { FOLDER, type Facts, type Listed, type Reader, type Server } from '../remote/server';
import type { ByteSource, PutOptions } from '../store';
import { S3Client } from './client';
import { upload } from './upload';

/** The most that one request may copy. */
const MAX_COPIED_BYTES = 5 * 1024 ** 3;

interface Page {
  Contents?: Array<{ Key: string; Size: string; ETag?: string; LastModified: string }>;
  CommonPrefixes?: Array<{ Prefix: string }>;
  NextContinuationToken?: string;
  IsTruncated?: string;
  EncodingType?: string;
}

const keyOf = (path: string) => path.slice(1);
const prefixOf = (folder: string) => (folder === '/' ? '' : `${keyOf(folder)}/`);
const quoted = (tag = '') => `"${tag.replaceAll('"', '')}"`;
const tagIn = (stamp: string) => stamp.slice(stamp.indexOf('"'));

/** The time tells the same content apart when it is put there again. A listing has it finer than a header does. */
function factsOf(size: unknown, modified = '', tag?: string): Facts {
  const seconds = Math.floor(Date.parse(modified) / 1000) || 0;
  return {
    folder: false,
    bytes: Number(size),
    modifiedAt: seconds * 1000,
    stamp: `${size}-${seconds}-${quoted(tag)}`,
  };
}

export class S3 implements Server {
  private readonly client: S3Client;

  constructor(
    private readonly root: S3Root,
    private readonly access: Access,
  ) {
    this.client = new S3Client(root, access);
  }

  async stat(path: string): Promise<Facts> {
    // A reply to HEAD has no body. If it is a refusal, the listing's reply names the cause.
    const { facts, answer } = path === '/' ? { facts: undefined, answer: undefined } : await this.head(path);
    if (facts?.bytes) return facts;
    const { Contents, CommonPrefixes } = await this.page(prefixOf(path), { 'max-keys': 1 });
    if (Contents || CommonPrefixes) return FOLDER;
    if (facts) return facts;
    throw answer && answer.status !== 404 ? this.client.refusal(answer) : missing();
  }

  async list(folder: string): Promise<Listed[]> {
    const prefix = prefixOf(folder);
    const [files, folders] = [new Map<string, Facts>(), new Set<string>()];
    let token: string | undefined;
    do {
      const page = await this.page(prefix, { 'continuation-token': token });
      const nameOf = (key: string) =>
        (page.EncodingType === 'url' ? unescaped(key.replaceAll('+', ' ')) : key).slice(prefix.length);
      for (const { Key, Size, LastModified, ETag } of page.Contents ?? [])
        files.set(nameOf(Key), factsOf(Size, LastModified, ETag));
      for (const { Prefix } of page.CommonPrefixes ?? []) folders.add(nameOf(Prefix).slice(0, -1));
      const next = page.IsTruncated === 'true' ? (page.NextContinuationToken ?? '') : undefined;
      if (next === '' || (next && next === token))
        throw this.access.problem('gives only a part of a listing');
      token = next;
    } while (token);
    return [
      ...[...folders].map((name) => ({ name, facts: FOLDER })),
      // Some programs mark a folder with an empty object of its name.
      ...[...files].flatMap(([name, facts]) =>
        facts.bytes === 0 && folders.has(name) ? [] : { name, facts },
      ),
    ];
  }

  async reader(path: string, { stamp }: Facts): Promise<Reader> {
    const read = async (offset: number, length: number) => {
      const { status, headers, body } = await this.client.send({
        method: 'GET',
        key: keyOf(path),
        headers: { range: `bytes=${offset}-${offset + length - 1}`, 'if-match': tagIn(stamp) },
        expectedBytes: length,
        tolerated: [404, 412, 416],
      });
      if (status >= 300 || quoted(headers.etag) !== tagIn(stamp)) throw changedWhileRead();
      if (body.length !== length) throw this.access.problem('does not serve ranges of a file');
      return body;
    };
    return { read };
  }

  async put(path: string, content: ByteSource, options: PutOptions): Promise<boolean> {
    return upload(this.client, keyOf(path), content, options, () => this.isTaken(path));
  }

  async remove(path: string, stamp: string): Promise<boolean> {
    if ((await this.stat(path)).stamp !== stamp) return false;
    const conditions = { 'if-match': tagIn(stamp) };
    const { status } = await this.client.send({
      method: 'DELETE',
      key: keyOf(path),
      conditions,
      tolerated: [404, 412],
    });
    // A request that is repeated, because its answer was lost, finds nothing to match.
    return status !== 412 || (await this.head(path)).answer.status === 404;
  }

  /** If the file changes between the copy and the removal, the copy is of what was read, and stays. */
  async move(from: string, stamp: string, to: string): Promise<boolean | undefined> {
    const facts = await this.stat(from);
    if (facts.stamp !== stamp) return false;
    if (facts.bytes > MAX_COPIED_BYTES || (await this.isTaken(to))) return undefined;
    const { status } = await this.client.send({
      method: 'PUT',
      key: keyOf(to),
      headers: {
        'x-amz-copy-source': escapedPath(`/${this.root.bucket}${from}`),
        'x-amz-copy-source-if-match': tagIn(stamp),
      },
      conditions: { 'if-none-match': '*' },
      body: Buffer.alloc(0),
      result: 'CopyObjectResult',
      tolerated: [412, 501],
    });
    return status < 300 ? this.remove(from, stamp) : undefined;
  }

  private isTaken(path: string): Promise<boolean> {
    return this.stat(path).then(
      () => true,
      (error) => unlessMissing(error) ?? false,
    );
  }

  private async head(path: string) {
    const answer = await this.client.send({ method: 'HEAD', key: keyOf(path), tolerated: [400, 403, 404] });
    const { 'content-length': size, 'last-modified': modified, etag } = answer.headers;
    return { answer, facts: answer.status < 300 ? factsOf(size, modified, etag) : undefined };
  }

  private async page(prefix: string, more: object): Promise<Page> {
    const query = { 'list-type': 2, prefix, delimiter: '/', 'encoding-type': 'url', ...more };
    return this.client.parse(await this.client.send({ method: 'GET', key: '', query }), 'ListBucketResult');
  }
}
