/** What every store must do. A backend joins with one call of `conformsToStore`. */
import { randomBytes } from 'crypto';
import fs from 'fs';
import { join } from 'path';
import { flow } from '../../../common/flows';
import { limits } from '../../../common/limits';
import { root as rootSchema } from '../../../common/roots';
import { list, scan as scanJob } from '../../../server/engine/worker/thread/scan';
import { locate, look } from '../../../server/engine/worker/thread/watch';
import { openStore } from '../../../server/engine/stores';
import { addressOf, locationOf } from '../../../server/engine/stores/address';
import { changedWhileRead } from '../../../server/engine/stores/problems';
import { deleteFile, deliverFile, moveFile, writeProblem } from '../../../server/engine/stores/transfers';
import { filesUnder, type TestRoot } from '../../support/stores';
import { zipOf } from '../../support/xlsx';
import { FIXTURES, folderWith, problem, scanned } from './folders';

const scan = async (options) => (await scanJob(options)).entries;

export const addressFor = (config) => addressOf('tested', rootSchema.parse(config));

export const known = async (store, path) => ({
  store,
  path,
  stamp: (await openStore(store).stat(path)).stamp,
});

export const localFile = (content) => known(addressFor(folderWith({ file: Buffer.from(content) })), 'file');

/** More than one part of an upload, and than one stretch of a read. */
export const LARGE = randomBytes(9 * 1024 * 1024 + 1);

const ODD_NAMES = [
  'a b',
  'é😀',
  '100%',
  '%2e%2e',
  'a*,?#&+',
  '..a',
  'a..',
  '-rf',
  '__proto__',
  'k=v',
  'a+b',
  'a%20b',
  "(a;b)'<",
  '007',
];

