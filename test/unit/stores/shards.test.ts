import { fileIdentity } from '../../../server/engine/documents/ids';
import { compileFilter } from '../../../server/engine/stores/names';
import { folderWith, outline, scanned } from './folders';

const TRAIN = ['train-00000-of-00002.parquet', 'train-00001-of-00002.parquet'];
const TEST = 'test-00000-of-00001-0123456789abcdef.parquet';
const within = (folder, ...names) => folderWith(...names.map((name) => `${folder}/${name}`));

test('the shards of each split are one data set', async () => {
  const root = within('imdb/data', ...TRAIN, TEST, 'other.parquet');
  expect(await outline(root)).toEqual({
    'imdb/data/other.parquet': [''],
    'imdb/data/test-*.parquet': [TEST],
    'imdb/data/train-*.parquet': TRAIN,
  });
  const [, test, train] = await scanned(root);
  expect([test.name, train.name, train.notices]).toEqual(['imdb-test', 'imdb-train', undefined]);
  expect([...TRAIN, TEST].map(compileFilter(train.whole.filter))).toEqual([true, true, false]);
});

test('a shard has the ids of a lone file, picked or not', async () => {
  const root = within('imdb', ...TRAIN);
  const [[whole], [picked]] = [await scanned(root), await scanned(root, `imdb/${TRAIN[0]}`)];
  expect(picked).toMatchObject({ name: whole.name, parts: [whole.parts[0]] });
  expect(fileIdentity('00', whole.parts[0])).toBe(fileIdentity('00', { relativePath: '', constants: [] }));
});

test('a shard that a filter leaves out is missed, and has not gone', async () => {
  const [{ notices, whole }] = await scanned(within('imdb', ...TRAIN), '', { filter: '.*00000-of.*' });
  expect(notices).toEqual(['Only 1 of its 2 shards are taken.']);
  expect(TRAIN.map(compileFilter(whole.filter))).toEqual([true, false]);
});

test('shards of two exports are refused', async () => {
  const [{ problem }] = await scanned(within('imdb', ...TRAIN, 'train-00000-of-00001.parquet'));
  expect(problem).toContain('several exports');
});

test('in a marked data set, shards are parts like any other', async () => {
  const [{ name, parts }] = await scanned(within('imdb', ...TRAIN, '_SUCCESS'));
  expect([name, parts.map(({ idPath }) => idPath)]).toEqual(['imdb', [undefined, undefined]]);
});
