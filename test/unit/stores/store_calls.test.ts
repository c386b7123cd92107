import { setImmediate as nextTurn } from 'timers/promises';
import { forEachFile } from '../../../server/engine/worker/store_calls';

/** The files that were at work together. */
async function groupsOf(paths: string[], bytes = 0) {
  const groups = [];
  let working = 0;
  await forEachFile(
    paths,
    (path) => ({ paths: [path], bytes }),
    async (path) => {
      if (working++ === 0) groups.push([]);
      groups.at(-1).push(path);
      await nextTurn();
      working--;
    },
  );
  return groups;
}

test('files that compete for a path keep their order', async () => {
  expect(await groupsOf(['a', 'ab', 'A', 'x/a', 'a/b', 'a/c', 'a'])).toEqual([
    ['a', 'ab'],
    ['A', 'x/a'],
    ['a/b', 'a/c'],
    ['a'],
  ]);
});

test.each([
  [0, [32, 8]],
  [3 * 1024 ** 2, [21, 19]],
  [1024 ** 3, Array(40).fill(1)],
])('the work at once is bounded, for files of %d bytes', async (bytes, sizes) => {
  const paths = Array.from({ length: 40 }, (_, n) => `${n}`);
  expect((await groupsOf(paths, bytes)).map(({ length }) => length)).toEqual(sizes);
});

test('after a failure, the work under way ends and no more starts', async () => {
  const ended = [];
  const work = async (path) => {
    if (path === 'a') throw new Error('refused');
    await nextTurn();
    ended.push(path);
  };
  await expect(forEachFile(['a', 'b', 'b'], (path) => ({ paths: [path] }), work)).rejects.toThrow('refused');
  expect(ended).toEqual(['b']);
});
