import fs from 'fs';
import { join } from 'path';
import { limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { list } from '../../../server/engine/worker/thread/scan';
import { LocalStore } from '../../../server/engine/stores/local/store';
import { needs } from '../../support/needs';
import { folderWith, link, outline, problem, scanned } from './folders';

afterEach(() => jest.restoreAllMocks());

const paths = async (...input: Parameters<typeof scanned>) => Object.keys(await outline(...input));

describe('scan', () => {
  let root;
  beforeAll(() => {
    root = folderWith(
      'b.parquet',
      'A.PARQUET',
      'c.csv',
      '.d.parquet',
      '_e.parquet',
      'sub/f.parquet',
      '.git/g.parquet',
    );
  });

  test('finds Parquet files in order, and skips hidden names', async () => {
    expect(await paths(root)).toEqual(['A.PARQUET', 'b.parquet', 'sub/f.parquet']);
    expect(await paths(root, '', { recursive: false })).toEqual(['A.PARQUET', 'b.parquet']);
  });

  test('describes a file', async () => {
    const { bytes, modifiedAt, stamp } = await new LocalStore(root).stat('sub/f.parquet');
    expect(await scanned(root, './sub//', { label: 'data' })).toEqual([
      {
        store: { kind: 'local', directory: root },
        path: 'data/sub/f.parquet',
        name: 'f.parquet',
        location: join(root, 'sub/f.parquet'),
        dataSet: false,
        parts: [{ path: 'sub/f.parquet', bytes, modifiedAt, stamp, relativePath: '', constants: [] }],
      },
    ]);
  });

  test('takes a named file whatever its name', async () => {
    expect(await paths(root, ['c.csv', '.d.parquet'], { filter: 'x' })).toEqual(['.d.parquet', 'c.csv']);
  });

  test('takes overlapping paths once', async () => {
    expect(await paths(root, ['sub/f.parquet', 'sub', 'sub/'])).toEqual(['sub/f.parquet']);
  });

  test('holds the filter against the whole name', async () => {
    expect(await paths(root, '', { filter: '[cf]\\..*' })).toEqual(['c.csv', 'sub/f.parquet']);
    expect(await paths(root, '', { filter: 'parquet' })).toEqual([]);
    expect(await paths(folderWith(`${'a'.repeat(200)}!`), '', { filter: '(a+)+' })).toEqual([]);
    await expect(scanned(root, '', { filter: '*.parquet' })).rejects.toMatchObject(
      problem('invalid', '.*\\.csv'),
    );
  });

  test.each(['..', 'in/../..', '/in', 'out', 'out/secret.parquet'])('refuses the path %s', async (path) => {
    const around = folderWith('root/in/a.parquet', 'other/secret.parquet', { 'root/out': link('../other') });
    await expect(scanned(join(around, 'root'), path)).rejects.toMatchObject(problem('forbidden', path));
  });

  test('reports what it cannot reach, and goes on', async () => {
    const around = folderWith('root/good.parquet', 'other/secret.parquet', {
      'root/out': link('../other'),
      'root/out.parquet': link('../other/secret.parquet'),
      'root/broken.parquet': link('nowhere'),
      'root/notes.txt': link('nowhere'),
    });
    expect(await outline(join(around, 'root'), ['', 'missing'])).toEqual({
      'broken.parquet': expect.stringContaining('does not exist'),
      'good.parquet': [''],
      missing: expect.stringContaining('does not exist'),
      out: expect.stringContaining('outside the root'),
      'out.parquet': expect.stringContaining('outside the root'),
    });
  });

  test('reports an unreadable folder, which fails the data set that it is in', async () => {
    const folder = folderWith(
      'a.parquet',
      'k=locked.d',
      'x/locked/b.parquet',
      'set/k=1/0_0',
      'set/k=locked/0_0',
    );
    const { list: original } = LocalStore.prototype;
    jest.spyOn(LocalStore.prototype, 'list').mockImplementation(function (path) {
      return path.endsWith('locked')
        ? Promise.reject(new Problem('bad_source', 'Denied.'))
        : original.call(this, path);
    });
    expect(await outline(folder)).toEqual({
      'a.parquet': [''],
      set: 'k=locked: Denied.',
      'x/locked': 'Denied.',
    });
    expect(await outline(folder, 'x', { recursive: false })).toEqual({});
    expect(await outline(folder, 'x/locked/b.parquet')).toEqual({ 'x/locked/b.parquet': [''] });
  });

  needs('linux').test('reports a name that is not UTF-8', async () => {
    const folder = folderWith();
    fs.writeFileSync(Buffer.from(`${folder}/caf\xe9.parquet`, 'latin1'), 'PAR1');
    expect(Object.values(await outline(folder))).toEqual([expect.stringContaining('not UTF-8')]);
  });

  test('takes a file once, under its own path, however links lead to it', async () => {
    const folder = folderWith('z/real.parquet', 'beside.parquet', {
      'a.parquet': link('z/real.parquet'),
      alias: link('z'),
      'z/up': link('..'),
      'z/next': link('../y'),
      'y/back': link('../z'),
    });
    expect(await paths(folder)).toEqual(['beside.parquet', 'z/real.parquet']);
    expect(await paths(folder, 'y')).toEqual(['y/back/real.parquet']);
    expect(await scanned(folder, 'a.parquet')).toMatchObject([{ location: join(folder, 'z/real.parquet') }]);
  });

  test('stops past the limit on files, parts included', async () => {
    const folder = folderWith('a.parquet', 'set.parquet/1.parquet', 'set.parquet/2.parquet');
    const upTo = (files) => scanned(folder, '', { limits: limits.parse({ files }) });
    expect(await upTo(3)).toHaveLength(2);
    await expect(upTo(2)).rejects.toMatchObject(problem('too_large', 'limits.files'));
  });
});

describe('list', () => {
  let store;
  beforeAll(() => {
    const files = [
      'b.parquet',
      'A.parquet',
      'C.parquet',
      'd.csv',
      '.e.parquet',
      'z/f.parquet',
      'set/k=1/000000_0',
    ];
    const around = folderWith('secret.parquet', ...files.map((file) => `root/${file}`), {
      'root/out.parquet': link('../secret.parquet'),
    });
    store = { kind: 'local', directory: join(around, 'root') };
  });
  const page = (options = {}) => list({ store, path: '', offset: 0, limit: 10, ...options });
  const names = async (options) => (await page(options)).entries.map(({ name }) => name);

  test('puts folders and data sets first, then goes by name', async () => {
    expect(await page()).toMatchObject({
      total: 5,
      entries: [
        { name: 'set', kind: 'data_set' },
        { name: 'z', kind: 'folder' },
        { name: 'A.parquet', kind: 'file', bytes: 4, modifiedAt: expect.stringMatching(/^\d{4}-.*Z$/) },
        { name: 'b.parquet' },
        { name: 'C.parquet' },
      ],
    });
  });

  test('filters and searches', async () => {
    expect(await names({ filter: '.*\\.csv' })).toEqual(['set', 'z', 'd.csv']);
    expect(await names({ search: 'c.P' })).toEqual(['C.parquet']);
    expect(await names({ search: '.*' })).toEqual([]);
  });

  test('looks only at the page', async () => {
    const stat = jest.spyOn(LocalStore.prototype, 'stat');
    expect(await page({ offset: 3, limit: 1 })).toMatchObject({ total: 5, entries: [{ name: 'b.parquet' }] });
    expect(stat.mock.calls.flat().filter((path) => path.endsWith('.parquet'))).toEqual(['b.parquet']);
  });

  test('shows parts that have no extension', async () => {
    expect((await page({ path: 'set/k=1/' })).entries).toMatchObject([{ path: 'set/k=1/000000_0' }]);
  });

  test('stays in the root', () => expect(page({ path: '..' })).rejects.toMatchObject(problem('forbidden')));
});
