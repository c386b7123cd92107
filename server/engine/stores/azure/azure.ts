/** A container of Azure Blob Storage, with or without a hierarchical namespace. */
import { randomUUID } from 'crypto';
import type { AzureRoot } from '../../../../common/roots';
import { bufferOf } from '../../basics/bytes';
import { unescaped } from '../names';
import { inParallel } from '../pieces';
import { writtenByAnother } from '../problems';
import type { Access } from '../remote/access';
import {
  factsIn,
  factsOf,
  keyOf,
  ObjectServer,
  PART_BYTES,
  PARTS_AT_ONCE,
  type ObjectPage,
} from '../remote/objects';
import { FOLDER, type RemoteFacts, type Server } from '../remote/server';
import { elementOf } from '../remote/xml';
import type { ByteSource, PutOptions } from '../store';
import { AzureClient, type AzureCall } from './client';

const MAX_BLOCKS = 50_000;

/** A name that XML cannot hold is escaped, and marked so. */
type Name = string | { '#text': string; '@_Encoded': string };

interface Blob {
  Name: Name;
  Properties: { 'Content-Length': string; 'Last-Modified': string; Etag: string };
  Metadata?: object;
}

interface EnumerationResults {
  Blobs?: { Blob?: Blob[]; BlobPrefix?: Array<{ Name: Name }> };
  NextMarker?: string;
}

function textOf(name: Name): string {
  if (typeof name === 'string') return name;
  return name['@_Encoded'] === 'true' ? unescaped(name['#text']) : name['#text'];
}

/** A hierarchical namespace, and Hadoop's driver, keep a folder as an empty blob with the metadata `hdi_isfolder`. */
function orFolder(facts: RemoteFacts, metadata: object = {}): RemoteFacts {
  const isMark = (entry: string[]) => /^(x-ms-meta-)?hdi_isfolder=true$/i.test(entry.join('='));
  return facts.bytes === 0 && Object.entries(metadata).some(isMark) ? FOLDER : facts;
}

export class Azure extends ObjectServer implements Server {
  private readonly client: AzureClient;

  constructor(root: AzureRoot, access: Access) {
    super(access);
    this.client = new AzureClient(root, access);
  }

  async put(path: string, content: ByteSource, { replace }: PutOptions): Promise<boolean> {
    if (!replace && (await this.isTaken(path))) return false;
    const key = keyOf(path);
    const call: Pick<AzureCall, 'query' | 'headers' | 'body'> =
      content.size > PART_BYTES
        ? { query: { comp: 'blocklist' }, body: await this.stageBlocks(key, content) }
        : { headers: { 'x-ms-blob-type': 'BlockBlob' }, body: bufferOf(await content.read(0, content.size)) };
    const headers = { ...call.headers, ...(!replace && { 'if-none-match': '*' }) };
    // Another writer's commit discards the blocks that were staged.
    const tolerated = replace ? [] : ['BlobAlreadyExists', 'ConditionNotMet', 'InvalidBlockList'];
    const { code } = await this.client.send({ ...call, method: 'PUT', key, headers, tolerated });
    if (code === 'InvalidBlockList' && !(await this.isTaken(path))) throw writtenByAnother();
    return !code;
  }

  /** A copy on the server may still be under way when it is answered, so a move goes through the host. */
  async move(): Promise<undefined> {}

  protected async head(key: string) {
    const answer = await this.client.send({ method: 'HEAD', key, tolerated: ['BlobNotFound'] });
    return { facts: answer.code ? undefined : orFolder(factsIn(answer), answer.headers) };
  }

  protected async page(prefix: string, marker?: string, maxresults?: number): Promise<ObjectPage> {
    const listing = { restype: 'container', comp: 'list', delimiter: '/', include: 'metadata' };
    const query = { ...listing, prefix: prefix || undefined, marker, maxresults };
    const { body } = await this.client.send({ method: 'GET', key: '', query });
    const page = elementOf<EnumerationResults>(body, 'EnumerationResults');
    if (page === undefined) throw this.access.problem('does not answer as Azure does. Check its endpoint');
    return {
      objects: (page.Blobs?.Blob ?? []).map(({ Name, Properties: given, Metadata }) => [
        textOf(Name),
        orFolder(factsOf(given['Content-Length'], given['Last-Modified'], given.Etag), Metadata),
      ]),
      prefixes: (page.Blobs?.BlobPrefix ?? []).map(({ Name }) => textOf(Name)),
      next: page.NextMarker || undefined,
    };
  }

  protected get(key: string, headers: Record<string, string>, expectedBytes: number) {
    const tolerated = ['BlobNotFound', 'ConditionNotMet', 'InvalidRange'];
    return this.client.send({ method: 'GET', key, headers, expectedBytes, tolerated });
  }

  protected async delete(key: string, tag: string): Promise<boolean> {
    const tolerated = ['BlobNotFound', 'ConditionNotMet'];
    return !(await this.client.send({ method: 'DELETE', key, headers: { 'if-match': tag }, tolerated })).code;
  }

  /**
   * Returns the list that commits them. Until then they are invisible, and Azure discards them after a week. Their ids
   * are new at each attempt, so that two writers' blocks never mix, and all of a blob's must be of one length.
   */
  private async stageBlocks(key: string, content: ByteSource): Promise<Buffer> {
    const pieceBytes = Math.max(PART_BYTES, Math.ceil(content.size / MAX_BLOCKS));
    const [attempt, blocks] = [randomUUID(), [] as string[]];
    await inParallel(content.size, { pieceBytes, concurrency: PARTS_AT_ONCE }, async (offset, length) => {
      const at = offset / pieceBytes;
      const blockid = Buffer.from(attempt + `${at}`.padStart(12, '0')).toString('base64');
      const body = bufferOf(await content.read(offset, length));
      await this.client.send({ method: 'PUT', key, query: { comp: 'block', blockid }, body });
      blocks[at] = `<Latest>${blockid}</Latest>`;
    });
    return Buffer.from(`<?xml version="1.0" encoding="utf-8"?><BlockList>${blocks.join('')}</BlockList>`);
  }
}
