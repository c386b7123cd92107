import { randomBytes } from 'crypto';
import { join } from 'path';
import { cli, LEDGER } from '../support/cli';
import { add, commit, inlineVector, protocol, remove, schema } from '../support/delta';
import { startFaultProxy } from '../support/fault_proxy';
import {
  ask,
  exists,
  hitsOf,
  load,
  newFolder,
  newName,
  parquet,
  put,
  report,
  upTo,
} from '../support/loading';
import { valuesById, valuesOf } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';
import { expectRows, KEYS, ndjson, sync, table } from '../support/syncing';

/** Ten rows; then without 0 and 1, with 2 changed and 10 added, backwards. */
const FIRST = table(10);
const SECOND = [{ k: 2, v: 'new' }, ...table(11).slice(3)].reverse();

const idOf = async (index, k) => (await hitsOf(index)).find(({ _source }) => Number(_source.k) === k)._id;
const writesTo = async (index) => (await ask('GET', `${index}/_stats/indexing`))._all.primaries.indexing;
const undo = (run) => report('undo', run, '--yes');

describe.each(KEYS)('with %s', (_, key) => {
  const keyed = key.length > 0;

  test('it sends only the difference, and the dry run foretells it', async () => {
    const [index, file] = [newName(), ndjson(SECOND)];
    expect(await sync(index, file, ...key, '--dry-run')).toMatchObject({ code: 0, added: 9, removed: 0 });
    expect(await exists(index)).toBe(false);
    expect(await sync(index, ndjson(FIRST), ...key)).toMatchObject({ code: 0, totals: { created: 10 } });

    const [added, changed, removed] = keyed ? [1, 1, 2] : [2, 0, 3];
    const difference = await sync(index, file, ...key, '--dry-run');
    expect(difference).toMatchObject({ code: 0, added, changed, removed, unchanged: 7 });
    expect(difference.examples.added[0]).toMatchObject({ row: 1, document: '{"k":10,"v":"v10"}' });
    expect(difference.examples.removed[0].document).toBe('{"k":0,"v":"v0"}');
    const fields = [{ name: 'v', before: '"v2"', after: '"new"' }];
    expect(difference.examples.changed).toMatchObject(keyed ? [{ id: '2', row: 9, fields }] : []);

    const second = await sync(index, file, ...key);
    expect(second).toMatchObject({
      status: 'succeeded',
      totals: { rows: 9, created: added, updated: changed, existing: 7 },
      sync: { removed, kept: 0, others: 0, drifted: 0 },
      proofs: [{ expected: 9, found: 9, count: 9 }],
    });
    await expectRows(index, SECOND);
    for (const same of [file, ndjson(SECOND)])
      expect(await sync(index, same, ...key)).toMatchObject({ code: 0, totals: { existing: 9 } });
    expect(await writesTo(index)).toMatchObject({ index_total: 12, delete_total: removed });
  });

  test('it puts right what was edited or deleted, which verify names, and leaves other documents', async () => {
    const [index, file] = [newName(), ndjson(FIRST)];
    await sync(index, file, ...key, '--settings', '{"number_of_shards":3}');
    const [edited, deleted] = [await idOf(index, 3), await idOf(index, 4)];
    await ask('PUT', `${index}/_doc/${edited}`, { k: 3, v: 'edited' });
    await ask('DELETE', `${index}/_doc/${deleted}`);
    const others = [
      { k: 77, v: 'theirs' },
      { k: 78, v: 'routed' },
    ];
    await ask('PUT', `${index}/_doc/a%22b`, others[0]);
    await ask('PUT', `${index}/_doc/r?routing=elsewhere`, others[1]);
    const rows = [{ row: 5, id: deleted }];
    expect(await report('verify', index)).toMatchObject({
      code: 1,
      expected: 10,
      files: [{ rows, synced: true }],
    });
    const files = [{ rows, alteredRows: [{ row: 4, id: edited }] }];
    expect(await report('verify', index, '--values')).toMatchObject({ missing: 1, altered: 1, files });

    const totals = { created: 1, updated: 1, existing: 8 };
    expect(await sync(index, file, ...key)).toMatchObject({
      code: 0,
      totals,
      sync: { drifted: 2, others: 2 },
    });
    await expectRows(index, [...FIRST, ...others]);
    expect(await idOf(index, 3)).toBe(edited);
    expect(await report('verify', index, '--values')).toMatchObject({ code: 0, altered: 0 });
    await sync(index, ndjson(SECOND), ...key);
    await expectRows(index, [...SECOND, ...others]);
    expect((await sync(index, ndjson(SECOND), ...key, '--remove-others')).sync).toMatchObject({ removed: 2 });
    await expectRows(index, SECOND);
  });

  test('it is held under half, until that is allowed', async () => {
    const index = newName();
    await sync(index, ndjson(FIRST), ...key);
    const small = ndjson([{ k: 0, v: 'new' }, ...FIRST.slice(1, 4)]);
    expect(await sync(index, small, ...key, '--dry-run')).toMatchObject({
      code: 1,
      held: { code: 'shrinks' },
    });
    const held = await sync(index, small, ...key);
    expect(held).toMatchObject({ code: 1, file: { status: 'held', diagnostic: { code: 'shrinks' } } });
    await expectRows(index, FIRST);
    expect(await report('resume', held.run, '--allow-shrink')).toMatchObject({
      code: 0,
      proofs: [{ count: 4 }],
    });
  });

  test('it removes nothing while a file cannot be read', async () => {
    const [index, folder] = [newName(), newFolder()];
    const write = (name, k) => parquet({ k, v: k.map((n) => `v${n}`) }, join(folder, `${name}.parquet`));
    write('a', [0, 1, 2]);
    write('b', [3, 4, 5]);
    await sync(index, folder, ...key);
    write('a', [1, 2, 6]);
    put(join(folder, 'b.parquet'), 'PAR1 damaged');
    const broken = await sync(index, folder, ...key);
    expect(broken).toMatchObject({
      code: 1,
      statuses: { loaded: 1, failed: 1 },
      sync: { removed: 0, kept: 4 },
    });
    await expectRows(index, table(7));
    write('b', [3, 4, 5]);
    expect(await sync(index, folder, ...key)).toMatchObject({
      code: 0,
      totals: { existing: 6 },
      sync: { removed: 1 },
    });
    await expectRows(index, table(7).slice(1));
  });

  test('a rejected row keeps its old document, and a retry gets it in', async () => {
    const [index, pipeline] = [newName(), newName()];
    await ask('PUT', index, {
      mappings: { dynamic: 'strict', properties: { k: { type: 'long' }, v: { type: 'keyword' } } },
    });
    await sync(index, ndjson(FIRST), ...key);
    const immense = { k: 2, v: 'x'.repeat(40_000) };
    await ask('PUT', `_ingest/pipeline/${pipeline}`, {
      processors: [{ fail: { if: 'ctx.v.length() > 99', message: 'long' } }],
    });
    const file = ndjson([immense, ...FIRST.slice(3)]);
    const partial = await sync(index, file, ...key, '--pipeline', pipeline);
    expect(partial).toMatchObject({ code: 1, file: { status: 'partial', rejected: 1 } });
    expect(await valuesOf(index, 'v')).toContain('v2');
    expect(partial.sync).toMatchObject(keyed ? { removed: 2, kept: 1 } : { removed: 0, kept: 10 });
    const { stdout } = await cli(['rejected', partial.run]);
    expect(JSON.parse(stdout)).toMatchObject({ row: 1, sent: true, document: immense });

    await ask('PUT', `_ingest/pipeline/${pipeline}`, {
      processors: [{ set: { if: 'ctx.v.length() > 99', field: 'v', value: 'cut' } }],
    });
    expect(await report('retry', partial.run)).toMatchObject({ totals: { rejected: 0 } });
  });

  test('a changed pipeline rewrites every row, and a dropped row loses its document', async () => {
    const [index, pipeline, file] = [newName(), newName(), ndjson(FIRST)];
    const define = (...processors) => ask('PUT', `_ingest/pipeline/${pipeline}`, { processors });
    const piped = (source) => sync(index, source, ...key, '--pipeline', pipeline);
    await define({ uppercase: { field: 'v' } });
    await piped(file);
    expect(await piped(ndjson(FIRST))).toMatchObject({ code: 0, totals: { existing: 10 } });
    expect(await report('verify', index, '--values')).toMatchObject({ code: 0 });
    await ask('PUT', `${index}/_doc/${await idOf(index, 3)}`, { k: 3, v: 'edited' });
    expect(await report('verify', index, '--values')).toMatchObject({ code: 1, altered: 1 });
    expect(await piped(file)).toMatchObject({ code: 0, totals: { updated: 1, existing: 9 } });
    await define({ drop: { if: 'ctx.k == 0' } });
    expect(await piped(file)).toMatchObject({ code: 0, totals: { filtered: 1, existing: 0 } });
    await expectRows(index, FIRST.slice(1));
  });

  test('trace finds the row in the newest file, and the run that wrote it', async () => {
    const [index, file] = [newName(), ndjson(SECOND)];
    const first = await sync(index, ndjson(FIRST), ...key);
    const second = await sync(index, file, ...key);
    const trace = async (k) =>
      (await report('trace', await idOf(index, k), ...(keyed ? ['--index', index] : []))).origins;
    expect(await trace(9)).toEqual([{ path: file, row: 2, index, run: first.run }]);
    expect(await trace(2)).toEqual([{ path: file, row: 9, index, run: second.run }]);
  });

  test('undo goes backwards, and says first what it cannot bring back', async () => {
    const [index, file] = [newName(), ndjson(SECOND)];
    const first = await sync(index, ndjson(FIRST), ...key);
    const second = await sync(index, file, ...key);
    expect(await undo(first.run)).toMatchObject({ code: 1, attributes: { code: 'undo_refused' } });
    expect((await report('runs', first.run)).status).toBe('succeeded');
    expect((await cli(['undo', second.run])).stderr).toMatch(/\d old rows that it \w+ will not come back/);
    const limits = keyed ? { documents: 1, overwritten: 1, replaced: 2 } : { documents: 2, replaced: 3 };
    expect(await undo(second.run)).toMatchObject({ status: 'undone', undo: limits });
    await expectRows(
      index,
      SECOND.filter(({ k }) => k !== 10 && (keyed || k !== 2)),
    );
    expect(await report('verify', index)).toMatchObject({ code: 0 });
    expect(await undo(first.run)).toMatchObject({ undo: { documents: 7 } });
    expect(await sync(index, file, ...key)).toMatchObject({ code: 0, sync: { drifted: 0 } });
    await expectRows(index, SECOND);
  });

  test('it takes over what a load put in, and the load stops answering for that', async () => {
    const index = newName();
    const loaded = await load(index, ndjson(FIRST), ...key);
    const met = await sync(index, ndjson(SECOND), ...key);
    expect(met).toMatchObject({
      code: 0,
      totals: { existing: 7 },
      sync: { removed: 0, others: keyed ? 2 : 3 },
    });
    expect(await report('verify', index)).toMatchObject({ code: 0, expected: keyed ? 11 : 12 });
    await sync(index, ndjson(SECOND.slice(2)), ...key);
    expect(await report('verify', index)).toMatchObject({ code: 0 });
    await undo(loaded.run);
    await expectRows(index, SECOND.slice(2));
  });

  test('a load of a synced file doubles nothing, and other loaded rows stay', async () => {
    const [index, file] = [newName(), ndjson(FIRST)];
    await sync(index, file, ...key);
    expect((await load(index, file)).file).toMatchObject({ status: 'held', diagnostic: { code: 'synced' } });
    if (keyed) expect((await load(index, file, ...key)).totals).toMatchObject({ existing: 10 });
    await load(index, ndjson([{ k: 50, v: 'beside' }]), ...key);
    await sync(index, ndjson(SECOND), ...key);
    await expectRows(index, [...SECOND, { k: 50, v: 'beside' }]);
    expect(await report('verify', index)).toMatchObject({ code: 0, expected: 10 });
  });

  test('it fills a deleted index again, and knows its rows after a reindex or without its ledger', async () => {
    const [index, alias, copy, file] = [newName(), newName(), newName(), ndjson(FIRST)];
    await sync(index, file, ...key);
    await ask('DELETE', index);
    expect(await report('verify', index)).toMatchObject({ code: 1, missing: 10 });
    expect(await sync(index, file, ...key)).toMatchObject({ code: 0, totals: { created: 10 } });

    await ask('PUT', `${index}/_alias/${alias}`);
    expect(await sync(alias, file, ...key)).toMatchObject({ code: 0, totals: { existing: 10 } });
    await ask('POST', '_reindex?refresh', { source: { index }, dest: { index: copy } });
    await ask('POST', '_aliases', {
      actions: [{ remove_index: { index } }, { add: { index: copy, alias } }],
    });
    expect(await report('verify', alias, '--values')).toMatchObject({ code: 0, expected: 10 });
    expect(await sync(alias, ndjson(SECOND), ...key)).toMatchObject({ code: 0, totals: { existing: 7 } });
    await expectRows(alias, SECOND);

    const anew = await sync(alias, ndjson(SECOND), ...key, '--ledger', `${LEDGER}_new`);
    expect(anew).toMatchObject({ code: 0, totals: { existing: 9 }, sync: { others: 0 } });
  });
});

