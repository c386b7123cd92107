/** Shreds nested columns into leaves, each with its definition and repetition levels. */
import { Problem } from '../../../../../common/problem';
import { allNull, type DenseColumn } from '../../../columns/dense/column';
import { ones } from '../rle';
import type { WriteField } from './schema';

export interface WriteLevels {
  definition: Int32Array;
  /** Unset outside lists. */
  repetition?: Int32Array;
}

/** `above` has an entry for each slot of `dense`, and one for each null or empty list further out. */
export function* shred(
  field: WriteField,
  dense: DenseColumn,
  above?: WriteLevels,
): Iterable<[DenseColumn, WriteLevels]> {
  if (field.required && dense.count < dense.length) {
    throw new Problem('bad_source', `"${field.label}" has a map with a null key, which Parquet cannot hold.`);
  }
  let levels = above && field.required ? above : withPresence(field, dense, above);
  if (field.children.length === 0) yield [dense, levels];
  if (field.type.kind === 'list' || field.type.kind === 'map') levels = repeated(field, dense, levels);
  for (const [at, child] of field.children.entries()) {
    yield* shred(child, dense.children[at] ?? allNull(child.type, dense.count), levels);
  }
}

function withPresence(field: WriteField, { present, length }: DenseColumn, above?: WriteLevels): WriteLevels {
  if (!above) return { definition: present ? new Int32Array(present) : ones(length) };
  const definition = above.definition.slice();
  const reached = field.definition - 1;
  for (let at = 0, slot = 0; at < definition.length; at++) {
    if (definition[at] === reached) definition[at] += present ? present[slot++] : 1;
  }
  return { definition, repetition: above.repetition };
}

function repeated(field: WriteField, { offsets, count }: DenseColumn, lists: WriteLevels): WriteLevels {
  const max = lists.definition.length + offsets[count] - offsets[0];
  const definition = new Int32Array(max).fill(field.definition + 1);
  const repetition = new Int32Array(max).fill(field.repetition + 1);
  let to = 0;
  for (let at = 0, list = 0; at < lists.definition.length; at++) {
    const size = lists.definition[at] === field.definition ? -offsets[list] + offsets[++list] : 0;
    repetition[to] = lists.repetition ? lists.repetition[at] : 0;
    if (size === 0) definition[to] = lists.definition[at];
    to += size || 1;
  }
  return { definition: definition.subarray(0, to), repetition: repetition.subarray(0, to) };
}
