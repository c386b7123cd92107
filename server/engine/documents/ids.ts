/**
 * A document's id is 14 characters of file identity and 6 of row number. The 20 are URL-safe base64, which
 * OpenSearch stores as 15 bytes that share a prefix and rise. Stored data depends on this form: never change it.
 * OpenSearch's own ids would let a resend double rows, and custom routing would hide a row from a look-up by id.
 */
import { createHash } from 'crypto';
import { shortHash } from '../basics/digest';
import type { Part } from '../sources/entry';

export const ID_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
export const IDENTITY_LENGTH = 14;
export const ROW_DIGITS = 6;

/** `contentHash` is the SHA-256 of the whole file and of what its Delta table deletes or renames in it, in hex. */
export function fileIdentity(
  contentHash: string,
  part: Pick<Part, 'relativePath' | 'idPath' | 'constants' | 'processing' | 'read'>,
): string {
  const added = part.constants.map(({ name, json }) => [name, json ?? null]);
  const processed = part.processing ? [part.processing.origin ?? null, part.processing.edits] : [];
  const read = part.read?.identityOptions ? [{ read: part.read.identityOptions }] : [];
  const digest = createHash('sha256')
    .update(JSON.stringify([contentHash, part.idPath ?? part.relativePath, added, ...processed, ...read]))
    .digest();
  digest[0] &= 0x7f; // So that an id starts with a letter, and never looks like a command-line option.
  return shortHash(digest, IDENTITY_LENGTH);
}

/** `row` counts from 0. */
export function rowId(identity: string, row: number): string {
  let digits = '';
  for (let rest = row, left = ROW_DIGITS; left > 0; left--, rest = Math.floor(rest / 64)) {
    digits = ID_ALPHABET[rest % 64] + digits;
  }
  return identity + digits;
}

export function parseRowId(id: string): { identity: string; row: number } | undefined {
  if (id.length !== IDENTITY_LENGTH + ROW_DIGITS || !/^[\w-]+$/.test(id)) return undefined;
  const row = [...id.slice(IDENTITY_LENGTH)].reduce((sum, digit) => sum * 64 + ID_ALPHABET.indexOf(digit), 0);
  return { identity: id.slice(0, IDENTITY_LENGTH), row };
}
