import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { denseConverter } from '../../../server/engine/columns/dense';
import { childrenOf } from '../../../server/engine/columns/dense/column';
import { createWriter } from '../../../server/engine/formats/writers';
import { batchOf } from '../../support/encoding';
import { python } from '../../support/python';
import { arrowOf } from '../../support/random_tables';

export const int = (bits, signed = true) => ({ kind: 'integer', bits, signed });
export const float = (bits) => ({ kind: 'float', bits });
export const decimal = (precision, scale) => ({ kind: 'decimal', precision, scale });
export const instant = (unit) => ({ kind: 'timestamp', unit, utc: true });
export const list = (element) => ({ kind: 'list', element });
export const map = (key, value) => ({ kind: 'map', key, value });
export const struct = (types) => ({
  kind: 'struct',
  fields: Object.entries(types).map(([name, type]) => ({ name, type })),
});
export const STRING = { kind: 'string' };
export const text = (value) => Buffer.from(value);

/** Like `randomTable`'s, from pairs of a type and its values. */
export function tableOf(pairs, { batchRows = Infinity, int96 = false } = {}) {
  const columns = pairs.map(([type], at) => ({ name: `c${at}`, type }));
  const values = pairs.map(([, column]) => column);
  const batches = [];
  for (let from = 0; from < values[0].length; from += batchRows) {
    batches.push(
      batchOf(pairs.map(([type, all]) => arrowOf(type, all.slice(from, from + batchRows), { int96 }))),
    );
  }
  return { columns, values, batches };
}

export async function write(format, { columns, batches }, options = {}) {
  const writer = await createWriter(format, columns, options);
  const toDense = denseConverter(columns);
  const parts = [];
  for await (const batch of batches) parts.push(...writer.write(toDense(batch)));
  return Buffer.concat([...parts, ...writer.end()]);
}

/** Takes bytes by file name, and gives what read_back.py prints for each. */
export async function readByPyarrow(files) {
  const folder = mkdtempSync(join(tmpdir(), 'writers-'));
  try {
    for (const [name, bytes] of Object.entries<Buffer>(files)) writeFileSync(join(folder, name), bytes);
    return JSON.parse(await python(join(__dirname, 'read_back.py'), folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A table's values as read_back.py spells them. `stored` gives what the format makes of a leaf. */
export function spelled({ columns, values }, stored) {
  function spell(type, value) {
    if (value === null) return null;
    if (type.kind === 'struct') return type.fields.map((field, at) => spell(field.type, value[at]));
    if (type.kind === 'list') return value.map((item) => spell(type.element, item));
    if (type.kind === 'map')
      return value.map((pair) => spell({ kind: 'struct', fields: childrenOf(type) }, pair));
    const leaf = stored(type, value);
    if (typeof leaf === 'bigint') return String(leaf);
    if (typeof leaf !== 'number') return Buffer.isBuffer(leaf) ? leaf.toString('hex') : leaf;
    return Number.isNaN(leaf) ? 'NaN' : Buffer.from(Float64Array.of(leaf).buffer).reverse().toString('hex');
  }
  return columns.map(({ type }, at) => values[at].map((value) => spell(type, value)));
}

/** Quick where they agree, and short where they do not. */
export function expectSameValues(found, expected) {
  expect(found.map(({ length }) => length)).toEqual(expected.map(({ length }) => length));
  expected.forEach((values, column) => {
    if (JSON.stringify(values) === JSON.stringify(found[column])) return;
    values.forEach((value, row) =>
      expect({ column, row, value: found[column][row] }).toEqual({ column, row, value }),
    );
  });
}
