/**
 * A scheduled sync from Azure tells once of a bad export, and once that it is mended.
 * @needs azure
 */
import { once } from 'events';
import { readFileSync } from 'fs';
import { createServer } from 'http';
import { json } from 'stream/consumers';
import { eventually, saveFlow } from '../support/flows';
import { standalone } from '../support/host';
import { ask, newFolder, newName, parquet, valuesOf } from '../support/loading';
import { startAzure } from '../support/stores';

const alerts = [];
const receiver = createServer(async (post, reply) => {
  alerts.push(await json(post));
  reply.writeHead(204).end();
});

let azure, root, sasToken, host;
beforeAll(async () => {
  [azure] = await Promise.all([startAzure(), once(receiver.listen(0, '127.0.0.1'), 'listening')]);
  [root, sasToken] = [await azure.newRoot(), azure.server.sas('rl')];
  host = await standalone.start({
    roots: { blobs: { ...root.config, accountKey: undefined, sasToken } },
    settings: { flows: { directory: newFolder(), webhook: `http://127.0.0.1:${receiver.address().port}/` } },
  });
});
afterAll(async () => {
  await Promise.all([host.stop(), azure.stop()]);
  receiver.close().closeAllConnections();
});

const exported = (...n) => readFileSync(parquet({ n }));
const CUT_OFF = exported(2, 3).subarray(0, 100);

async function scheduledSync(to) {
  const [name, index] = [newName(), newName()];
  const flow = await saveFlow(host, {
    name,
    source: {
      type: 'folder',
      root: 'blobs',
      directory: name,
      settleTime: '0s',
      schedule: { cron: '* * * * * *' },
    },
    destinations: [{ type: 'index', index, sync: { to } }],
  });
  const told = () =>
    alerts.filter(({ flow }) => flow === name).map(({ kind, status }) => `${kind} ${status}`);
  const activityUrl = `${host.ledger}/_doc/flow_activity:${name}`;
  return {
    ...flow,
    told,
    activity: async () => JSON.parse((await ask('GET', activityUrl))._source.json),
    holds: (...rows) =>
      eventually(
        () => valuesOf(index, 'n'),
        (values) => expect(values).toEqual(rows),
      ),
    tells: (...expected) => eventually(told, (all) => expect(all).toEqual(expected)),
    /** Azure gives times in seconds, and each export must be newer than the last. */
    async put(file, content) {
      const second = Math.floor(Date.now() / 1000);
      await eventually(Date.now, (now) => expect(Math.floor(now / 1000)).toBeGreaterThan(second));
      await root.put(`${name}/${file}`, content);
    },
  };
}

/** Returns after another scheduled pass has begun and ended. */
async function nextPass(flow) {
  const now = Date.now();
  await eventually(flow.activity, ({ schedule }) => expect(schedule.doneUpTo).toBeGreaterThan(now));
}

/** Returns after every flow was checked for alerts again: checks never overlap, and each raises one of these. */
async function nextCheck() {
  for (let n = 0; n < 2; n++) {
    const source = { type: 'folder', root: 'blobs', directory: 'empty' };
    const flow = await saveFlow(host, {
      source,
      destinations: [{ type: 'index' }],
      alerts: { expectEvery: '1ms' },
    });
    await flow.call('startFlow');
    await eventually(
      () => alerts.map(({ flow }) => flow),
      (names) => expect(names).toContain(flow.name),
    );
    await flow.call('stopFlow');
  }
}

test.concurrent.each([
  ['all', 'tuesday.parquet', [1, 2, 3]],
  ['newest', 'tuesday.parquet', [2, 3]],
  ['newest', 'wednesday.parquet', [2, 3]],
])('a sync to %s raises one alert, and one when a good %s comes', async (to, mended, rows) => {
  const flow = await scheduledSync(to);
  await flow.put('monday.parquet', exported(1));
  await flow.call('startFlow');
  await flow.holds(1);

  await flow.put('tuesday.parquet', CUT_OFF);
  await flow.tells('failed firing');
  // The schedule goes on, and the flow does not count as stuck, which would be a second alert.
  await nextPass(flow);
  const now = new Date().toISOString();
  await eventually(flow.activity, ({ healthyAt }) => expect(healthyAt > now).toBe(true));
  await nextCheck();
  expect(flow.told()).toEqual(['failed firing']);
  expect((await flow.status()).lastError.message).toContain('tuesday.parquet');
  await flow.holds(1);

  await flow.put(mended, exported(2, 3));
  await flow.holds(...rows);
  await flow.tells('failed firing', 'failed resolved');
  await nextPass(flow);
  await nextCheck();
  expect(flow.told()).toEqual(['failed firing', 'failed resolved']);
  await eventually(flow.status, ({ lastError, attention }) =>
    expect([lastError, attention]).toEqual([undefined, []]),
  );
  await flow.call('stopFlow');

  const ledger = await ask('GET', `${host.ledger}*/_search?size=1000&expand_wildcards=all`);
  const signature = new URLSearchParams(sasToken).get('sig');
  for (const secret of [signature, encodeURIComponent(signature)])
    expect(JSON.stringify([alerts, ledger, host.log()])).not.toContain(secret);
});
