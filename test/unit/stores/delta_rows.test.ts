import { createHash } from 'crypto';
import fs from 'fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { join } from 'path';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { withoutDeleted } from '../../../server/engine/sources/delta/live_rows';
import { readVector } from '../../../server/engine/sources/delta/deletion_vectors';
import { add, commit, inlineVector, protocol, schema, storedVector, struct } from '../../support/delta';
import { open, rowsOf, typesOf } from '../../support/reading';
import { documentsOf, FIXTURES, folderWith, identityOf, scanned, valuesOf, withTable } from './folders';

const leaf = (name, type, more = {}) => ({ name, type, repetition_type: 'OPTIONAL', ...more });
const group = (name, num_children, more = {}) => ({
  name,
  num_children,
  repetition_type: 'OPTIONAL',
  ...more,
});

function parquet(elements, columns) {
  const columnData = Object.entries<unknown[]>(columns).map(([name, data]) => ({ name, data }));
  const root = { name: 'root', num_children: columnData.length };
  return Buffer.from(parquetWriteBuffer({ schema: [root, ...elements], columnData }));
}

const NUMBERS = parquet([leaf('n', 'INT32')], { n: [0, 1, 2, 3, 4] });

async function entryOf(file, metaData, more = {}, ...others) {
  const log = commit(0, protocol('deletionVectors', 'columnMapping'), metaData, add('a', more));
  return (await scanned(folderWith({ 't/a': file }, log, ...others)))[0];
}

describe("the table's schema", () => {
  const local = { logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: false, unit: 'MICROS' } };
  const zoned = { logical_type: { ...local.logical_type, isAdjustedToUTC: true } };

  test('says which timestamps have a zone, at any depth', async () => {
    const file = parquet(
      [leaf('at', 'INT64', local), leaf('wall', 'INT64', zoned), group('s', 1), leaf('at', 'INT64', local)],
      { at: [0n], wall: [0n], s: [{ at: 0n }] },
    );
    const columns = { at: 'timestamp', wall: 'timestamp_ntz', s: struct({ at: 'timestamp' }) };
    const wall = '1970-01-01T00:00:00.000000';
    expect(await documentsOf(await entryOf(file, schema(columns)))).toEqual([
      { at: `${wall}Z`, wall, s: { at: `${wall}Z` } },
    ]);
  });

  test('leaves out internal columns, spells the names, and changes no id', async () => {
    const names = ['ID', '_change_type', '_row-id-col-1f'];
    const file = parquet(
      names.map((name) => leaf(name, 'INT32')),
      Object.fromEntries(names.map((name) => [name, [1]])),
    );
    const entry = await entryOf(file, schema({ id: 'integer', added_later: 'string' }));
    expect(await documentsOf(entry)).toEqual([{ id: 1 }]);
    const hash = createHash('sha256').update(file).digest('hex');
    expect(await identityOf(entry)).toBe(fileIdentity(hash, { relativePath: 'a', constants: [] }));
  });

  test('may come only with a later commit', async () => {
    const log = [commit(0, protocol(), { metaData: {} }), commit(1, schema({ n: 'integer' }), add('a'))];
    expect(await documentsOf((await scanned(folderWith({ 't/a': NUMBERS }, ...log)))[0])).toHaveLength(5);
  });

  test('gives an empty table its columns', async () => {
    const log = commit(0, protocol(), schema({ n: 'long', k: 'date' }, { partitionColumns: ['k'] }));
    const [entry] = await scanned(folderWith(log));
    expect([entry.problem, valuesOf(entry.parts[0])]).toEqual([undefined, { k: undefined }]);
    expect(await withTable(entry, entry.parts[0], ({ rows, columns }) => [rows, typesOf(columns)])).toEqual([
      0,
      { n: 'int64' },
    ]);
  });
});

