import { UPLOAD_PART_BYTES } from '../../../common/api';
import type { Upload } from '../../../common/api';
import { backoffMs } from '../../../common/backoff';
import { ApiError } from '../../api_client';
import type { ApiClient } from '../../api_client';

const ATTEMPTS = 8;
const BACKOFF = { firstMs: 350, jitter: true };
const PASSING_STATUSES = [undefined, 408, 429, 502, 503, 504];
/** How long an answer may take. It doubles each time that it runs out, so a slow line gets through too. */
const FIRST_TIMEOUT_MS = 30000;

/** Sends what the server lacks of the file. The browser streams each part from the disk. */
export async function sendFile(
  api: ApiClient,
  file: File,
  signal: AbortSignal,
  onProgress: (upload: Upload) => void,
): Promise<Upload> {
  const fingerprint = await fingerprintOf(file);
  const description = { name: file.name, bytes: file.size, modifiedAt: file.lastModified, fingerprint };
  const withRetries = retrying(signal);
  let upload = await withRetries((signal) => api.call('startUpload', description, { signal }));
  onProgress(upload);
  while (upload.received < file.size) {
    const { id, received: offset } = upload;
    const send = (signal: AbortSignal) =>
      api.call('sendPart', { id, offset }, { signal, bytes: partAt(file, offset) }).catch(async (error) => {
        // The browser reports a file that it cannot read as a network failure.
        await readPart(file, offset);
        throw error;
      });
    upload = await withRetries(send);
    onProgress(upload);
  }
  return upload;
}

/** FNV-1a of the first part and the last, which has the footer. Pages served without TLS have no Web Crypto. */
async function fingerprintOf(file: File): Promise<string> {
  let hash = 0x811c9dc5;
  for (const offset of [0, Math.max(0, file.size - UPLOAD_PART_BYTES)]) {
    for (const byte of new Uint8Array(await readPart(file, offset)))
      hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return String(hash >>> 0);
}

const partAt = (file: File, offset: number) => file.slice(offset, offset + UPLOAD_PART_BYTES);

function readPart(file: File, offset: number): Promise<ArrayBuffer> {
  return partAt(file, offset)
    .arrayBuffer()
    .catch(() => {
      throw new Error('The browser cannot read it. It has changed or moved since it was chosen.');
    });
}

function retrying(cancel: AbortSignal) {
  let timeoutMs = FIRST_TIMEOUT_MS;
  return async function <Result>(send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      cancel.throwIfAborted();
      const request = new AbortController();
      const abort = () => request.abort();
      const timer = window.setTimeout(abort, timeoutMs);
      cancel.addEventListener('abort', abort);
      try {
        return await send(request.signal);
      } catch (error) {
        const mayPass = error instanceof ApiError && PASSING_STATUSES.includes(error.status);
        if (!mayPass || attempt === ATTEMPTS) throw error;
        if (request.signal.aborted) timeoutMs *= 2;
      } finally {
        window.clearTimeout(timer);
        cancel.removeEventListener('abort', abort);
      }
      await new Promise((resolve) => setTimeout(resolve, backoffMs(attempt, BACKOFF)));
    }
  };
}
