/** Zeroed bytes for a job's own tables: in memory while they are few, and otherwise in a temporary file. */
import { randomUUID } from 'crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';

export const MEMORY_BYTES = 64 * 1024 * 1024;

export interface ScratchBytes {
  /** The result is valid until the next call. */
  read(at: number, length: number): Buffer;
  write(at: number, value: Buffer): void;
  close(): void;
}

export function openScratch(bytes: number, memoryBytes = MEMORY_BYTES): ScratchBytes {
  if (bytes <= memoryBytes) {
    const all = Buffer.alloc(bytes);
    return {
      read: (at, length) => all.subarray(at, at + length),
      write: (at, value) => value.copy(all, at),
      close() {},
    };
  }
  const file = openUnnamedFile();
  let buffer = Buffer.alloc(0);
  return {
    read(at, length) {
      if (buffer.length !== length) buffer = Buffer.alloc(length);
      return buffer.fill(0, readSync(file, buffer, 0, length, at));
    },
    write: (at, value) => writeSync(file, value, 0, value.length, at),
    close: () => closeSync(file),
  };
}

/** A private temporary file. It has no name, so nothing is left behind however the thread ends. */
export function openUnnamedFile(): number {
  const path = join(tmpdir(), `parquet-ingest-ids-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
