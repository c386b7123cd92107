/** Helpers for apache-arrow's generated readers of metadata, which check nothing. */
import type { KeyValue } from 'apache-arrow/fb/Schema_generated';
import type { ByteBuffer } from 'flatbuffers';
import { check } from '../damage';

interface FlatTable {
  bb: ByteBuffer | null;
}

/** The items of a vector in `table`. Each takes at least four bytes, which bounds a false length. */
export function itemsOf<Item>(table: FlatTable, length: number, item: (at: number) => Item | null): Item[] {
  check(
    length >= 0 && 4 * length <= (table.bb?.capacity() ?? 0),
    'a list in the metadata is impossibly long',
  );
  return Array.from({ length }, (_, at) => item(at) as Item);
}

export function metadataOf(
  table: FlatTable & { customMetadataLength(): number; customMetadata(at: number): KeyValue | null },
  key: string,
): string | undefined {
  const pairs = itemsOf(table, table.customMetadataLength(), (at) => table.customMetadata(at));
  return pairs.find((pair) => pair.key() === key)?.value() ?? undefined;
}

export function sizeFrom(value: bigint | number | null, max = Number.MAX_SAFE_INTEGER): number {
  check(value !== null && value >= 0 && value <= max, 'a size or an offset is impossible');
  return Number(value);
}
