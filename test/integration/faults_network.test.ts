import { randomBytes } from 'crypto';
import { cli } from '../support/cli';
import { afterForwarding, htmlError, pass, QUICK_FAULTS, reset, TIME_OUTS } from '../support/fault_proxy';
import { ID_KINDS, scene, WAYS } from '../support/fault_scene';
import { rowOf, seeded } from '../support/numbered_rows';

const SEED = process.env.FAULT_SEED ?? '1';

const kindOf = ({ isRows, path, body }) => {
  if (isRows || body.includes('{"delete"')) return 'data';
  return path === '/_bulk' ? 'ledger' : 'question';
};

/** A command gives up at once on a cluster that is away, so faults start when its run is recorded. */
function onceStarted(proxy, choose) {
  proxy.choose = ({ path }) => {
    if (path === '/_bulk') proxy.choose = choose;
  };
}

/** Hits the first few requests of each kind, and notes which kinds it has hit. */
function firstOfEachKind(proxy, fault, times) {
  const seen = { data: 0, ledger: 0, question: 0 };
  const hit = new Set();
  onceStarted(proxy, (exchange) => {
    const kind = kindOf(exchange);
    if (exchange.path.endsWith('/_refresh') || ++seen[kind] % 2 === 0 || seen[kind] > times * 2)
      return undefined;
    hit.add(kind);
    return fault;
  });
  return hit;
}

describe('one kind of fault', () => {
  const cases = (faults) =>
    Object.keys(faults).map((fault, n) => ({ fault, way: WAYS[(n * 5 + 1) % WAYS.length] }));

  async function survives(fault, options, times) {
    const s = await scene(options);
    const hit = firstOfEachKind(s.proxy, fault, times);
    const report = await s.loaded();
    s.proxy.heal();
    await s.expectLoadedThenUndone(report);
    expect(hit).toEqual(new Set(['data', 'ledger', 'question']));
  }

  test.concurrent.each(cases(QUICK_FAULTS))('$fault: $way.name', ({ fault, way }) =>
    survives(QUICK_FAULTS[fault], way, 4),
  );

  test.each(cases(TIME_OUTS))('$fault: $way.name', ({ fault, way }) =>
    survives(TIME_OUTS[fault], { ...way, bulk: { timeoutSeconds: 3 } }, 1),
  );
});

test.concurrent.each(WAYS)(`all faults at random, seed ${SEED}, in load and undo: $name`, async (way) => {
  const s = await scene({ ...way, rows: 12_000, bulk: { bytes: 40_000 } });
  const random = seeded(`${SEED} ${way.name}`);
  const faults = Object.values(QUICK_FAULTS);
  const chance = { data: 0.4, ledger: 0.3, question: 0.08 };
  const storm = (exchange) =>
    random() < chance[kindOf(exchange)] ? faults[Math.floor(random() * faults.length)] : undefined;

  onceStarted(s.proxy, storm);
  const report = await s.loaded();
  await s.expectLoaded(report);
  onceStarted(s.proxy, storm);
  await s.expectUndone(await s.undo(report.run));
});

test('a proxy that answers 404 for a while is not taken for a deleted index', async () => {
  const s = await scene();
  await Promise.all([
    s.proxy.atRows(2, (exchange) => {
      let left = 2;
      s.proxy.choose = ({ path }) =>
        /_refresh|_search/.test(path) && left-- > 0 ? htmlError(404) : undefined;
      return afterForwarding(reset)(exchange);
    }),
    s.loaded().then(s.expectLoaded),
  ]);
});

