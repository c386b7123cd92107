import { readFileSync, writeFileSync } from 'fs';
import { setTimeout as sleep } from 'timers/promises';
import { WATCH_EVERY_MS } from '../../server/engine/load/send_attempt';
import { holdAfter, pass, QUICK_FAULTS, silence } from '../support/fault_proxy';
import { ID_KINDS, scene, until, WAYS } from '../support/fault_scene';
import { hosts } from '../support/hosts';
import { rowOf, seeded } from '../support/numbered_rows';

const SEED = process.env.FAULT_SEED ?? '1';

const rowsIn = ({ body }) => body.toString().split('\n').length >> 1;
const wide = (n) => ({ ...rowOf(n), pad: String(n).padEnd(1500, 'x') });

/** Kills at a random write, to the index or the ledger, before or after the cluster has done it. */
async function killAtRandom(proxy, random, kill) {
  let writes = 2 + Math.floor(random() * 9);
  const done = random() < 0.5;
  await new Promise((resolve) => {
    proxy.choose = ({ path }) => {
      if (!path.endsWith('/_bulk') || --writes > 0) return undefined;
      if (writes < 0) return silence;
      return async ({ forward }) => resolve(await (done ? forward().then(kill) : kill()));
    };
  });
  proxy.heal();
}

describe(`kill -9, seed ${SEED}`, () => {
  test.concurrent.each(WAYS)('of the command line, at random: $name', async (way) => {
    const s = await scene({ ...way, rows: 12_000 });
    const random = seeded(`${SEED} ${way.name}`);
    for (let kills = 0; kills < 4; kills++) await killAtRandom(s.proxy, random, s.load().kill);
    const report = await s.loaded();
    await s.expectLoadedThenUndone(report);
  });

  test.each(hosts)('of the $name host, at random, then Resume', async (kind) => {
    const s = await scene({ ids: 'upserts', filled: true, rows: 12_000 });
    const host = await s.startHost(kind);
    const random = seeded(SEED);
    let run;
    for (let kills = 0; kills < 2; kills++) {
      const killed = killAtRandom(s.proxy, random, () => started.then(host.kill));
      const started = run ? host.post(`runs/${run}/resume`) : host.load();
      run = await started;
      await killed;
      await host.restart();
      expect(await host.ended(run)).toMatchObject({ status: 'interrupted' });
    }
    await s.expectLoaded(await host.resume(run));
    await s.expectUndone(await host.undo(run));
  });

  test('the same run goes on from its checkpoint, and restores the settings', async () => {
    const s = await scene({ row: wide, bulk: { bytes: 200_000, concurrency: 1 } });
    const settings = async () => (await s.cluster('GET', `${s.index}/_settings`))[s.index].settings.index;
    const held = holdAfter(s.proxy, 5);
    const first = s.load();
    await held;
    const { length: answered } = await s.documents();
    await until(async () => (await s.command('verify', s.index)).expected === answered);
    await first.kill();
    expect(await settings()).toHaveProperty('refresh_interval');
    const { runs } = await s.command('runs');

    let sent = 0;
    s.proxy.choose = (exchange) => void (sent += exchange.isRows ? rowsIn(exchange) : 0);
    const report = await s.loaded();
    await s.expectLoaded(report);
    expect(sent).toBe(3000 - answered);
    expect(runs).toMatchObject([{ run: report.run, status: 'interrupted' }]);
    expect(Object.keys(await settings())).not.toContain('refresh_interval');
    expect(Object.keys(await settings())).not.toContain('translog');
  });

  test('values are noted in full, though their rows went in before any checkpoint', async () => {
    const s = await scene({
      row: (n) => ({ ...rowOf(n), level: n % 10 === 0 ? NaN : 0.5 }),
      bulk: { bytes: 4e6 },
    });
    const first = s.load();
    let sent = 0;
    await new Promise((resolve) => {
      s.proxy.choose = (exchange) => {
        if (!exchange.isRows) return sent > 0 ? silence : undefined;
        const last = (sent += rowsIn(exchange)) === 3000;
        return last ? ({ forward }) => resolve(forward().then(first.kill)) : undefined;
      };
    });
    s.proxy.heal();
    const [file] = (await s.loaded()).files;
    expect(file).toMatchObject({
      created: 3000,
      notes: [{ field: 'level', kind: 'not_finite', count: 300 }],
    });
  });

  describe.each(['/_search', '/_bulk'])(
    'a write of the dead process lands at the next one’s first %s',
    (step) => {
      test.concurrent.each(ID_KINDS)('with %s', async (ids) => {
        const s = await scene({ ids, filled: true, bulk: { concurrency: 1 } });
        const first = s.load();
        const late = await s.proxy.atRows(3, ({ forward }) => first.kill().then(() => forward));
        let landed;
        s.proxy.choose = ({ path }) =>
          path === `/${s.index}${step}`
            ? (exchange) => (landed ??= late()).then(() => pass(exchange))
            : undefined;
        await s.expectLoadedThenUndone(await s.loaded());
        expect(await landed).toMatchObject({ status: 200 });
      });
    },
  );

  test('the last heartbeat of the dead process lands while the next one takes the run up', async () => {
    const s = await scene({ bulk: { concurrency: 1 } });
    const first = s.load();
    await s.proxy.atRows(3, silence);
    const isRunWrite = ({ path, body }) => path === '/_bulk' && body.includes('"kind":"run"');
    const heartbeat = await s.proxy.next(isRunWrite);
    await first.kill();

    const loading = s.loaded();
    const takingUp = await s.proxy.next(isRunWrite);
    await heartbeat.forward();
    await pass(takingUp);
    await s.expectLoadedThenUndone(await loading);
  });

  test.concurrent.each(ID_KINDS)('undo takes back rows that were never answered, with %s', async (ids) => {
    const s = await scene({ ids, filled: ids !== 'upserts', bulk: { concurrency: 1 } });
    const first = s.load();
    await s.proxy.atRows(3, ({ forward }) => forward().then(first.kill));
    const [{ run }] = (await s.command('runs')).runs;
    expect(await s.undo(run)).toMatchObject({ status: 'undone' });
    await s.expectNothingOfOurs();
  });
});

