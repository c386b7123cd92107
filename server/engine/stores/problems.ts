/** Errors that all stores share. */
import { messageOf, Problem } from '../../../common/problem';

export const outsideRoot = () => new Problem('forbidden', 'The path leads outside the root.');
export const changedWhileRead = () => new Problem('bad_source', 'The file changed while it was read.');
export const closedWhileRead = () => new Problem('bad_source', 'The file was closed while it was read.');
export const missing = () => new Problem('not_found', 'The file or folder does not exist.');
export const notAFolder = () => new Problem('invalid', 'This is a file, not a folder.');
export const writtenByAnother = () => new Problem('conflict', 'Another process is writing this file.');

export const notAFile = (folder: boolean) =>
  new Problem('bad_source', `This is ${folder ? 'a folder' : 'a pipe, socket or device'}, not a file.`);

export const outage = (store: string, cause: string) =>
  new Problem('unavailable', `The store "${store}" is out of reach for now: ${cause}.`);

/** An outage is not the file's fault: the work stops, and can be resumed. */
export const isOutage = (error: unknown): error is Problem & { kind: 'unavailable' } =>
  error instanceof Problem && error.kind === 'unavailable';

/** Puts `context` before the cause. An outage is returned unchanged. */
export const because = (context: string, cause: unknown) =>
  isOutage(cause) ? cause : new Problem('bad_source', `${context} ${messageOf(cause)}`);

export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof Problem && error.kind === 'not_found')) throw error;
}

/** Ignores a store's refusal, for optional lookups. An outage is thrown, since it does not mean that a file is absent. */
export function unlessRefused(error: unknown): undefined {
  if (!(error instanceof Problem) || isOutage(error)) throw error;
}

export function checkRange(offset: number, length: number, size: number): void {
  if ([offset, length, size - offset - length].every((n) => Number.isInteger(n) && n >= 0)) return;
  const range = `${length} bytes at offset ${offset}`;
  throw new Problem('bad_source', `The file is damaged: it refers to ${range}, but has ${size} bytes.`);
}