describe('column mapping', () => {
  const file = parquet(
    [
      leaf('c1', 'INT32', { field_id: 1 }),
      group('c2', 2, { field_id: 2 }),
      leaf('c3', 'INT32', { field_id: 3 }),
      leaf('c4', 'INT32', { field_id: 4 }),
      leaf('c5', 'INT32', { field_id: 5 }),
    ],
    { c1: [1], c2: [{ c3: 3, c4: 4 }], c5: [5] },
  );

  test.each([
    ['name', 'c'],
    ['id', 'other'],
  ])('by %s renames, drops, and finds partition values', async (mode, prefix) => {
    const columns = {
      'Patient id': ['integer', `${prefix}1`, 1],
      visit: [struct({ ward: ['integer', `${prefix}4`, 4] }), `${prefix}2`, 2],
      // Dropped and added again, so it is not the file's column of this name.
      c5: ['integer', 'c6', 6],
      site: ['string', 'c7', 7],
    };
    const metaData = schema(columns, { mode, partitionColumns: ['site'] });
    const entry = await entryOf(file, metaData, { partitionValues: { c7: 'north' } });
    expect(await documentsOf(entry)).toEqual([{ 'Patient id': 1, visit: { ward: 4 } }]);
    expect(valuesOf(entry.parts[0])).toEqual({ site: '"north"' });
  });

  test('by id refuses a file with no ids', async () => {
    const entry = await entryOf(NUMBERS, schema({ n: ['integer', 'n', 1] }, { mode: 'id' }));
    await expect(documentsOf(entry)).rejects.toThrow('no field ids');
  });

  test('changes a part only when one of its own columns is renamed or dropped', async () => {
    const n = ['integer', 'n', 1];
    const mapped = (columns) => schema(columns, { mode: 'name' });
    const versions = [schema({ n }), mapped({ n }), mapped({ n, m: ['long', 'm', 2] }), mapped({ k: n })];
    const ids = [];
    for (const version of versions) ids.push(await identityOf(await entryOf(NUMBERS, version)));
    expect(ids.map((id) => id === ids[0])).toEqual([true, true, true, false]);
  });
});

describe('deletion vectors', () => {
  const N = schema({ n: 'integer' });
  const stored = storedVector([0, 3]);

  test('leave rows out, whether they are in the log or in a file', async () => {
    const inFile = await entryOf(NUMBERS, N, stored.vector, { [stored.path]: stored.content });
    const inLog = await entryOf(NUMBERS, N, inlineVector([0, 3]));
    for (const entry of [inFile, inLog])
      expect(await documentsOf(entry)).toEqual([{ n: 1 }, { n: 2 }, { n: 4 }]);
    expect(await identityOf(inFile)).toBe(await identityOf(inLog));
  });

  test('change the stamp and the ids of a file that stays the same', async () => {
    const root = folderWith({ 't/a': NUMBERS, 't/_delta_log/.keep': 'x' });
    const seen = new Set();
    for (const vector of [{}, inlineVector([1]), inlineVector([2])]) {
      for (const [path, text] of Object.entries(commit(0, protocol(), N, add('a', vector))))
        fs.writeFileSync(join(root, path), text);
      const [entry] = await scanned(root);
      seen.add(entry.parts[0].stamp).add(await identityOf(entry));
    }
    expect(seen.size).toBe(6);
  });

  test('that are missing or damaged stop the table', async () => {
    const flipped = Buffer.from(stored.content);
    flipped[flipped.length - 5] ^= 1;
    expect((await entryOf(NUMBERS, N, stored.vector)).problem).toContain('.bin cannot be read');
    expect((await entryOf(NUMBERS, N, stored.vector, { [stored.path]: flipped })).problem).toContain(
      'checksum',
    );
    const outside = inlineVector([1], { storageType: 'p', pathOrInlineDv: 'file:///elsewhere/x.bin' });
    expect((await entryOf(NUMBERS, N, outside)).problem).toContain("outside the table's folder");
    for (const [vector, cause] of [
      [inlineVector([5]), 'a row that the file does not have'],
      [inlineVector([1], { cardinality: 2 }), 'the log says 2'],
      [inlineVector([1, 3], { sizeInBytes: 22 }), 'not a bitmap'],
    ])
      await expect(documentsOf(await entryOf(NUMBERS, N, vector))).rejects.toThrow(cause as string);
  });

  test.each([
    'parquet/rows_v1_snappy',
    'parquet/rows_duckdb_v2',
    'cases/nested',
    'cases/decimals',
    'cases/int96',
    'cases/floats',
  ])('keep every other value of %s, in any range', async (name) => {
    const table = await open(fs.readFileSync(join(FIXTURES, `${name}.parquet`)), 'a.parquet');
    const { lines } = await rowsOf(table);
    const isDeleted = (row) => row % 3 === 0 || (row > 20 && row < 90);
    const { pathOrInlineDv, sizeInBytes, cardinality } = inlineVector(
      lines.map((_, row) => row).filter(isDeleted),
    ).deletionVector;
    const pointer = { inline: pathOrInlineDv, bytes: sizeInBytes, rows: cardinality };
    const live = withoutDeleted(table, await readVector(undefined, '', pointer));
    const expected = lines.filter((_, row) => !isDeleted(row));
    expect([live.rows, (await rowsOf(live)).lines]).toEqual([expected.length, expected]);
    const [from, to] = [expected.length >> 2, (expected.length >> 1) + 1];
    expect((await rowsOf(live, live.batches({ from, to }))).lines).toEqual(expected.slice(from, to));
    expect(expected).toEqual(expect.arrayContaining((await rowsOf(live, live.sample(10))).lines));
  });
});
