import { passedOverNotice } from '../../../server/engine/sources/passed_over';
import { folderWith, outline, scanOf } from './folders';

const MIXED = [
  'README.md',
  'a.parquet',
  'b.csv',
  'c.json.zst',
  'sub/d.xlsx',
  '_e.csv',
  '.DS_Store',
  '~$d.xlsx',
];
const noticeOf = async (root, path = '', options: any = {}) =>
  passedOverNotice((await scanOf(root, path, options)).passedOver, Boolean(options.filter));

test('what a folder does not give is named, with the way to take it', async () => {
  const root = folderWith(...MIXED);
  expect(await noticeOf(root)).toMatchObject({
    message: '5 files were passed over: b.csv, c.json.zst, sub/d.xlsx, README.md, _e.csv.',
    remedies: [{ option: 'format', value: 'all' }],
  });
  expect(Object.keys(await outline(root, '', { format: 'all' }))).toEqual(MIXED.slice(1, 5));
  expect(await noticeOf(root, '', { format: 'all' })).toMatchObject({
    message: '2 files were passed over: README.md, _e.csv.',
    remedies: [{ option: 'filter' }],
  });
});

test('a file that is picked beside its folder was not passed over', async () => {
  expect(await noticeOf(folderWith('a.parquet', 'b.csv'), ['', 'b.csv'] as any)).toBeUndefined();
});

test('of many, ten are named', async () => {
  const root = folderWith(...Array.from({ length: 25 }, (_, n) => `${n}.txt`), 'z.csv');
  expect((await noticeOf(root)).message).toMatch(
    /^26 files were passed over: z.csv, 0.txt, .* and 16 more.$/,
  );
});

test('with every format, a data set of Parquet still gives only its parts', async () => {
  const root = folderWith('p/_SUCCESS', 'p/000000_0', 'p/schema.json', 'c/_SUCCESS', 'c/part-0.csv');
  expect(await outline(root, '', { format: 'all' })).toEqual({ c: ['part-0.csv'], p: ['000000_0'] });
  expect((await noticeOf(root, '', { format: 'all' })).message).toBe(
    '1 file was passed over: p/schema.json.',
  );
});