describe('two processes, one file', () => {
  test.concurrent('the first is frozen past its lease, and wakes when the second is done', async () => {
    const s = await scene({ rows: 12_000, bulk: { concurrency: 1 } });
    const first = s.load();
    await s.proxy.atRows(4, (exchange) => first.child.kill('SIGSTOP') && pass(exchange));
    const { length: written } = await s.documents();
    const second = await s.loaded();
    expect(second).toMatchObject({ status: 'succeeded', totals: { created: 12_000 - written } });

    first.child.kill('SIGCONT');
    const { json: woken } = await first.result;
    expect(woken).toMatchObject({
      status: 'interrupted',
      reason: expect.stringMatching(/taken this work over/),
    });
    const resumed = await s.command('resume', woken.run);
    expect(resumed).toMatchObject({ status: 'succeeded', totals: { created: written } });
    await s.expectRows();
  });

  test.concurrent.each(ID_KINDS)('started together, with %s', async (ids) => {
    const s = await scene({ ids });
    // Each is held where it records its run, so that they set off at the same moment.
    const atStart = () => s.proxy.next(({ path }) => path === '/_bulk');
    const loads = [s.loaded()];
    const held = [await atStart()];
    loads.push(s.loaded());
    held.push(await atStart());
    await Promise.all(held.map(pass));
    const reports = await Promise.all(loads);
    reports.sort((a, b) => b.totals.created - a.totals.created);
    expect(reports[1]).toMatchObject({ status: 'succeeded', totals: { created: 0, existing: 3000 } });
    expect(await s.undo(reports[1].run)).toMatchObject({ undo: { documents: 0 } });
    await s.expectLoadedThenUndone(reports[0]);
  });

  test.concurrent.each(ID_KINDS)('the first is killed while the second waits, with %s', async (ids) => {
    const s = await scene({ ids, bulk: { concurrency: 1 } });
    const first = s.load();
    await s.proxy.atRows(4, ({ forward }) => forward());
    const { length: written } = await s.documents();
    const second = s.loaded();
    const runs = async () => (await s.command('runs')).runs;
    await until(async () => (await runs()).some(({ progress }) => /Another run/.test(progress?.waiting)));
    await first.kill();

    const report = await second;
    expect(report).toMatchObject({
      status: 'succeeded',
      totals: { created: 3000 - written, existing: written },
    });
    await s.expectRows();
    expect(await s.undo(report.run)).toMatchObject({ undo: { documents: 3000 - written } });
    const killed = (await runs()).find(({ status }) => status === 'interrupted');
    expect(await s.undo(killed.run)).toMatchObject({ undo: { documents: written } });
    await s.expectNothingOfOurs();
  });
});

