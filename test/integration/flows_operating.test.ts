/** Schedules, alerts, events, metrics and the history of flows. */
import { once } from 'events';
import { rmSync } from 'fs';
import { createServer } from 'http';
import { join } from 'path';
import { json } from 'stream/consumers';
import { request } from '../support/api';
import { cli, LEDGER } from '../support/cli';
import { eventually, flowScenes, folderFlow } from '../support/flows';
import { standalone } from '../support/host';
import { ask, newFolder, newName, put, valuesOf } from '../support/loading';
import { filesIn } from '../support/outputs';

const alerts = [];
let refusing = false;
const receiver = createServer(async (post, reply) => {
  const alert = await json(post);
  if (!refusing) alerts.push(alert);
  reply.writeHead(refusing ? 500 : 204).end();
});
const webhook = () => `http://127.0.0.1:${receiver.address().port}/hush`;
beforeAll(() => once(receiver.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => receiver.close().closeAllConnections());

const { scene, top, host } = flowScenes(() => ({ flows: { webhook: webhook() } }));
const alertsOf = ({ name }) => alerts.filter(({ flow }) => flow === name);
const told = (flow, ...expected) =>
  eventually(
    () => alertsOf(flow).map(({ kind, status }) => `${kind} ${status}`),
    (all) => expect(all).toEqual(expected),
  );
const BAD = 'n,v\n1,a\n2,MARKER,more\n';

test('on two servers, a scheduled flow raises one alert for a bad export, and one when it is mended', async () => {
  const settings = { ledgerIndex: host().ledger, writableRoots: ['top'], flows: { webhook: webhook() } };
  const other = await standalone.start({ roots: { top }, settings });
  try {
    const flow = await scene(
      { 'a.csv': BAD },
      { format: 'ndjson' },
      { source: { schedule: { cron: '* * * * * *' } } },
    );
    await flow.call('startFlow');
    await flow.reaches({ instances: 2, attention: [{ kind: 'failed' }] });
    await told(flow, 'failed firing');
    expect(alertsOf(flow)[0]).toMatchObject({
      files: [{ path: 'a.csv' }],
      text: expect.stringContaining('a.csv'),
    });
    expect(host().log() + other.log()).toMatch(/Flow \S+: "a.csv" failed .*rejected/);

    const listed = await cli(['flows', '--ledger', host().ledger]);
    expect(listed).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(`${flow.name} +running.*has failed`),
    });
    const metrics = await request(host(), 'getFlowMetrics');
    expect(metrics.headers.get('content-type')).toContain('text/plain');
    expect(metrics.body).toContain(`\nparquet_ingest_flow_attention{flow="${flow.name}",kind="failed"} 1\n`);

    put(join(flow.from, 'a.csv'), 'n,v\n1,a\n');
    await told(flow, 'failed firing', 'failed resolved');
    await flow.call('stopFlow');
    expect((await cli(['flows', '--ledger', host().ledger])).code).toBe(0);
    const events = await ask('GET', `${host().ledger}_events/_search?size=1000`);
    expect(JSON.stringify([alerts, events])).not.toContain('MARKER');
  } finally {
    await other.stop();
  }
});

test('a scheduled sync raises an alert for a bad export, clears it, and follows a file that goes', async () => {
  const index = newName();
  const source = { after: 'keep', schedule: { cron: '* * * * * *' } };
  const files = { 'a.csv': 'n,v\n1,a\n2,b\n', 'b.csv': 'n,v\n3,c\n4,MARKER,more\n' };
  const flow = await scene(files, { type: 'index', index, sync: { to: 'all' } }, { source });
  const holds = (...expected) =>
    eventually(
      () => valuesOf(index, 'n'),
      (values) => expect(values).toEqual(expected),
    );
  await flow.call('startFlow');
  await told(flow, 'failed firing');
  put(join(flow.from, 'b.csv'), 'n,v\n3,c\n');
  await holds(1, 2, 3);
  await told(flow, 'failed firing', 'failed resolved');
  rmSync(join(flow.from, 'b.csv'));
  await holds(1, 2);
  await flow.call('stopFlow');
});

test('a schedule takes nothing before its time, and makes up a time that was missed', async () => {
  const schedule = { cron: '0 0 29 2 *', timeZone: 'Asia/Tokyo' };
  const flow = await scene({ 'a.log': 'a\n', 'b.log': 'b\n' }, {}, { source: { schedule, filesPerPoll: 1 } });
  expect((await flow.call('startFlow')).status.nextPollAt).toMatch(/-02-28T15:00:00/);
  const scheduled = () => ask('GET', `${host().ledger}/_doc/flow_activity:${flow.name}`);
  await eventually(scheduled, ({ _source }) => expect(_source.json).toContain('doneUpTo'));
  await flow.call('stopFlow');
  expect(filesIn(flow.from)).toHaveLength(2);
  await flow.editRecord(
    `flow_activity:${flow.name}`,
    (record) => (record.schedule = { doneUpTo: 0, holder: 'dead' }),
  );
  await flow.call('startFlow');
  await flow.reaches({ queue: { done: 2 } });
  await flow.call('stopFlow');
  expect((await flow.call('listFlowChanges')).changes.map(({ action }) => action)).toContain('started');
});

