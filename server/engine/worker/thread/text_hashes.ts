/**
 * Hashes a text file as its reader sees it: inflated, in UTF-8, with no byte order mark.
 *
 * It is not done within the type pass, which cannot know whether the ledger has the hash, and which another thread
 * can hash beside. Compressed text is taken from the copy that the pass has left.
 */
import { createHash } from 'crypto';
import { isBreak } from '../../basics/ascii';
import type { Opening } from '../../formats/format';
import { Text } from '../../formats/text/text';
import type { ByteSource } from '../../stores/store';

export interface TextHashes {
  bytes: number;
  hash: string;
  /** Of its first line, and of its first two, as far as it has them whole. */
  heads: string[];
  /** By length, for those that were asked for. `whole`: the prefix does not end in the middle of a line. */
  prefixes: Map<number, { hash: string; whole: boolean }>;
}

const HEAD_BYTES = 4096;
const STEP_BYTES = 1024 * 1024;
const LINE_END = /\r\n?|\n/g;

function headsOf(start: Buffer): string[] {
  const ends = [...start.toString('latin1').matchAll(LINE_END)].slice(0, 2).map(({ index }) => index);
  if (ends.length < 2 && start.length === HEAD_BYTES) ends.push(HEAD_BYTES);
  return ends.map((end) =>
    createHash('sha256').update(start.subarray(0, end)).digest('base64url').slice(0, 16),
  );
}

/** It yields nothing after each step, and at last the result. `fileHash` spares a plain file a second pass. */
export async function* hashText(
  source: ByteSource,
  opening: Pick<Opening, 'key' | 'options' | 'limits'>,
  fileHash: string | undefined,
  lengths: number[],
): AsyncIterable<TextHashes | undefined> {
  const text = await Text.open(source, opening, 'use');
  try {
    const first = text.offset;
    const known = text.seekable && first === 0 ? fileHash : undefined;
    const heads = headsOf(await text.peek(HEAD_BYTES));
    const prefixes: TextHashes['prefixes'] = new Map();
    const sha256 = createHash('sha256');
    let last = 0;
    for (const length of [...new Set(lengths)].sort((a, b) => a - b).concat(known ? [] : [Infinity])) {
      while (text.offset - first < length) {
        const bytes = await text.peek(Math.min(STEP_BYTES, length - (text.offset - first)));
        if (bytes.length === 0) break;
        sha256.update(bytes);
        last = bytes[bytes.length - 1];
        await text.skip(bytes.length);
        yield;
      }
      if (text.offset - first !== length) break;
      const [next] = await text.peek(1);
      const whole = next === undefined || isBreak(last) || isBreak(next);
      prefixes.set(length, { hash: sha256.copy().digest('hex'), whole });
    }
    const total = known
      ? { bytes: source.size, hash: known }
      : { bytes: text.offset - first, hash: sha256.digest('hex') };
    yield { ...total, heads, prefixes };
  } finally {
    await text.close();
  }
}
