/** Puts a file into S3, where it appears only once it is whole. A large one goes in parts. */
import { posix } from 'path';
import { bufferOf } from '../../basics/bytes';
import { draftName } from '../names';
import { inParallel } from '../pieces';
import { unlessRefused } from '../problems';
import { PART_BYTES, PARTS_AT_ONCE } from '../remote/objects';
import type { ByteSource, PutOptions } from '../store';
import type { S3Call, S3Client } from './client';

const MAX_PARTS = 10_000;

/** False when the name is taken. `isTaken` avoids the upload, and is the only guard on a server without conditions. */
export async function upload(
  client: S3Client,
  key: string,
  content: ByteSource,
  { token, replace }: PutOptions,
  isTaken: () => Promise<boolean>,
): Promise<boolean> {
  const finish = async (call: Omit<S3Call, 'key'>) => {
    const conditions = replace ? undefined : { 'if-none-match': '*' };
    return (await client.send({ ...call, key, conditions, tolerated: [412] })).status !== 412;
  };
  const parts = content.size > PART_BYTES ? new Parts(client, key, token) : undefined;
  await parts?.abortEarlier();
  if (!replace && (await isTaken())) return false;
  if (!parts) return finish({ method: 'PUT', body: bufferOf(await content.read(0, content.size)) });

  const uploadId = await parts.begin();
  let done = false;
  try {
    const body = await parts.send(uploadId, content);
    return (done = await finish({
      method: 'POST',
      query: { uploadId },
      body,
      result: 'CompleteMultipartUploadResult',
    }));
  } catch (error) {
    // If the reply to Complete was lost, the retry no longer finds the upload.
    if (!replace && (await isTaken())) return false;
    throw error;
  } finally {
    // If this fails too, the next attempt cleans up.
    await parts.end(done ? undefined : uploadId).catch(() => undefined);
  }
}

/** The parts of a killed upload are invisible, and cost money. Its draft holds the id by which to abort it. */
class Parts {
  private readonly draft: string;

  constructor(
    private readonly client: S3Client,
    private readonly key: string,
    token: string,
  ) {
    this.draft = posix.join(posix.dirname(key), draftName(token));
  }

  async abortEarlier(): Promise<void> {
    const { status, body } = await this.client.send({ method: 'GET', key: this.draft, tolerated: [404] });
    if (status !== 404) await this.end(body.toString()).catch(unlessRefused);
  }

  async begin(): Promise<string> {
    const { client, key } = this;
    const answer = await client.send({ method: 'POST', key, query: { uploads: '' }, body: Buffer.alloc(0) });
    const { UploadId } = client.parse<{ UploadId: string }>(answer, 'InitiateMultipartUploadResult');
    return UploadId;
  }

  /** Returns the list of the parts, which completes the upload. */
  async send(uploadId: string, content: ByteSource): Promise<Buffer> {
    const { client, key } = this;
    await client.send({ method: 'PUT', key: this.draft, body: Buffer.from(uploadId) });
    const pieceBytes = Math.max(PART_BYTES, Math.ceil(content.size / MAX_PARTS));
    const parts: string[] = [];
    await inParallel(content.size, { pieceBytes, concurrency: PARTS_AT_ONCE }, async (offset, length) => {
      const partNumber = offset / pieceBytes + 1;
      const body = bufferOf(await content.read(offset, length));
      const { headers } = await client.send({ method: 'PUT', key, query: { partNumber, uploadId }, body });
      parts[partNumber - 1] =
        `<Part><PartNumber>${partNumber}</PartNumber><ETag>${headers.etag}</ETag></Part>`;
    });
    return Buffer.from(`<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`);
  }

  /** Aborts the upload that is named, and removes the draft. */
  async end(uploadId?: string): Promise<void> {
    const { client, key } = this;
    if (uploadId) await client.send({ method: 'DELETE', key, query: { uploadId }, tolerated: [404] });
    await client.send({ method: 'DELETE', key: this.draft, tolerated: [404] });
  }
}
