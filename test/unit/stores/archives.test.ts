import { createHash, randomBytes } from 'crypto';
import { readFileSync } from 'fs';
import { join } from 'path';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { openStore } from '../../../server/engine/stores';
import { declaring, zipOf } from '../../support/xlsx';
import { documentsOf, FIXTURES, folderWith, identityOf, outline, scanned, scanOf, valuesOf } from './folders';

const PARQUET = readFileSync(join(FIXTURES, 'cases/integers.parquet'));
const MIXED = zipOf({
  'a.csv': 'n\n1\n',
  'é/b.parquet': PARQUET,
  'notes.txt': 'x',
  'in.zip': 'x',
  '__MACOSX/._a.csv': 'x',
});

test('an archive that is named gives every format, and names the rest', async () => {
  const { entries, passedOver } = await scanOf(folderWith({ 'x.ZIP': MIXED }), 'x.ZIP', { recursive: false });
  expect(entries.map(({ path, name }) => [path, name])).toEqual([
    ['x.ZIP/a.csv', 'a.csv'],
    ['x.ZIP/é/b.parquet', 'b.parquet'],
  ]);
  expect(passedOver).toEqual({ count: 2, paths: ['x.ZIP/in.zip', 'x.ZIP/notes.txt'], readable: 0 });
  expect(await documentsOf(entries[0])).toEqual([{ n: 1 }]);
  const hash = createHash('sha256').update(PARQUET).digest('hex');
  expect(await identityOf(entries[1])).toBe(fileIdentity(hash, { relativePath: '', constants: [] }));
});

test.each([
  ['', {}, []],
  ['', { format: 'all' }, ['x.zip/a.csv', 'x.zip/é/b.parquet']],
  ['', { filter: '.*\\.zip', format: 'csv' }, ['x.zip/a.csv']],
  ['x.zip', { format: 'parquet' }, ['x.zip/é/b.parquet']],
  ['x.zip', { filter: 'n.*' }, ['x.zip/notes.txt']],
  ['x.zip/é', {}, ['x.zip/é/b.parquet']],
  ['x.zip/notes.txt', {}, ['x.zip/notes.txt']],
])('%j with %j gives %j', async (path, options, paths) => {
  expect(Object.keys(await outline(folderWith({ 'x.zip': MIXED }), path, options))).toEqual(paths);
});

test('an archive may be a data set, and a folder may be named like an archive', async () => {
  const root = folderWith(
    { 'sales.zip': zipOf({ _SUCCESS: '', 'k=1/part-0.parquet': PARQUET }) },
    'real.zip/a.parquet',
  );
  const [folder, archive] = await scanned(root, ['sales.zip', 'real.zip']);
  expect([archive.name, archive.parts.map(valuesOf)]).toEqual(['sales', [{ k: '"1"' }]]);
  expect(folder.path).toBe('real.zip/a.parquet');
});

test.each([0, 1])('a large member is read at any offset, at level %d', async (level) => {
  const content = Buffer.alloc(20_000_000, randomBytes(1001));
  const directory = folderWith({ 'x.zip': zipOf({ a: content }, { level }) });
  const file = await openStore({ kind: 'local', directory }).open('x.zip/a');
  const offsets = [0, 19_000_000, 5, 18_000_000, 9_000_000, 100, 19_700_000];
  const pieces = await Promise.all(offsets.map((offset) => file.read(offset, 300_000))).finally(() =>
    file.close(),
  );
  expect(
    pieces.map((piece, at) => content.subarray(offsets[at], offsets[at] + 300_000).equals(piece)),
  ).not.toContain(false);
});

const ONE = zipOf({ 'a.csv': 'n\n1\n' }, { level: 0 });
const changed = (zip, from, to) => Buffer.from(zip.toString('latin1').replaceAll(from, to), 'latin1');

test.each([
  ['incomplete or damaged', ONE.subarray(0, -5)],
  ['inflates to over 500 times', declaring(zipOf({ 'a.csv': 'n' }), 2 ** 31)],
  ['outside its own folder', zipOf({ '../a.csv': 'n' })],
  ['two members named a.csv', changed(zipOf({ 'a.csv': 'n', 'b.csv': 'n' }), 'b.csv', 'a.csv')],
  ['two members named a', zipOf({ a: 'n', 'a/b.csv': 'n' })],
])('an archive is refused: %s', async (cause, zip) => {
  for (const path of ['x.zip', 'x.zip/a.csv'])
    expect(await outline(folderWith({ 'x.zip': zip }), path)).toEqual({
      [path]: expect.stringContaining(cause),
    });
});

test.each([
  ['checksum does not match', changed(ONE, 'n\n1', 'n\n2')],
  ['size that it declares', declaring(zipOf({ 'a.csv': 'n\n1\n'.repeat(1000) }), 10)],
  ['encrypted', changed(zipOf({ 'a.csv': 'n' }), 'PK\x01\x02\x14\0\x14\0\0', 'PK\x01\x02\x14\0\x14\0\x01')],
])('a member is refused: %s', async (cause, zip) => {
  const [entry] = await scanned(folderWith({ 'x.zip': zip }), 'x.zip');
  await expect(documentsOf(entry)).rejects.toThrow(cause);
});
