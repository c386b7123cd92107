import { denseConverter } from '../../../server/engine/columns/dense';
import { Shuffle } from '../../../server/engine/outputs/shuffle';
import { randomTable, valuesOf } from '../../support/random_tables';

test.each([1, 2, 3])('random table %i is sorted into folders with every value, in order', async (seed) => {
  const { columns, values, batches } = randomTable(seed, { int96: seed === 3 });
  const folderOf = (row) => `f${(row * row) % 7}`;
  const shuffle = new Shuffle(columns);
  let row = 0;
  for (const batch of batches) {
    const folders = new Map();
    for (let offset = 0; offset < batch.numRows; offset++, row++)
      folders.set(folderOf(row), [...(folders.get(folderOf(row)) ?? []), offset]);
    await shuffle.add(batch, denseConverter(columns), folders);
  }
  expect(shuffle.folders).toEqual(['f0', 'f1', 'f2', 'f4']);
  for (const folder of shuffle.folders) {
    const found = columns.map(() => []);
    for await (const rows of shuffle.rowsOf(folder))
      rows.columns.forEach((dense, at) => found[at].push(...valuesOf(dense, columns[at].type)));
    expect(found).toEqual(values.map((column) => column.filter((_, n) => folderOf(n) === folder)));
  }
});
