import { cli } from '../support/cli';
import { ask, exists, load, newName, report } from '../support/loading';
import { expectRows, killedAt, ndjson, sync, table } from '../support/syncing';

const swap = (alias, ...args) => sync(alias, ...args, '--swap');
const behind = async (alias) => Object.keys(await ask('GET', `${alias}/_alias`));
const indicesOf = async (alias) => Object.keys(await ask('GET', `${alias}-*?expand_wildcards=all`)).sort();
const undo = (run) => report('undo', run, '--yes');

test('a reader that counts throughout, by name or by pattern, sees only the old number or the new one', async () => {
  const alias = newName();
  await sync(alias, ndjson(table(3000)), '--id', 'k');
  // The first takes the place of an index, and the second moves an alias.
  for (const [before, after] of [
    [3000, 12_000],
    [12_000, 7000],
  ]) {
    const seen = new Set();
    let done = false;
    const swapping = swap(alias, ndjson(table(after)), '--id', 'k').finally(() => (done = true));
    for (let last = false; !last; await new Promise((wake) => setTimeout(wake, 5))) {
      last = done;
      for (const name of [alias, `${alias}*`]) {
        const { count, _shards } = await ask('GET', `${name}/_count`).catch((error) => ({ count: error }));
        // OpenSearch closes an index a moment before the alias takes its name, and fails searches in between.
        const failed = !(_shards?.successful > 0);
        if (!failed || before !== 3000 || last) seen.add(count);
      }
    }
    expect([(await swapping).code, [...seen]]).toEqual([0, [before, after]]);
  }
});

test('it keeps the index before it, removes older ones, and undo moves the alias back', async () => {
  const alias = newName();
  const runs = [];
  for (const rows of [4, 5, 6]) runs.push(await swap(alias, ndjson(table(rows))));
  const [first, second, third] = runs.map((run) => run.sync.swapped.index);
  expect(runs[2].sync.swapped).toEqual({ index: third, previous: second });
  expect([await behind(alias), await exists(first), await exists(second)]).toEqual([[third], false, true]);
  for (const { run } of runs.slice(0, 2))
    expect((await undo(run)).message).toMatch('Undo the later swaps first');

  expect((await undo(runs[2].run)).undo).toMatchObject({
    documents: 6,
    alias: { name: alias, index: second },
  });
  expect([await behind(alias), await indicesOf(alias)]).toEqual([[second], [second]]);
  expect((await ask('GET', `${alias}-*/_count`)).count).toBe(5);
  expect(await report('verify', alias)).toMatchObject({ code: 0, expected: 5 });
  expect((await undo(runs[1].run)).message).toMatch('has been removed');
});

test('it changes a mapping; and verify, trace and a plain sync work by the alias', async () => {
  const [alias, other, file] = [newName(), newName(), ndjson(table(6))];
  await sync(alias, file, '--id', 'k');
  await ask('PUT', `${alias}/_alias/${other}`);
  const {
    run,
    sync: { swapped },
  } = await swap(alias, file, '--id', 'k', '--type', 'v=text');
  expect((await ask('GET', `${alias}/_mapping`))[swapped.index].mappings.properties.v.type).toBe('text');
  expect(await behind(other)).toEqual([swapped.index]);
  expect(await report('verify', alias, '--values')).toMatchObject({ code: 0, expected: 6 });
  expect((await report('trace', '4', '--index', alias)).origins).toEqual([
    { path: file, row: 5, index: alias, run },
  ]);
  expect(await swap(alias, ndjson(table(7)), '--id', 'k', '--dry-run')).toMatchObject({
    added: 1,
    unchanged: 6,
  });

  const later = await sync(alias, ndjson(table(7)), '--id', 'k');
  expect(later.totals).toMatchObject({ created: 1, existing: 6 });
  expect((await undo(run)).message).toMatch(later.run);
  await undo(later.run);
  await undo(run);
  expect(await behind(alias)).toEqual([swapped.previous]);
  expect(await sync(alias, ndjson(table(5)), '--id', 'k')).toMatchObject({ code: 0, sync: { removed: 1 } });
});

test('the alias stays after a rejected row, or under half', async () => {
  const alias = newName();
  await swap(alias, ndjson(table(6)), '--id', 'k');
  const rejected = await swap(alias, ndjson([...table(7), { k: 0 }]), '--id', 'k');
  expect(rejected).toMatchObject({ code: 1, reason: expect.stringMatching('stays as it was') });
  expect((await swap(alias, ndjson(table(2)), '--id', 'k')).file.status).toBe('held');
  await expectRows(alias, table(6));
  expect(await indicesOf(alias)).toEqual(await behind(alias));
});

test('an older index with documents that no sync wrote stays, until that is asked for', async () => {
  const [alias, file] = [newName(), ndjson(table(4))];
  await load(alias, file);
  const { previous } = (await swap(alias, file)).sync.swapped;
  expect(await report('verify', alias)).toMatchObject({ code: 0, expected: 4 });
  expect((await swap(alias, file)).sync.notices).toMatchObject([{ code: 'index_kept' }]);
  await expectRows(previous, table(4));
  await swap(alias, file, '--remove-others');
  expect(await indicesOf(alias)).toHaveLength(2);
});

test.each(['_clone', '_aliases', '-x-.*/_bulk'])(
  'a kill at %s is mended by running it again',
  async (path) => {
    const alias = newName();
    await sync(alias, ndjson(table(4)));
    const file = ndjson(table(5));
    const killed = await cli(['sync', file, '--index', alias, '--swap'], { env: killedAt(1, path) });
    expect(killed.code).toBe(null);
    expect((await swap(alias, file)).code).toBe(0);
    await expectRows(alias, table(5));
    expect(await indicesOf(alias)).toHaveLength(2);
  },
);
