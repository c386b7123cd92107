/** The key of masks that hash. It stays in the host's settings: edits, which are stored, hold only its fingerprint. */
import { createHmac } from 'crypto';
import { readFileSync } from 'fs';
import { Problem } from '../../../common/problem';
import type { Secret } from '../../../common/roots';
import { causeOf } from '../basics/system_errors';

/** A shorter key could be guessed from one value and its hash. */
const LEAST_LENGTH = 32;

const unusable = (why: string) =>
  new Problem('invalid', `A hash needs the setting processors.maskKey, ${why}`);

function textOf(secret?: Secret): string | undefined {
  if (typeof secret !== 'object') return secret;
  if ('env' in secret) return process.env[secret.env];
  try {
    return readFileSync(secret.file, 'utf8').replace(/\r?\n$/, '');
  } catch (error) {
    throw unusable(`whose file cannot be read: ${causeOf(error)}`);
  }
}

export function readMaskKey(secret?: Secret) {
  const key = textOf(secret);
  if (!key) throw unusable('which is not set');
  if (key.length < LEAST_LENGTH) throw unusable(`of at least ${LEAST_LENGTH} characters`);
  const hash = (text: string) => createHmac('sha256', key).update(text).digest('hex');
  return { hash, fingerprint: hash('\0fingerprint').slice(0, 16) };
}
