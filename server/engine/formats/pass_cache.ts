/** Caches what a pass over a file found. A run opens each file several times, and only the first time makes the pass. */
import { digest } from '../basics/digest';
import type { Opening } from './format';

const MAX_BYTES = 48 * 1024 * 1024;
/** A pass over a small file is soon made again, and its entry weighs several times what its value states. */
const MAX_ENTRIES = 2000;

/** The least recently used comes first. */
const entries = new Map<string, { value: unknown; bytes: number }>();
let cachedBytes = 0;

export interface Cacheable {
  /** Roughly the memory that it holds. */
  bytes: number;
  /** Found from the start of the file alone (`Opening.glance`), so not reused where the whole file counts. */
  partial?: boolean;
}

/** `find`'s answer for these bytes and options. Openings share it, so it must hold no source and never change. */
export async function cachedPass<Value extends Cacheable>(
  { key, name, options, limits, glance }: Opening,
  find: () => Promise<Value>,
): Promise<Value> {
  if (key === undefined) return find();
  const id = digest(key, name, options, limits);
  const known = entries.get(id)?.value as Value | undefined;
  const value = known && (glance || !known.partial) ? known : await find();
  evict(id);
  const { bytes } = value;
  entries.set(id, { value, bytes });
  cachedBytes += bytes;
  for (const oldest of entries.keys()) {
    if ((cachedBytes <= MAX_BYTES && entries.size <= MAX_ENTRIES) || oldest === id) break;
    evict(oldest);
  }
  return value;
}

function evict(id: string): void {
  cachedBytes -= entries.get(id)?.bytes ?? 0;
  entries.delete(id);
}