test('a cancel from another process stops the run, and the same command goes on with it', async () => {
  const s = await scene();
  let requests = 0;
  const busy = QUICK_FAULTS['503'];
  s.proxy.choose = ({ isRows }) => (isRows && ++requests > 3 ? busy : undefined);
  const loading = s.loaded();
  await until(async () => requests > 3);
  const [stalled] = (await s.command('runs')).runs;
  await s.command('cancel', stalled.run);
  expect(await loading).toMatchObject({ status: 'cancelled', totals: { rejected: 0 } });
  s.proxy.heal();
  const report = await s.loaded();
  expect(report.run).toBe(stalled.run);
  await s.expectLoadedThenUndone(report);
});

test.each(ID_KINDS.slice(0, 2))('an index that is deleted during the load, with %s', async (ids) => {
  const s = await scene({ ids, bulk: { concurrency: 1 } });
  void s.proxy.atRows(4, (exchange) => s.cluster('DELETE', s.index).then(() => pass(exchange)));
  const report = await s.loaded();
  expect(report).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/deleted during the load/),
  });
  expect(report.totals.created).toBe((await s.documents()).length);
  expect(await s.undo(report.run)).toMatchObject({ undo: { documents: report.totals.created } });
  await s.expectNothingOfOurs();

  await s.cluster('DELETE', s.index);
  await s.expectLoaded(await s.loaded());
});

test('a long load notices a deleted index before its end', async () => {
  const s = await scene({ rows: 10_000, row: wide, bulk: { bytes: 200_000, concurrency: 1 } });
  void s.proxy.atRows(1, async (exchange) => {
    await s.cluster('DELETE', s.index);
    await sleep(WATCH_EVERY_MS);
    await pass(exchange);
  });
  const { reason, totals } = await s.loaded();
  expect(reason).toMatch(/deleted during the load/);
  expect(totals.created).toBeLessThan(10_000);
});

test('a file that changes while it is read is not loaded, and none of its new bytes get in', async () => {
  const s = await scene({ rows: 30_000, row: wide, bulk: { bytes: 1_000_000, concurrency: 1 } });
  const original = readFileSync(s.file);
  void s.proxy.atRows(1, (exchange) => {
    writeFileSync(s.file, original.toString('latin1').replaceAll('xxxx', 'yyyy'), {
      encoding: 'latin1',
      flag: 'r+',
    });
    return pass(exchange);
  });
  const { files, totals } = await s.loaded();
  expect(files).toMatchObject([{ status: 'failed', reason: expect.stringMatching(/changed while/) }]);

  writeFileSync(s.file, original);
  const { totals: rest } = await s.loaded();
  expect(rest).toMatchObject({ existing: totals.created, created: 30_000 - totals.created });
  await s.expectRows();
});
