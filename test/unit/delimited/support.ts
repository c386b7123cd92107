import { limits } from '../../../common/limits';
import { textOf } from '../../../common/problem';
import { typeName } from '../../../common/values';
import { createEncoder } from '../../../server/engine/documents/encoder';
import { delimited } from '../../../server/engine/formats/delimited';
import { identityFields, linesOf } from '../../support/encoding';

/** `bytesRead` counts what was asked of it. */
export function sourceOf(content) {
  const bytes = Buffer.from(content);
  return {
    size: bytes.length,
    bytesRead: 0,
    async read(offset, length) {
      this.bytesRead += length;
      return bytes.subarray(offset, offset + length);
    },
  };
}

export function open(content, options = {}, opening = {}) {
  const source = content.read ? content : sourceOf(content);
  return delimited.open(source, { name: 'rows.csv', options, limits: limits.parse({}), ...opening });
}

/** The documents as text, with every digit, and the rows that were refused. */
export async function documentsOf({ columns }, batches) {
  const encoder = createEncoder({
    fields: identityFields(columns),
    columns,
    constants: [],
    framing: { kind: 'ndjson' },
    limits: limits.parse({}),
  });
  let lines = [];
  const refused = [];
  for await (const batch of batches) {
    lines = lines.concat(linesOf(encoder.encode(batch, 0)));
    refused.push(...(batch.refused ?? []));
  }
  return { lines, refused, documents: lines.map((line) => JSON.parse(line)) };
}

export async function read(content, options = {}) {
  const table = await open(content, options);
  const types = table.columns.map(({ type }) => typeName(type));
  const notices = table.notices.map((notice) => textOf(notice)).join('\n');
  return { ...(await documentsOf(table, table.batches())), table, types, notices };
}

/** One column, `v`, beside another: its type, and the JSON text of each value. */
export async function readColumn(values, options = {}, delimiter = '\t') {
  const rows = values.map((value) => `x${delimiter}${value}\n`).join('');
  const { lines, types, ...rest } = await read(`k${delimiter}v\n${rows}`, { header: true, ...options });
  return { ...rest, type: types.at(-1), texts: lines.map((line) => /"v":(.*)}$/.exec(line)?.[1]) };
}

export const ambiguous = (option, message) => ({
  diagnostic: { remedies: expect.arrayContaining([expect.objectContaining({ option })]) },
  message: expect.stringMatching(message),
});
