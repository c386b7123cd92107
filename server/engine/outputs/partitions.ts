/** Sorts rows into `key=value` folders, spelt as Hive spells them. */
import type { Limits } from '../../../common/limits';
import type { Field } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { formatCount } from '../../../common/wording';
import { bufferOf } from '../basics/bytes';
import { addToGroup } from '../basics/collections';
import { createEncoder } from '../documents/encoder';
import type { Batch, RefusedRow } from '../columns/batch';
import type { Constant } from '../columns/schema';
import { NULL_VALUE } from '../sources/partitions';

/** The offsets of a batch's rows, by folder. Those that are filtered or refused are in none. */
export type Partitioned = { folders: Map<string, number[]>; refused: RefusedRow[] };

const LONGEST_NAME_BYTES = 255;

/** Hive's own set, and those that Windows keeps out of names. */
const escaped = (text: string) =>
  text.replace(/[\p{Cc}"#%'*/:=?\\{[\]^<>|]/gu, (found) => (found > '\x7f' ? found : percent(found)));
const percent = (character: string) =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

function folderName(column: string, value: string | undefined): string {
  if (value === NULL_VALUE)
    throw new Problem(
      'bad_source',
      `A value of "${column}" is ${NULL_VALUE}, which a folder would give back as null.`,
    );
  // Readers pass over names that start with a dot or an underscore.
  const key = escaped(column).replace(/^[._]/, percent);
  // DuckDB takes the bare word for null.
  const name = `${key}=${value === undefined ? NULL_VALUE : escaped(value).replace(/^n(?=ull$)/i, percent)}`;
  if (Buffer.byteLength(name) <= LONGEST_NAME_BYTES) return name;
  throw new Problem(
    'bad_source',
    `A value of "${column}" makes a folder's name longer than ${LONGEST_NAME_BYTES} bytes.`,
  );
}

/** A folder shows a value as a document would, so these are encoded as documents, under their positions. */
function fieldOf({ name, type }: Column, at: number): Field {
  const unmapped = { mapping: { type: 'text' }, reason: '', choices: [] };
  return {
    key: name,
    column: name,
    occurrence: 0,
    name: `k${at}`,
    type,
    include: true,
    bytes: 'text',
    ...unmapped,
  };
}

/** `columns` are the positions that a batch must hold for `sort`. `all` gathers the folders of a whole conversion. */
export function createPartitioner(
  by: Column[],
  file: { columns: Column[]; constants: Constant[] },
  all: Set<string>,
  limits: Limits,
) {
  const encoder = createEncoder({ ...file, fields: by.map(fieldOf), framing: { kind: 'ndjson' }, limits });
  const known = new Map<string, string>();

  function folderOf(line: string): string {
    let folder = known.get(line);
    if (folder === undefined) {
      // Numbers are put into quotes first, which keeps their digits.
      const values = JSON.parse(
        line.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|true|false/g, (token) =>
          token.startsWith('"') ? token : `"${token}"`,
        ),
      );
      known.set(line, (folder = by.map(({ name }, at) => folderName(name, values[`k${at}`])).join('/')));
      if (all.add(folder).size > limits.partitions) {
        const cause = `The rows fall into more than ${formatCount(limits.partitions)} partitions (limits.partitions).`;
        throw new Problem('too_large', `${cause} Choose columns with fewer values, or raise the limit.`);
      }
    }
    return folder;
  }

  function sort(batch: Batch): Partitioned {
    const sorted: Partitioned = { folders: new Map(), refused: [] };
    for (const { firstRow, bytes, ends, refused, notes } of encoder.encode(batch, 0)) {
      // A document has such bytes as base64, which in a folder's name would pass for text.
      const binary = notes.find(({ kind }) => kind === 'not_utf8');
      if (binary)
        throw new Problem(
          'bad_source',
          `A value of "${binary.field}" is not text, so it cannot name a folder.`,
        );
      const lines = bufferOf(bytes);
      ends.forEach((end, row) => {
        const start = ends[row - 1] ?? 0;
        if (end > start)
          addToGroup(sorted.folders, folderOf(lines.toString('utf8', start, end)), firstRow + row);
      });
      for (const row of refused) sorted.refused.push({ ...row, offset: firstRow + row.offset });
    }
    return sorted;
  }

  return { columns: encoder.columns, sort };
}
