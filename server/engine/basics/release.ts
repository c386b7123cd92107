import { MessageChannel } from 'worker_threads';

const { port1: closedPort } = new MessageChannel();
closedPort.close();
const WORTH_RELEASING = 64 * 1024;

/**
 * Frees the buffer under `bytes` now, by sending it through a closed port. Left to V8, every few dozen megabytes
 * of spent buffers would cost a collection of the whole heap, and take their memory until then.
 */
export function release(bytes: ArrayBufferView): void {
  const { byteLength, buffer } = bytes;
  // A view of only part of a buffer may share that buffer with other views.
  if (byteLength >= WORTH_RELEASING && byteLength === buffer.byteLength)
    closedPort.postMessage(undefined, [buffer as ArrayBuffer]);
}