export function conformsToStore(name: string, newRoot: () => Promise<TestRoot>, open = openStore) {
  describe(`${name} as a store`, () => {
    let root: TestRoot, put: TestRoot['put'], address, store;
    beforeEach(async () => {
      root = await newRoot();
      [put, address] = [root.put, addressFor(root.config)];
      store = open(address);
      await put('top', '0123456789');
      await put('sub/inner', '');
    });

    async function withFile(path, use) {
      const file = await store.open(path);
      await use(file).finally(() => file.close());
    }
    const text = async (file, ...range) => Buffer.from(await file.read(...range)).toString();
    const at = (path) => ({ store: address, path });
    const START = { 'sub/inner': '', top: '0123456789' };
    const contents = async () =>
      Object.fromEntries(
        await Promise.all((await root.files()).map(async (path) => [path, `${await root.read(path)}`])),
      );
    const everyWay = (path) => [() => store.stat(path), () => store.open(path), () => store.list(path)];

    test('lists one level', async () => {
      expect(new Set(await store.list(''))).toEqual(
        new Set([
          { name: 'top', folder: false },
          { name: 'sub', folder: true },
        ]),
      );
      expect(await store.list('sub')).toEqual([{ name: 'inner', folder: false }]);
    });

    test('tells the facts of files and folders', async () => {
      const top = await store.stat('top');
      expect(top).toMatchObject({ bytes: 10, folder: false, realPath: 'top' });
      expect(Math.abs(top.modifiedAt - Date.now())).toBeLessThan(3_600_000);
      expect(top.location).not.toBe((await store.stat('sub/inner')).location);
      expect(await store.stat('')).toMatchObject({ folder: true, realPath: '' });
    });

    test('reads ranges at once, into buffers that stay as they are', () =>
      withFile('top', async (file) => {
        expect(file).toMatchObject({ size: 10, stamp: (await store.stat('top')).stamp });
        const ranges = await Promise.all([file.read(7, 3), file.read(0, 4), file.read(10, 0)]);
        expect(ranges.map((bytes) => Buffer.from(bytes).toString())).toEqual(['789', '0123', '']);
      }));

    test.each([
      [8, 3],
      [-1, 2],
      [0, -1],
      [0.5, 1],
      [0, NaN],
      [0, 2 ** 50],
    ])('refuses to read at %d for %d', (offset, length) =>
      withFile('top', (file) =>
        expect(file.read(offset, length)).rejects.toMatchObject(problem('bad_source')),
      ),
    );

    test.each(['short', 'longer than before'])('notices a change to "%s"', (content) =>
      withFile('top', async (file) => {
        await put('top', content);
        await expect(file.read(0, 10)).rejects.toMatchObject(
          problem('bad_source', 'changed while it was read'),
        );
        expect((await store.stat('top')).stamp).not.toBe(file.stamp);
      }),
    );

    test('can be closed twice, and reads nothing after', async () => {
      const file = await store.open('top');
      await file.close();
      await withFile('top', async (other) => {
        await file.close();
        await expect(file.read(0, 1)).rejects.toMatchObject(problem('bad_source', 'closed'));
        expect(await text(other, 0, 1)).toBe('0');
      });
    });

    test.each(ODD_NAMES)('takes the name %s as text', async (odd) => {
      await put(`odd/${odd}`, 'x');
      expect(await store.list('odd')).toEqual([{ name: odd, folder: false }]);
      await withFile(`odd/${odd}`, async (file) => expect(await text(file, 0, 1)).toBe('x'));
      expect(await moveFile(await known(address, `odd/${odd}`), at(odd), odd, 't')).toBe(true);
      expect(await store.list(odd)).toEqual([{ name: odd, folder: false }]);
      expect(await deliverFile(await localFile('y'), at('new'), odd, 't')).toBe('written');
      expect(await contents()).toEqual({ ...START, [`${odd}/${odd}`]: 'x', [`new/${odd}`]: 'y' });
    });

    test.each(['missing', 'sub/missing/deeper', 'top/under'])('says that %s does not exist', async (path) => {
      for (const call of everyWay(path)) {
        await expect(call()).rejects.toMatchObject(problem('not_found', 'does not exist'));
        await expect(call()).rejects.not.toMatchObject({ message: expect.stringContaining(root.path) });
      }
    });

    test('does not take a file for a folder, or the reverse', async () => {
      await expect(store.open('sub')).rejects.toMatchObject(problem('bad_source', 'a folder'));
      await expect(store.list('top')).rejects.toMatchObject(problem('invalid', 'not a folder'));
    });

    test.each(['..', '../beside', 'sub/../../beside', '../missing', '/top', 'top\0'])(
      'refuses %j',
      async (path) => {
        await put('../beside', 'secret');
        for (const call of everyWay(path)) await expect(call()).rejects.toMatchObject(problem('forbidden'));
        const file = await localFile('x');
        await expect(deliverFile(file, at(''), path, 't')).rejects.toMatchObject(problem('forbidden'));
        await expect(deliverFile(file, at(path), 'x', 't')).rejects.toMatchObject(problem('forbidden'));
        await expect(deleteFile({ ...at(path), stamp: '' }, 't')).rejects.toMatchObject(problem('forbidden'));
      },
    );

    test.each(['', 'text'])('delivers %j once, into folders that it makes', async (content) => {
      const file = await localFile(content);
      expect(await writeProblem(at('out/deep'))).toBeUndefined();
      expect(await deliverFile(file, at('out/deep'), 'k=1/a', 't')).toBe('written');
      expect(await deliverFile(file, at('out/deep'), 'k=1/a', 't')).toBe('already_there');
      expect(await contents()).toEqual({ ...START, 'out/deep/k=1/a': content });
    });

    test('keeps other content of the same name and size, unless told to replace it', async () => {
      const file = await localFile('9876543210');
      await expect(deliverFile(file, at(''), 'top', 't')).rejects.toMatchObject(
        problem('conflict', 'is taken'),
      );
      expect(await deliverFile(file, at(''), 'top', 't', 'skip')).toBe('skipped');
      await expect(deliverFile(file, at(''), 'sub', 't', 'replace')).rejects.toThrow('a folder');
      expect(await contents()).toEqual(START);
      expect(await deliverFile(file, at(''), 'top', 't', 'replace')).toBe('written');
      expect(await contents()).toEqual({ ...START, top: '9876543210' });
    });

    test.each([10, LARGE.length])(
      'gives way to a file that takes the name while %d bytes are written',
      async (size) => {
        const read = async (offset, length) => {
          if (offset === 0) await put('a', 'quicker');
          return LARGE.subarray(offset, offset + length);
        };
        expect(await store.put('a', { size, read }, { token: 't', replace: false })).toBe(false);
        expect(await contents()).toEqual({ ...START, a: 'quicker' });
      },
    );

    test('shows nothing of a write that is under way, and leaves nothing of one that fails', async () => {
      const read = async (offset, length) => {
        if (offset + length < LARGE.length) return LARGE.subarray(offset, offset + length);
        expect(`${await root.read('top')}`).toBe(START.top);
        throw changedWhileRead();
      };
      const writing = store.put('top', { size: LARGE.length, read }, { token: 't', replace: true });
      await expect(writing).rejects.toThrow('changed while it was read');
      expect(await contents()).toEqual(START);
    });

    test('carries a large file there and back, and clears away the draft of an earlier attempt', async () => {
      // Azure has no drafts: it discards by itself what was never committed.
      if (root.config.type !== 'azure') await put('out/.t.parquet-ingest', 'earlier');
      await deliverFile(await localFile(LARGE), at('out'), 'large', 't');
      const back = folderWith();
      expect(
        await moveFile(await known(address, 'out/large'), { store: addressFor(back), path: '' }, 'b', 't'),
      ).toBe(true);
      expect(fs.readFileSync(join(back, 'b')).equals(LARGE)).toBe(true);
      expect(await contents()).toEqual(START);
    });

    test('deletes, moves and delivers a file only while it is what was read', async () => {
      const file = await known(address, 'top');
      await put('top', 'changed');
      expect([await deleteFile(file, 't'), await moveFile(file, at('done'), 'top', 't')]).toEqual([
        false,
        false,
      ]);
      await expect(deliverFile(file, at('done'), 'top', 't')).rejects.toThrow('changed while it was read');
      expect(await contents()).toEqual({ ...START, top: 'changed' });
      expect(await deleteFile(await known(address, 'top'), 't')).toBe(true);
      expect(await root.files()).toEqual(['sub/inner']);
    });

    test('moves a file beside other content of its name, and never onto itself', async () => {
      const file = await known(address, 'top');
      await expect(moveFile(file, at(''), 'top', 't')).rejects.toThrow('onto itself');
      await put('done/top', 'older');
      expect(await moveFile(file, at('done'), 'top', 't')).toBe(true);
      expect(await contents()).toEqual({ 'sub/inner': '', 'done/top': 'older', 'done/top.t': START.top });
    });

    test('tells a file from its equal in another folder, and leaves no mark', async () => {
      await put('done/top', START.top);
      expect(await deliverFile(await known(address, 'top'), at('done'), 'top', 't')).toBe('already_there');
      expect(await contents()).toEqual({ ...START, 'done/top': START.top });
    });

    const options = { label: '', recursive: true, limits: limits.parse({}) };
    const rowsOf = (entries) =>
      entries.map(({ name, problem, parts }) => [
        name,
        problem,
        parts.map((part) => [part.relativePath, part.constants]),
      ]);

    test('has data sets and Delta tables, whose parts can be opened at their stamps', async () => {
      const table = join(FIXTURES, 'delta/checkpointed');
      for (const path of filesUnder(table))
        await put(`checkpointed/${path}`, fs.readFileSync(join(table, path)));
      await put('sales/day=1/part-0.parquet', 'PAR1');
      const [delta, sales] = await scan({ ...at(''), ...options });
      expect(rowsOf([delta])).toEqual(rowsOf(await scanned(join(FIXTURES, 'delta'), 'checkpointed')));
      expect(sales).toMatchObject({ name: 'sales', location: locationOf(address, 'sales') });
      const [piece] = await scan({ ...at('sales/day=1'), ...options });
      expect(piece.whole).toMatchObject({ location: sales.location, within: 'day=1' });
      for (const { path, stamp } of [...delta.parts, ...sales.parts])
        await withFile(path, async (file) => expect(file.stamp).toBe(stamp));
      expect((await list({ ...at(''), offset: 0, limit: 10 })).entries).toMatchObject([
        { name: 'checkpointed', kind: 'data_set' },
        { name: 'sales', kind: 'data_set' },
        { name: 'sub', kind: 'folder' },
      ]);
    });

    test('reads the members of an archive', async () => {
      await put('x.zip', zipOf({ 'in/a.csv': 'n\n1\n' }));
      const [{ parts }] = await scan({ ...at('x.zip'), ...options });
      const file = await openStore(address).open(parts[0].path);
      const content = await text(file, 2, 2).finally(() => file.close());
      expect([file.stamp, content]).toEqual([parts[0].stamp, '1\n']);
    });

    test("knows a Delta table's files by the absolute paths of its writer", async () => {
      const { type, bucket, container, account } = root.config;
      const server =
        {
          s3: `s3a://${bucket}/`,
          azure: `abfss://${container}@${account}.dfs.core.windows.net/`,
          webhdfs: 'hdfs://cluster:8020',
        }[type] ?? 'file://';
      const actions = [
        { protocol: { minReaderVersion: 1 } },
        { metaData: { schemaString: '{"fields":[]}' } },
        { add: { path: `${server}${root.path}/t/live` } },
        { add: { path: 'removed' } },
        { remove: { path: `${server}${root.path}/t/removed` } },
      ];
      await put(
        `t/_delta_log/${'0'.repeat(20)}.json`,
        actions.map((each) => JSON.stringify(each)).join('\n'),
      );
      for (const name of ['live', 'removed']) await put(`t/${name}`, 'PAR1');
      expect(rowsOf(await scan({ ...at('t'), ...options }))).toEqual([['t', undefined, [['live', []]]]]);
    });

    test.each([
      ['_delta_log/00000000000000000000.json', "Set the root to the table's folder"],
      ['.hoodie/hoodie.properties', 'Hudi tables are not supported'],
      ['metadata/v1.metadata.json', 'Iceberg tables are not supported'],
    ])('loads nothing from a root inside a table that has %s', async (marker, refusal) => {
      await put(`../${marker}`, '{}');
      await put('removed.parquet', 'PAR1');
      for (const path of ['', 'removed.parquet'])
        expect(await scan({ ...at(path), ...options })).toMatchObject([
          { problem: expect.stringContaining(refusal), parts: [] },
        ]);
    });

    test('can be watched, also once its folder is empty', async () => {
      const given = { type: 'folder', directory: 'in', recursive: true, fileFilter: '.*' };
      const { source } = flow.parse({ name: 'f', source: given, destinations: [{ type: 'index' }] });
      const seen = async (...outputs) => (await look(at('in'), source as any, outputs.map(at), 10)).files;
      await put('in/a', 'a');
      await put('in/done/b', 'b');
      await put('in/c._COPYING_', '');
      expect(await seen('in/done')).toMatchObject([
        { path: 'a', bytes: 1, stamp: (await store.stat('in/a')).stamp },
      ]);
      for (const path of ['in/a', 'in/done/b']) await deleteFile(await known(address, path), 't');
      expect([await seen(), await locate(at('in'))]).toEqual([[], locationOf(address, 'in')]);
    });
  });
}