test('a flow that is stuck or late says so, and says when that clears', async () => {
  const flow = await scene({}, {}, { alerts: { stuckAfter: '1s', expectEvery: '1s' } });
  await flow.call('startFlow');
  rmSync(flow.from, { recursive: true });
  await eventually(
    () =>
      alertsOf(flow)
        .map(({ kind }) => kind)
        .sort(),
    (kinds) => expect(kinds).toEqual(['late', 'stuck']),
  );
  await flow.edit({
    alerts: { stuckAfter: '1m', expectEvery: '1h' },
    source: { ...flow.definition.source, directory: flow.name },
  });
  await eventually(flow.status, ({ lastError, attention }) =>
    expect([lastError, attention]).toEqual([undefined, []]),
  );
  await flow.call('stopFlow');
  await eventually(
    () => alertsOf(flow).map(({ status }) => status),
    (all) => expect(all).toEqual(['firing', 'firing', 'resolved', 'resolved']),
  );
});

test('a held file raises an alert, which a retry clears', async () => {
  const flow = await scene(
    { 'a.csv': 'n\n1\n' },
    { type: 'index', index: newName() },
    { source: { after: 'keep' } },
  );
  await flow.once();
  put(join(flow.from, 'a.csv'), 'n\n22\n');
  await flow.once();
  await told(flow, 'failed firing');
  expect(host().log()).toContain(`Flow ${flow.name}: "a.csv" is held`);
  await flow.call('retryFlowFiles', { onChange: 'replace' });
  await flow.once();
  await told(flow, 'failed firing', 'failed resolved');
});

test('a single pass alerts once for a file, repeats what the webhook refused, and keeps its address secret', async () => {
  const name = newName();
  const config = put(join(newFolder(), 'config.yml'), 'flows: { webhook: { env: HOOK } }');
  const { at, file } = folderFlow({ name, source: { fileFilter: '.*' } });
  const pass = () => cli(['run', file, '--once', '--config', config], { env: { HOOK: webhook() } });
  put(at('a.parquet'), 'not parquet');
  refusing = true;
  const { stderr } = await pass().finally(() => (refusing = false));
  expect([stderr.includes('did not take an alert (500)'), stderr.includes('hush')]).toEqual([true, false]);
  expect(stderr).toContain('a.parquet: failed. This is not a Parquet file');
  await pass();
  put(at('b.parquet'), 'not parquet');
  await pass();
  expect(alertsOf({ name }).map(({ files }) => files.map(({ path }) => path))).toEqual([
    ['a.parquet'],
    ['b.parquet'],
  ]);
  expect((await cli(['flows', '--remove', name, '--json'])).json).toEqual({ flows: [] });
});

test("a file that went only to a folder is found by its name, and counts in the flow's chart", async () => {
  const moveTo = { root: 'top', directory: newName() };
  const flow = await scene(
    { 'Visits.csv': 'n\n1\n2\n', 'other.csv': BAD },
    { format: 'avro' },
    { source: { after: 'move', moveTo } },
  );
  await flow.once();
  const { events } = await flow.call('listFlowEvents', { file: 'visit' });
  expect(events).toMatchObject([
    { event: 'moved', file: 'Visits.csv', targets: [`top/${moveTo.directory}`] },
    { event: 'done', targets: [`top/${flow.name}/out/Visits.avro`] },
  ]);
  expect((await flow.files('done'))[0].movedTo).toBe(`top/${moveTo.directory}`);
  const { points } = await flow.call('getFlowChart');
  const total = (key) => points.reduce((sum, point) => sum + point[key], 0);
  expect([points.length, total('files'), total('failed'), total('rows')]).toEqual([48, 1, 1, 2]);
});

test('events are dropped after retentionDays', async () => {
  const name = newName();
  const { at, once: pass } = folderFlow({ name, destinations: [{ type: 'folder', directory: newFolder() }] });
  put(at('a.parquet'), 'bytes');
  const kept = async (...args) => {
    await pass(...args);
    await ask('POST', `${LEDGER}_events/_refresh`);
    return (await ask('POST', `${LEDGER}_events/_count`, { query: { term: { flow: name } } })).count;
  };
  const config = put(join(newFolder(), 'config.yml'), 'retentionDays: 0.000000001');
  expect([await kept(), await kept('--config', config)]).toEqual([2, 0]);
  await cli(['flows', '--remove', name]);
});

test('who did what is kept with each revision, also after the flow is deleted', async () => {
  const flow = await scene({ 'a.csv': 'n\n1\n', 'b.parquet': 'bad' }, { type: 'index', index: newName() });
  await flow.edit({ description: 'Second thoughts' });
  await flow.once();
  const [{ run }] = await flow.files('done');
  await request(host(), 'undoRun', { run });
  await flow.call('retryFlowFiles');
  await flow.call('discardFlowFiles', { ids: (await flow.files('queued')).map(({ id }) => id) });
  await flow.call('stopFlow');
  await flow.call('removeFlow');
  const { changes } = await flow.call('listFlowChanges');
  expect(changes.reverse()).toMatchObject([
    {
      action: 'created',
      user: expect.any(String),
      revision: 1,
      yaml: expect.not.stringContaining('thoughts'),
    },
    { action: 'edited', revision: 2, yaml: expect.stringContaining('Second thoughts') },
    { action: 'ran once' },
    { action: 'undid', detail: `run ${run}` },
    { action: 'retried', detail: '1 file' },
    { action: 'discarded', detail: '"b.parquet"' },
    { action: 'stopped' },
    { action: 'deleted' },
  ]);
});