test('with no key, equal rows all count', async () => {
  const index = newName();
  for (const [counts, created, removed] of [
    [[3, 1], 4, 0],
    [[1, 4], 3, 2],
    [[2, 2], 1, 2],
  ] as const) {
    const rows = counts.flatMap((count, k) => upTo(count).map(() => ({ k })));
    expect(await sync(index, ndjson(rows))).toMatchObject({
      code: 0,
      totals: { created },
      sync: { removed },
    });
    await expectRows(index, rows);
  }
});

test('a repeated key is rejected, and a row with no key stops all removals', async () => {
  const index = newName();
  await sync(index, ndjson(FIRST), '--id', 'k');
  const repeated = await sync(index, ndjson([...SECOND, { k: 10, v: 'x' }, { k: 9, v: 'x' }]), '--id', 'k');
  expect(repeated).toMatchObject({ code: 1, totals: { rejected: 2 }, sync: { removed: 2 } });
  const nulled = await sync(index, ndjson([{ k: null, v: 'v10' }, ...SECOND.slice(1)]), '--id', 'k');
  expect(nulled).toMatchObject({ code: 1, totals: { rejected: 1 }, sync: { removed: 0, kept: 1 } });
  await expectRows(index, SECOND);
});

test('a key has several columns, in a load too', async () => {
  const rows = [
    ['a|b', 'c'],
    ['a', 'b|c'],
    ['a\\', '"\n\u007f'],
    ['é', '1'],
  ].map(([a, b], k) => ({ a, b, k }));
  const ids = { 'a\\|b|c': 0, 'a|b\\|c': 1, 'a\\\\|"\n\u007f': 2, 'é|1': 3 };
  const [index, key] = [newName(), ['--id', 'a', '--id', 'b']];
  const loaded = await load(index, ndjson([...rows, { a: 'x', b: null }]), ...key);
  expect(loaded.file.reasons).toMatchObject([{ reason: 'no id: "b" is null or empty', count: 1 }]);
  expect(await valuesById(index, 'k')).toEqual(ids);
  expect(await sync(index, ndjson(rows), ...key)).toMatchObject({ code: 0, totals: { existing: 4 } });
  expect(await sync(index, ndjson(rows.slice(0, 2)), ...key)).toMatchObject({
    code: 0,
    proofs: [{ count: 2 }],
  });
  expect((await sync(index, ndjson(rows), '--id', 'a', '--id', 'c')).file.reason).toMatch('no column "c"');
});

