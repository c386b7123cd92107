/** A bucket of S3, or of a server that speaks its protocol. */
import type { S3Root } from '../../../../common/roots';
import { unescaped } from '../names';
import type { Access } from '../remote/access';
import { escapedPath } from '../remote/http';
import { factsIn, factsOf, keyOf, ObjectServer, tagIn, type ObjectPage } from '../remote/objects';
import type { Server } from '../remote/server';
import type { ByteSource, PutOptions } from '../store';
import { S3Client } from './client';
import { upload } from './upload';

/** The most that one request may copy. */
const MAX_COPIED_BYTES = 5 * 1024 ** 3;

interface ListBucketResult {
  Contents?: Array<{ Key: string; Size: string; ETag?: string; LastModified: string }>;
  CommonPrefixes?: Array<{ Prefix: string }>;
  NextContinuationToken?: string;
  IsTruncated?: string;
  EncodingType?: string;
}

export class S3 extends ObjectServer implements Server {
  private readonly client: S3Client;

  constructor(
    private readonly root: S3Root,
    access: Access,
  ) {
    super(access);
    this.client = new S3Client(root, access);
  }

  async put(path: string, content: ByteSource, options: PutOptions): Promise<boolean> {
    return upload(this.client, keyOf(path), content, options, () => this.isTaken(path));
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

  protected async head(key: string) {
    const answer = await this.client.send({ method: 'HEAD', key, tolerated: [400, 403, 404] });
    if (answer.status < 300) return { facts: factsIn(answer) };
    return { refusal: answer.status === 404 ? undefined : this.client.refusal(answer) };
  }

  protected async page(prefix: string, from?: string, limit?: number): Promise<ObjectPage> {
    const more = { 'continuation-token': from, 'max-keys': limit };
    const query = { 'list-type': 2, prefix, delimiter: '/', 'encoding-type': 'url', ...more };
    const answer = await this.client.send({ method: 'GET', key: '', query });
    const page = this.client.parse<ListBucketResult>(answer, 'ListBucketResult');
    const decoded = (key: string) =>
      page.EncodingType === 'url' ? unescaped(key.replaceAll('+', ' ')) : key;
    return {
      objects: (page.Contents ?? []).map(({ Key, Size, LastModified, ETag }) => [
        decoded(Key),
        factsOf(Size, LastModified, ETag),
      ]),
      prefixes: (page.CommonPrefixes ?? []).map(({ Prefix }) => decoded(Prefix)),
      next: page.IsTruncated === 'true' ? (page.NextContinuationToken ?? '') : undefined,
    };
  }

  protected get(key: string, headers: Record<string, string>, expectedBytes: number) {
    return this.client.send({ method: 'GET', key, headers, expectedBytes, tolerated: [404, 412, 416] });
  }

  protected async delete(key: string, tag: string): Promise<boolean> {
    const conditions = { 'if-match': tag };
    return (
      (await this.client.send({ method: 'DELETE', key, conditions, tolerated: [404, 412] })).status !== 412
    );
  }
}
