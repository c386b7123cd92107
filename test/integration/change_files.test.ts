/** Files of changes, and comparing values, as a user meets them. */
import { appendFileSync } from 'fs';
import { join } from 'path';
import { cli } from '../support/cli';
import { folderFlow } from '../support/flows';
import { ask, load, newFolder, newName, parquet, put, report, upTo, valuesById } from '../support/loading';
import { killedAt, ndjson } from '../support/syncing';

jest.setTimeout(240_000);

const UPSERT = ['--id', 'k', '--upsert'];
const DELETING = [...UPSERT, '--delete-when', 'op=D'];
const ORDERED = [...DELETING, '--order-by', 'at'];

/** Each row is `k,v,at,op`. */
const changes = (rows, path = join(newFolder(), 'changes.csv')) =>
  put(path, `k,v,at,op\n${rows.join('\n')}\n`);
const verify = (index) => report('verify', index, '--values');

describe('change files', () => {
  test('the last row wins across files, and loading them again revives nothing', async () => {
    const [index, folder] = [newName(), newFolder()];
    const base = changes(['a,old,0,U', 'b,old,0,U']);
    await load(index, base, '--id', 'k');
    const first = changes(['a,one,1,U', 'c,one,1,U', 'a,two,1,U', 'd,one,1,U'], join(folder, '1.csv'));
    const second = changes(['c,two,1,U', 'b,,1,D', 'd,,1,D'], join(folder, '2.csv'));
    const run = await load(index, first, second, ...DELETING);
    expect(run).toMatchObject({
      status: 'succeeded',
      totals: { rows: 7, created: 1, updated: 1, superseded: 3, deleted: 1, alreadyDeleted: 1, rejected: 0 },
      proofs: [{ expected: 2, found: 2, count: 2 }],
    });
    expect((await load(index, first, ...DELETING)).totals).toMatchObject({
      created: 0,
      updated: 0,
      superseded: 3,
    });
    expect(await load(index, base, '--id', 'k')).toMatchObject({
      totals: { created: 0, existing: 1, superseded: 1 },
      proofs: [{ found: 1 }],
    });
    expect(await valuesById(index, 'v')).toEqual({ a: 'two', c: 'two' });
    expect(await verify(index)).toMatchObject({
      code: 0,
      expected: 3,
      missing: 0,
      altered: 0,
      deleted: 1,
      overwritten: 1,
    });

    const { stdout } = await cli(['undo', run.run, '--yes']);
    expect(stdout).toMatch('1 document that it deleted will not come back');
    const after = await verify(index);
    expect(after).toMatchObject({ missing: 1, altered: 1 });
    await report('restore', after.file.run, '--values');
    expect(await valuesById(index, 'v')).toEqual({ a: 'old', b: 'old' });
  });

  test('the greatest value wins over late files, a plain load and a forgotten deletion', async () => {
    const index = newName();
    const big = (n) => `9007199254740${n}`;
    await load(index, changes([`a,base,${big(993)},U`]), '--id', 'k', '--settings', '{"index.gc_deletes":0}');
    const newer = await load(index, changes(['b,ten,10,U', 'b,nine,9,U', 'c,,5,D', 'e,none,,U']), ...ORDERED);
    expect(newer.file).toMatchObject({
      created: 1,
      superseded: 1,
      alreadyDeleted: 1,
      reasons: [{ reason: 'no order: "at" is null or empty' }],
    });
    const late = changes([`a,late,${big(992)},U`, 'b,late,2,U', 'c,late,5,U', 'd,late,-1,U']);
    expect((await load(index, late, ...ORDERED)).totals).toMatchObject({ created: 1, superseded: 3 });
    expect(await valuesById(index, 'v')).toEqual({ a: 'base', b: 'ten', d: 'late' });

    await report('undo', newer.run, '--yes');
    await load(index, late, ...ORDERED);
    expect(await valuesById(index, 'v')).toEqual({ a: 'base', b: 'late', c: 'late', d: 'late' });
  });

  test('a change that OpenSearch refuses neither lifts a deletion nor bars an older change', async () => {
    const index = newName();
    const processors = [{ fail: { if: "ctx.v == 'bad'", message: 'no' } }];
    await ask('PUT', `_ingest/pipeline/${index}`, { processors });
    const base = changes(['a,base,3,U', 'b,base,3,U', 'c,base,3,U']);
    await load(index, base, '--id', 'k');
    await load(index, changes(['a,,4,D']), ...ORDERED);
    const bad = await load(
      index,
      changes(['a,bad,9,U', 'b,bad,9,U', 'c,bad,9,U']),
      ...ORDERED,
      '--pipeline',
      index,
    );
    expect(bad.totals.rejected).toBe(3);
    await load(index, base, '--id', 'k');
    await load(index, changes(['b,good,5,U', 'c,stale,2,U']), ...ORDERED);
    expect(await valuesById(index, 'v')).toEqual({ b: 'good', c: 'base' });
  });

  test('ids that repeat across blocks end as their last rows, after a kill', async () => {
    const index = newName();
    const file = changes(upTo(21_000).map((n) => `k${n % 700},v${n},1,${n % 7 === 0 ? 'D' : 'U'}`));
    await cli(['load', '--index', index, file, ...ORDERED], { env: killedAt(1, `^/${index}/_bulk`) });
    const { totals } = await load(index, file, ...ORDERED);
    expect(totals).toMatchObject({
      rows: 21_000,
      created: 600,
      updated: 0,
      superseded: 20_300,
      alreadyDeleted: 100,
    });
    const standing = upTo(700).filter((n) => n % 7 !== 0);
    expect(await valuesById(index, 'v')).toEqual(
      Object.fromEntries(standing.map((n) => [`k${n}`, `v${20_300 + n}`])),
    );
  });

  test('two runs at once take turns, and times compare across zones', async () => {
    const index = newName();
    const files = [
      ['a,later,2024-01-01T09:00:00Z,U', 'b,earlier,2024-01-01T09:00:00Z,U'],
      ['a,earlier,2024-01-01T10:00:00+02:00,U', 'b,,2024-01-01T08:00:00.001-01:00,D'],
    ];
    const runs = await Promise.all(files.map((rows) => load(index, changes(rows), ...ORDERED)));
    expect(runs.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(await valuesById(index, 'v')).toEqual({ a: 'later' });
  });

  test('verify names a deleted id that is back, unless a load or a sync has put it there', async () => {
    const index = newName();
    const { run } = await load(index, changes(['a,,1,D', 'b,,1,D', 'c,,1,D', 'd,one,1,U']), ...ORDERED);
    await load(index, changes(['b,again,2,U']), ...ORDERED);
    await ask('PUT', `${index}/_doc/a`, { v: 'theirs' });
    expect(await verify(index)).toMatchObject({
      code: 1,
      altered: 1,
      file: { run, alteredRows: [{ row: 1, id: 'a' }] },
    });
    await report('restore', run, '--values');
    expect(await valuesById(index, 'v')).toEqual({ b: 'again', d: 'one' });
    await report('sync', changes(['c,synced,3,U']), '--index', index, '--id', 'k');
    expect(await verify(index)).toMatchObject({ code: 0, altered: 0, count: 3 });
  });

  test('a file that grows while deletions have emptied the index revives nothing', async () => {
    const index = newName();
    const file = changes(['a,one,1,U']);
    for (const each of [file, changes(['a,,2,D'])]) await load(index, each, ...DELETING);
    appendFileSync(file, 'b,one,3,U\n');
    await load(index, file, ...DELETING);
    expect(await valuesById(index, 'v')).toEqual({ b: 'one' });
  });

  test('a file that grows applies only its new end, and a new index starts afresh', async () => {
    const index = newName();
    const file = changes(['a,one,1,U', 'b,one,1,U', 'b,,2,D']);
    await load(index, file, ...ORDERED);
    appendFileSync(file, 'a,,3,D\nc,one,1,U\n');
    expect((await load(index, file, ...ORDERED)).totals).toMatchObject({
      rows: 5,
      created: 1,
      deleted: 1,
      superseded: 2,
      alreadyDeleted: 1,
    });
    expect(await valuesById(index, 'v')).toEqual({ c: 'one' });
    await ask('DELETE', index);
    await load(index, changes(['a,again,1,U']), ...ORDERED);
    expect(await valuesById(index, 'v')).toEqual({ a: 'again' });
  });

  test('the preview says what the options do, and refuses a column that cannot serve', async () => {
    const file = ndjson([{ k: 'a', at: 1, op: 'U', gone: false }]);
    const plan = async (...flags) => (await report('preview', file, '--index', newName(), ...flags)).plans[0];
    expect((await plan(...ORDERED)).notices.join()).toMatch(
      /greatest "at" wins, as a number.*"op" is "D" deletes/,
    );
    const { problems } = await plan(...UPSERT, '--order-by', 'gone', '--delete-when', 'gone=D');
    expect(problems.map(({ message }) => message).join()).toMatch(
      /cannot order rows: it is boolean.*never "D"/,
    );
    expect((await plan(...UPSERT, '--order-by', 'when')).files[0].problem).toMatch(
      'no column "when" to order',
    );
  });

  test('a flow applies them', async () => {
    const destination = {
      id: 'k',
      operation: 'index',
      orderBy: 'at',
      deleteWhen: { column: 'op', value: 'D' },
    };
    const { at, index, once } = folderFlow({ read: { format: 'csv' }, destination });
    changes(['a,new,2,U', 'b,,2,D'], at('1.csv'));
    changes(['a,old,1,U', 'b,old,1,U'], at('2.csv'));
    expect((await once()).code).toBe(0);
    expect(await valuesById(index, 'v')).toEqual({ a: 'new' });
  });
});

describe('verify --values', () => {
  test.each([[[]], [['--id', 'k']]])(
    'names an altered row, which only restore --values puts right %j',
    async (flags) => {
      const index = newName();
      const long = 'a "note" \\ {'.repeat(30_000);
      const { run } = await load(
        index,
        parquet({ k: ['a', 'b', 'c'], v: ['x', 'y', 'z'], note: [long, long, 'short'] }),
        ...flags,
      );
      const before = await valuesById(index, 'v');
      const id = Object.keys(before).find((each) => before[each] === 'y');
      await ask('POST', `${index}/_update/${id}`, { doc: { v: 'edited' } });
      await report('restore', run);
      expect(await verify(index)).toMatchObject({
        code: 1,
        missing: 0,
        altered: 1,
        uncompared: 0,
        file: { run, alteredRows: [{ row: 2, id }] },
      });
      expect((await report('restore', run, '--values')).status).toBe('succeeded');
      expect(await valuesById(index, 'v')).toEqual(before);
      expect(await verify(index)).toMatchObject({ code: 0, altered: 0, uncompared: 0 });
    },
  );

  test('says what it could not compare, and why', async () => {
    const index = newName();
    await ask('PUT', `_ingest/pipeline/${index}`, { processors: [{ set: { field: 'seen', value: 'yes' } }] });
    await load(index, changes(['a,one,1,U', 'b,one,1,U']), '--id', 'k', '--pipeline', index);
    await load(index, changes(['b,two,1,U', 'c,one,1,U']), '--id', 'k');
    expect(await verify(index)).toMatchObject({
      altered: 0,
      uncompared: 3,
      uncomparedBy: { no_checksum: 2, not_written: 1 },
    });
  });
});