test('a first sync is held where loaded rows have other ids', async () => {
  const [index, file] = [newName(), ndjson(FIRST)];
  await load(index, file);
  const held = await sync(index, file, '--id', 'k');
  expect(held.file).toMatchObject({ status: 'held', diagnostic: { code: 'would_double' } });
  expect(await report('resume', held.run, '--remove-others')).toMatchObject({
    code: 0,
    sync: { removed: 10 },
  });
  await expectRows(index, FIRST);
  expect(await report('verify', index)).toMatchObject({ code: 0, expected: 10 });
});

test('an index that something else has made anew keeps its documents, though they have the same ids', async () => {
  const index = newName();
  await sync(index, ndjson(FIRST), '--id', 'k');
  await ask('DELETE', index);
  await ask('PUT', `${index}/_doc/0`, { k: 0, v: 'theirs' });
  expect((await sync(index, ndjson(SECOND), '--id', 'k')).sync).toMatchObject({ removed: 0, others: 1 });
});

test('the unchanged files of a Delta table are not read', async () => {
  const [folder, index] = [newFolder(), newName()];
  const write = (version, ...actions) => {
    for (const [path, text] of Object.entries(commit(version, ...actions))) put(join(folder, path), text);
  };
  [
    [0, 1, 2],
    [3, 4, 5],
    [4, 6],
  ].forEach((n, at) => parquet({ n }, join(folder, `t/${at}.parquet`)));
  write(0, protocol('deletionVectors'), schema({ n: 'integer' }), add('0.parquet'), add('1.parquet'));
  await sync(index, join(folder, 't'), '--id', 'n');
  write(1, remove('1.parquet'), add('2.parquet'));
  const merged = await sync(index, join(folder, 't'), '--id', 'n');
  expect(merged).toMatchObject({
    code: 0,
    totals: { created: 1, existing: 4 },
    sync: { removed: 2, unread: 1 },
  });
  write(2, remove('2.parquet'), add('2.parquet', inlineVector([0])));
  await sync(index, join(folder, 't'), '--id', 'n');
  expect(await valuesOf(index, 'n')).toEqual([0, 1, 2, 6]);
});

