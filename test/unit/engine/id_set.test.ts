import { addIds, closeIdSets, hasIds, IdSet, openIdSet } from '../../../server/engine/worker/thread/id_set';

test.each([
  ['in memory', undefined],
  ['on disk', 0],
])('a full set %s knows the first owner of each id, and no other id', (_, memoryBytes) => {
  const rows = [...Array(3000).keys()];
  const set = new IdSet(rows.length, memoryBytes);
  expect(rows.map((row) => set.ownerOf(`é${row}`, row))).toEqual(rows);
  expect(rows.map((row) => set.ownerOf(`é${row}`, row + 1))).toEqual(rows);
  expect(rows.filter((row) => set.ownerOf(`e${row}`) !== undefined)).toEqual([]);
  set.slots.close();
});

test('an id repeats in another row or file, but not when its own row is read again', () => {
  const [one, other] = ['dC7Ap-y07KXP-W', 'U2gNYp7yVc-PtT'];
  openIdSet('index', 10);
  expect(addIds('index', ['a', 'b', 'a'], one, [0, 1, 2])).toEqual([false, false, true]);
  expect(addIds('index', ['a', 'b', 'a'], one, [0, 1, 2])).toEqual([false, false, true]);
  expect(addIds('index', ['a', 'c'], other, [0, 1])).toEqual([true, false]);
  expect(hasIds('index', ['c', 'd'])).toEqual([true, false]);
  closeIdSets();
  expect(() => hasIds('index', ['a'])).toThrow('lost');
});