describe('a limit on the size of requests', () => {
  const MB = 1024 * 1024;
  const padded = (bytesOf) => (n) => ({ ...rowOf(n), pad: 'x'.repeat(bytesOf(n)) });

  function limit(proxy, bytes, refusal = htmlError(413)) {
    const refused = [];
    proxy.choose = (exchange) =>
      exchange.body.length > bytes && refused.push(exchange) ? refusal : undefined;
    return refused;
  }

  test.each(ID_KINDS)('1 MB in front of everything, with %s', async (ids) => {
    const keys = Array.from({ length: 11_000 }, () => randomBytes(32).toString('hex'));
    const row = (n) => ({ ...padded(() => 150)(n), key: keys[n] });
    const s = await scene({ ids, rows: keys.length, row, bulk: { bytes: 4 * MB } });
    const refused = limit(s.proxy, MB);
    await s.expectLoadedThenUndone(await s.loaded());
    expect(refused).not.toHaveLength(0);
  });

  test('the size that passes is remembered', async () => {
    const s = await scene({ bulk: { bytes: 40_000, concurrency: 1 } });
    const refused = [];
    s.proxy.choose = ({ isRows, body }) =>
      isRows && body.length > 6000 && refused.push(body) ? htmlError(413) : undefined;
    await s.expectLoaded(await s.loaded());
    expect(refused).toHaveLength(3);
  });

  test('a proxy that hangs up instead of answering 413', async () => {
    const s = await scene({ rows: 400, bulk: { bytes: 40_000 } });
    limit(s.proxy, 12_000, reset);
    await s.expectLoaded(await s.loaded());
  });

  test('a row that is too large alone is rejected alone', async () => {
    const s = await scene({ row: padded((n) => (n === 1234 ? 2 * MB : 1)), bulk: { bytes: 4 * MB } });
    limit(s.proxy, MB);
    const report = await s.loaded();
    expect(report).toMatchObject({ status: 'incomplete', totals: { created: 2999, rejected: 1 } });
    expect(await s.command('rejected', report.run)).toMatchObject({ row: 1235, response: { status: 413 } });
    expect(await s.documents()).toHaveLength(2999);
  });
});

describe('a data stream that rolls over after a lost answer', () => {
  const row = (n) => ({ ...rowOf(n), '@timestamp': '2024-01-01' });

  test.each(['before the look at it', 'between the look and the resend'])('%s', async (when) => {
    const s = await scene({ row, bulk: { concurrency: 1 } });
    const rollOver = () => s.cluster('POST', `${s.index}/_rollover`);
    await s.cluster('PUT', `_index_template/${s.index}`, { index_patterns: [s.index], data_stream: {} });
    try {
      const lost = s.proxy.atRows(3, async (exchange) => {
        await exchange.forward();
        if (when === 'before the look at it') await rollOver();
        else void s.proxy.atRows(1, (resend) => rollOver().then(() => pass(resend)));
        reset(exchange);
      });
      await s.expectLoadedThenUndone(await s.loaded());
      await lost;
      expect((await s.cluster('GET', `_data_stream/${s.index}`)).data_streams[0].generation).toBe(2);
    } finally {
      await s.cluster('DELETE', `_data_stream/${s.index}`);
      await s.cluster('DELETE', `_index_template/${s.index}`);
    }
  });
});

test('what a pipeline fails or drops is told of the right row', async () => {
  const texts = ['no match', 'a - b', 'drop - me', 'a - fail', 'a - b', 'none'];
  const s = await scene({ rows: texts.length, row: (n) => ({ ...rowOf(n), text: texts[n] }) });
  const processors = [
    { dissect: { field: 'text', pattern: '%{left} - %{right}' } },
    { drop: { if: "ctx.left == 'drop'" } },
    { fail: { if: "ctx.right == 'fail'", message: 'told to' } },
  ];
  await s.cluster('PUT', `_ingest/pipeline/${s.index}`, { processors });
  const report = await s
    .loaded('--pipeline', s.index)
    .finally(() => s.cluster('DELETE', `_ingest/pipeline/${s.index}`));
  expect(report.totals).toMatchObject({ created: 2, filtered: 1, rejected: 3 });
  const { stdout } = await cli(['rejected', report.run], s);
  const rejected = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rejected.map(({ row, response }) => [row, response.error.reason.split(': ').pop()])).toEqual([
    [1, 'no match'],
    [4, 'told to'],
    [6, 'none'],
  ]);
});
