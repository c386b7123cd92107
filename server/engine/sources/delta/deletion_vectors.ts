/** Finds and reads deletion vectors: bitmaps of the rows of a data file that the table has deleted. */
import { buf as crc32 } from 'crc-32';
import { Problem } from '../../../../common/problem';
import { bufferOf } from '../../basics/bytes';
import { uuidText } from '../../basics/exact';
import { childPath } from '../../stores/names';
import { because } from '../../stores/problems';
import { withOpenFile, type Store } from '../../stores/store';
import type { FileAction } from './actions';
import { expectInside } from './log';

/** A vector is in the log itself, or at an offset of a file inside the table. */
export type VectorPointer = { bytes: number; rows: number } & (
  { inline: string } | { path: string; offset: number }
);

export interface DeletionVector {
  /** In base64, as it is stored: a magic number, and a 64-bit Roaring bitmap. */
  bitmap: string;
  rows: number;
}

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const UUID_CHARACTERS = 20;
/** A file starts with one byte for its version. */
const FIRST_OFFSET = 1;

export const damagedVector = (cause: string) =>
  new Problem('bad_source', `Its deletion vector is damaged: ${cause}.`);

function fromZ85(text: string): Buffer {
  const bytes = Buffer.alloc(4 * Math.ceil(text.length / 5));
  for (let at = 0; at < text.length; at += 5) {
    const digits = [...text.slice(at, at + 5)].map((character) => Z85.indexOf(character));
    const word = digits.reduce((sum, digit) => sum * Z85.length + digit, 0);
    if (digits.length < 5 || digits.includes(-1) || word >= 2 ** 32) throw damagedVector('it is not Z85');
    bytes.writeUInt32BE(word, (at / 5) * 4);
  }
  return bytes;
}

/** `resolve` turns a path of the log into one relative to the table. */
export function locateVector(
  descriptor: FileAction['deletionVector'],
  resolve: (path: string) => string,
): VectorPointer | undefined {
  if (!descriptor?.pathOrInlineDv) return undefined;
  const { storageType, pathOrInlineDv: text } = descriptor;
  const size = { bytes: descriptor.sizeInBytes ?? 0, rows: descriptor.cardinality ?? 0 };
  const offset = descriptor.offset ?? FIRST_OFFSET;
  if (storageType === 'i') return { ...size, inline: text };
  if (storageType === 'p') return { ...size, path: expectInside(resolve(text)), offset };
  if (storageType !== 'u') throw damagedVector(`the storage type "${storageType}" is not known`);
  const name = `deletion_vector_${uuidText(fromZ85(text.slice(-UUID_CHARACTERS)))}.bin`;
  return { ...size, path: expectInside(resolve(childPath(text.slice(0, -UUID_CHARACTERS), name))), offset };
}

export async function readVector(
  store: Store,
  table: string,
  pointer: VectorPointer,
): Promise<DeletionVector> {
  const { bytes, rows } = pointer;
  if ('inline' in pointer) return { bitmap: fromZ85(pointer.inline).toString('base64', 0, bytes), rows };
  // Its length, the bitmap, and a checksum.
  const record = await withOpenFile(store, childPath(table, pointer.path), (file) =>
    file.read(pointer.offset, bytes + 8),
  ).then(bufferOf, (error) => {
    throw because(`The deletion vector ${pointer.path} cannot be read.`, error);
  });
  const bitmap = record.subarray(4, -4);
  if (record.readInt32BE(0) !== bytes || record.readInt32BE(4 + bytes) !== crc32(bitmap))
    throw damagedVector(`the checksum in ${pointer.path} does not match`);
  return { bitmap: bitmap.toString('base64'), rows };
}
