import { cli } from '../support/cli';
import { join } from 'path';
import { ask, load, newFolder, newName, put } from '../support/loading';

const fileOf = (name, content) => put(join(newFolder(), name), content);

async function found(index, query) {
  await ask('POST', `${index}/_refresh`);
  return (await ask('POST', `${index}/_count`, { query })).count;
}

const MARCH_15 = { range: { at: { gte: '2024-03-15T10', lte: '2024-03-15T11', format: "yyyy-MM-dd'T'HH" } } };

test.each([
  ['a.csv', 'id,at\n1,1710496801\n2,1710583201\n'],
  ['a.csv', 'id,at\n1,"Mar 15, 2024 @ 10:15:02.120"\n2,"Mar 4, 2024 @ 09:15:02.000"\n'],
  ['a.ndjson', '{"at":"2024-03-15 10:00:00"}\n{"at":"2024-03-16 11:00:00"}\n'],
])('dates chosen in %s are found by range: %j', async (name, content) => {
  const index = newName();
  expect((await load(index, fileOf(name, content), '--type', 'at=date')).code).toBe(0);
  expect(await found(index, MARCH_15)).toBe(1);
});

test('a later file is read as the fields that the index has', async () => {
  const index = newName();
  const first = fileOf('a.csv', 'at;price\n15.03.24 10h05;1.212,50 €\n');
  expect((await load(index, first, '--date-format', "dd.MM.yy HH'h'mm", '--type', 'price=double')).code).toBe(
    0,
  );
  expect((await load(index, fileOf('b.csv', 'at;price\n1710496801;1.300,00 €\n'))).code).toBe(0);
  expect(await found(index, { bool: { filter: [MARCH_15, { range: { price: { gt: 1200 } } }] } })).toBe(2);
});

test('a file whose short rows were rejected gets only those, once they are allowed', async () => {
  const [index, file] = [newName(), fileOf('a.csv', 'id,name,score\n1,Ada,5\n2,Ben\n3,Cy,7\n')];
  expect((await load(index, file)).file).toMatchObject({ created: 2, rejected: 1 });
  expect((await cli(['load', file, '--index', index])).stdout).toContain('--short-rows');
  expect((await load(index, file, '--short-rows')).code).toBe(0);
  expect(await found(index, { match_all: {} })).toBe(3);
});
