/** Replaces a column's values by a fixed text, their last characters, or a keyed hash. */
import { workerData } from 'worker_threads';
import { Problem } from '../../../../common/problem';
import type { BytesBuilder } from '../../columns/builders';
import type { Mask } from '../../sources/processing';
import { readMaskKey } from '../mask_key';
import { deriveValues, elementsOf } from './derive';
import { textReader, unquoted } from './value_text';
import type { View } from './view';

const TEXT = { kind: 'string' } as const;

/** `read` gives the value, which a fixed text never asks for. */
export type Masker = (read: () => string) => string;

function keepingLast(keep: number, text: string): string {
  const characters = [...text];
  // A value that is no longer would be shown whole.
  const hidden = characters.length > keep ? characters.length - keep : characters.length;
  return '*'.repeat(hidden) + characters.slice(hidden).join('');
}

export function maskerOf(mask: Mask): Masker {
  if (mask.method === 'text') return () => mask.text;
  if (mask.method === 'last') return (read) => keepingLast(mask.keep, read());
  const { hash, fingerprint } = readMaskKey(workerData?.maskKey);
  if (fingerprint !== mask.key)
    throw new Problem('bad_source', 'The setting processors.maskKey has changed.');
  return (read) => {
    const text = read();
    // All rows without a value must not pass for one person.
    return text && hash(text);
  };
}

/** A struct keeps its members, and a list its length. A null stays null. */
export function masked(view: View, mask: Masker): View {
  const { name, position, members, json } = view;
  if (members) return { ...view, members: members.map((member) => masked(member, mask)) };
  if (position === undefined)
    return { name, type: TEXT, json: json && JSON.stringify(mask(() => unquoted(json))) };
  return deriveValues(view, TEXT, (data, into, { limits }) => {
    const textAt = textReader(elementsOf(view), limits)(data);
    return (index) => {
      (into as BytesBuilder).addBytes(Buffer.from(mask(() => textAt(index))));
      return true;
    };
  });
}