test('an untouched index is asked nothing about its documents', async () => {
  const index = newName();
  await sync(index, ndjson(FIRST), '--id', 'k');
  const proxy = await startFaultProxy(OPENSEARCH_URL);
  const questions = [];
  proxy.choose = ({ path, body }) =>
    void (path === `/${index}/_search` && questions.push(JSON.parse(body.toString()).query));
  const { code } = await sync(index, ndjson(SECOND), '--id', 'k', '--url', proxy.url).finally(proxy.stop);
  expect([code, new Set(questions.flatMap(Object.keys))]).toEqual([0, new Set(['match_all'])]);
});

test('its state takes under 40 bytes a row, in records under 1 MB, and older state is removed', async () => {
  const [index, rows] = [newName(), 25_000];
  for (const shift of [0, 1]) await sync(index, parquet({ k: upTo(rows).map((k) => k + shift) }));
  const long = newName();
  const keys = upTo(4000).map((k) => randomBytes(360).toString('base64') + k);
  expect((await sync(long, parquet({ k: keys }), '--id', 'k')).code).toBe(0);
  const sizes = async (name) => {
    await ask('POST', `${LEDGER}/_refresh`);
    const { hits } = await ask('POST', `${LEDGER}/_search`, { size: 1000, query: { term: { index: name } } });
    return hits.hits.map(({ _source }) => JSON.stringify(_source).length);
  };
  expect((await sizes(index)).reduce((a, b) => a + b) / rows).toBeLessThan(20);
  expect(Math.max(...(await sizes(long)))).toBeLessThan(1_000_000);
});

test('it refuses a target of several indices, and more rows than its limit', async () => {
  const [alias, file] = [newName(), ndjson(FIRST)];
  for (const is_write_index of [true, false])
    await ask('PUT', newName(), { aliases: { [alias]: { is_write_index } } });
  expect((await sync(alias, file)).reason).toMatch('A sync needs one index');
  const config = put(join(newFolder(), 'config.json'), '{"limits":{"syncRows":9}}');
  expect((await sync(newName(), file, '--config', config)).reason).toMatch('limits.syncRows');
  expect((await cli(['sync', file])).code).toBe(2);
});

test('the command line shows the difference and the result in words', async () => {
  const [index, file] = [newName(), ndjson(SECOND)];
  await sync(index, ndjson(FIRST), '--id', 'k');
  const dry = await cli(['sync', file, '--index', index, '--id', 'k', '--dry-run']);
  expect(dry.stdout).toMatch(`${index}: 1 to add, 1 to change, 2 to remove, 7 unchanged`);
  expect(dry.stdout).toMatch(/v +"v2" +"new"/);
  const done = await cli(['sync', file, '--index', index, '--id', 'k']);
  expect(done.stdout).toMatch(`${index}: 1 added, 1 changed, 2 removed, 7 unchanged`);
});
