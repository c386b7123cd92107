/**
 * The real security plugin, with its stock configuration and the role of the manual. All tests share one node.
 * @needs security
 */
import { createHmac } from 'crypto';
import { readFileSync } from 'fs';
import { setTimeout as sleep } from 'timers/promises';
import { parse } from 'yaml';
import { ENDPOINTS } from '../../common/api';
import { settled } from '../../scripts/lib/api';
import version1 from '../fixtures/ledger/version_1.json';
import { request } from '../support/api';
import { cli } from '../support/cli';
import { eventually, flowFile, QUICK, saveFlow } from '../support/flows';
import { hosts, standalone } from '../support/hosts';
import { IRIS, newFolder, parquet, put, upTo } from '../support/loading';
import { blocks, firstColumn, textOf } from '../support/manual';
import { startGuard } from '../support/secured';
import { startSecuredNode } from '../support/secured_node';

const LEDGER = '.parquet_ingest';
const { parquet_loader: ROLE } = parse(blocks.get('security#the-least-privileges-of-a-loader yaml'));
const allowedRoles = ['all_access', 'parquet_loader'];

const root = newFolder();
put(`${root}/iris.parquet`, readFileSync(IRIS));
let names = 0;
const newIndex = () => `sales-${names++}`;

let node;
const users = {};
beforeAll(async () => {
  // The setting only lets the last tests add a login by token.
  const settings = { 'plugins.security.unsupported.restapi.allow_securityconfig_modification': true };
  node = await startSecuredNode({ settings });
  await node.putRole('parquet_loader', ROLE);
  await node.putRole('sites', { description: 'It may only post to flows.' });
  users.admin = node.admin;
  const roles = { loader: 'parquet_loader', service: 'parquet_loader', site: 'sites', viewer: 'kibana_user' };
  for (const [name, role] of Object.entries(roles)) users[name] = await node.addUser(name, [role]);
}, 300_000);
afterAll(() => node?.kill());

/** The stock configuration gives this role to everyone, and some cluster rights with it. */
const withdrawStockRights = () => node.request('DELETE', '_plugins/_security/api/rolesmapping/own_index');

async function countOf(index) {
  await node.request('POST', `${index}/_refresh`);
  return (await node.request('GET', `${index}/_count`)).body.count;
}

function byCommandLine(user) {
  const run = async (...args) => (await cli([...args, '--json'], { env: user.env })).json;
  return {
    load: (path, index, { onChange, id, type } = {}) =>
      run(
        'load',
        `${root}/${path}`,
        '--index',
        index,
        ...(onChange ? ['--on-change', onChange] : []),
        ...(id ? ['--id', id] : []),
        ...(type ? ['--type', `v=${type}`] : []),
      ),
    verify: (index) => run('verify', index),
    undo: (id) => run('undo', id, '--yes'),
    rejected: async (id) => [JSON.parse((await cli(['rejected', id], { env: user.env })).stdout)],
    trace: async (id, index) => (await run('trace', id, '--index', index)).origins,
    history: async (index) => (await run('runs', '--index', index)).runs,
  };
}

/** A refusal throws, wherever it shows. */
function byApi(host, user) {
  async function call(name, input) {
    const { status, body } = await request(host, name, input, user);
    if (status !== 200) throw new Error(body.message);
    return body;
  }
  async function toEnd(name, input) {
    const report = await settled(host.apiUrl, (await call(name, input)).run, user.headers);
    const reason = report.reason ?? report.files[0]?.reason;
    if (reason && report.totals.rejected === 0) throw new Error(reason);
    return report;
  }
  return {
    call,
    load(path, index, { onChange, id, type } = {}) {
      const options = { index, id, fields: type && { v: { type } } };
      return toEnd('startRun', { sources: [{ root: 'data', path }], onChange, options });
    },
    verify: (index) => call('verifyIndex', { index }),
    undo: (run) => toEnd('undoRun', { run }),
    rejected: async (run) => (await call('listRejected', { run })).rows,
    trace: async (id, index) => (await call('trace', { id, index })).origins,
    history: async (index) => (await call('listRuns', { index })).runs,
  };
}

async function loadsAndUndoesIris(door, { username }) {
  const index = newIndex();
  const first = await door.load('iris.parquet', index);
  const proofs = [{ expected: 150, found: 150, count: 150 }];
  expect(first).toMatchObject({ status: 'succeeded', user: username, totals: { created: 150 }, proofs });
  expect(await door.verify(index)).toMatchObject({ expected: 150, missing: 0 });
  expect((await door.undo(first.run)).status).toBe('undone');
  expect(await countOf(index)).toBe(0);
}

async function doesTheRest(door) {
  const [index, keyed] = [newIndex(), newIndex()];
  const path = `${index}.parquet`;
  parquet({ v: ['10.0.0.1', '::1'] }, `${root}/${path}`);
  await door.load(path, index);
  expect((await door.load(path, index)).totals).toMatchObject({ created: 0, existing: 2 });
  parquet({ v: ['10.0.0.2', '::2', 'none'], key: ['a', 'b', 'c'] }, `${root}/${path}`);
  const { files } = await door.load(path, index, { onChange: 'replace' });
  expect([files[0].created, files[0].removed, await countOf(index)]).toEqual([3, 2, 3]);
  expect(await door.history(index)).toHaveLength(3);

  const { run } = await door.load(path, keyed, { id: 'key', type: 'ip' });
  expect(await door.rejected(run)).toMatchObject([{ row: 3 }]);
  expect(await door.trace('b', keyed)).toMatchObject([{ row: 2, run }]);
}

/** The first load is the loader's, so that its role has to create the ledger. */
test.each(['loader', 'admin'])('the command line does all its work as %s', async (name) => {
  await loadsAndUndoesIris(byCommandLine(users[name]), users[name]);
  await doesTheRest(byCommandLine(users[name]));
});

test('a new index gets the shards of its preview, whatever its user may read', async () => {
  const config = put(`${newFolder()}/config.json`, JSON.stringify({ limits: { maxShardBytes: 100 } }));
  const file = put(`${newFolder()}/rows.csv`, `n\n${'1234\n'.repeat(50)}`);
  const reading = ['index_template/get', 'index_template/simulate_index', 'template/get'];
  await node.putRole('templates', { cluster_permissions: reading.map((right) => `indices:admin/${right}`) });
  const reader = await node.addUser('reader', ['parquet_loader', 'templates']);
  for (const [user, shown, created] of [
    [users.loader, /Shards: left to the cluster.*may not read index templates.*3 would suit/, '1'],
    [reader, /Shards: 3\..*may not count the nodes/, '3'],
    [users.admin, /Shards: 3\..*on 1 data node/, '3'],
  ]) {
    const index = newIndex();
    const run = (command) => cli([command, file, '--index', index, '--config', config], { env: user.env });
    expect((await run('preview')).stdout).toMatch(shown);
    expect((await run('load')).code).toBe(0);
    const { body } = await node.request('GET', `${index}/_settings`);
    expect(body[index].settings.index.number_of_shards).toBe(created);
  }
});

test('the command line names wrong credentials without repeating them', async () => {
  const { code, stdout, stderr } = await cli(['load', IRIS], { env: node.user('loader', 'wrong-horse').env });
  expect([code, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(/^OpenSearch did not accept the credentials.*\n$/),
  ]);
  expect(stderr).not.toContain('horse');
});

describe.each(hosts)('$name', ({ start }) => {
  let host;
  beforeAll(async () => {
    const { username, password } = users.service;
    const settings = { allowedRoles, flows: { serviceAccount: { username, password } } };
    host = await start({ secured: node, roots: { data: root }, settings });
  }, 300_000);
  afterAll(() => host?.stop());

  test.each(['loader', 'admin'])('does all its work as %s', async (name) => {
    await loadsAndUndoesIris(byApi(host, users[name]), users[name]);
    await doesTheRest(byApi(host, users[name]));
  });

  test("the loader's role lists indices, and is told of those that it may not read", async () => {
    const [own, foreign] = [newIndex(), `not-${newIndex()}`];
    const loader = byApi(host, users.loader);
    await loader.load('iris.parquet', own);
    await byApi(host, users.admin).load('iris.parquet', foreign);
    expect(await loader.call('getIndex', { index: own })).toMatchObject({ count: 150, recorded: 150 });
    const { indices } = await loader.call('listIndices', { search: foreign });
    expect(indices).toMatchObject([{ index: foreign, problem: expect.stringContaining('lacks the right') }]);
    expect((await loader.call('listTargets', {})).names).toContain(own);
  });

  test("a run has its user's rights, and a refusal names the index and the right", async () => {
    await expect(byApi(host, users.loader).load('iris.parquet', 'payroll')).rejects.toThrow(
      'the user "loader" lacks the right indices:admin/get on the index "payroll"',
    );
    const asked = { sources: [{ root: 'data', path: 'iris.parquet' }] };
    const [{ plan, problems }] = (await byApi(host, users.loader).call('preview', asked)).plans;
    expect([plan.fields.length, problems]).toMatchObject([5, [{ code: 'missing_right' }]]);
  });

  test('every route refuses a kibana_user, a sender and a stranger', async () => {
    const callers = [users.viewer, users.site, {}];
    for (const endpoint of Object.keys(ENDPOINTS)) {
      const replies = await Promise.all(callers.map((user) => request(host, endpoint, {}, user)));
      expect([endpoint, ...replies.map(({ status }) => status)]).toEqual([endpoint, 403, 403, 401]);
    }
  });

  test('a flow takes posts from its sender role, and writes as the service account', async () => {
    const index = newIndex();
    const save = (into, source = {}) =>
      saveFlow(
        host,
        { source: { type: 'http', ...source }, destinations: [{ type: 'index', index: into }] },
        users.admin,
      );
    const [flow, barred] = [await save(index, { senderRoles: ['sites'] }), await save('payroll')];
    await expect(barred.call('startFlow')).rejects.toThrow(
      /"service" lacks the right .* on the index "payroll"/,
    );
    await flow.call('startFlow');
    const post = (to, name) => to.post(readFileSync(parquet({ v: [name] })), users[name]?.headers);
    const senders = ['site', 'admin', 'viewer', 'nobody'];
    const replies = await Promise.all([...senders.map((name) => post(flow, name)), post(barred, 'site')]);
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 403, 401, 403]);
    await flow.reaches({ queue: { done: 2 } });
    expect(await countOf(index)).toBe(2);
    const runs = await byApi(host, users.admin).history(index);
    expect(new Set(runs.map(({ user }) => user))).toEqual(new Set(['service']));
    expect(JSON.stringify(await flow.files())).toContain('"http.remote.user":"site"');
    await flow.call('stopFlow');
  });

  test('keeps no credential', async () => {
    const { body } = await node.request('GET', `${LEDGER}/_search?size=10000`);
    const kept = JSON.stringify(body) + host.log();
    expect(kept).toContain('"kind":"request"');
    const secrets = Object.values(users).flatMap(({ password, headers }) => [
      password,
      headers.authorization.slice(6),
    ]);
    expect(secrets.filter((secret) => kept.includes(secret))).toEqual([]);
  });
});

test('a kibana_user can neither read nor change the ledger', async () => {
  const before = await countOf(LEDGER);
  const { _id } = (await node.request('GET', `${LEDGER}/_search`)).body.hits.hits[0];
  const record = `${LEDGER}/_doc/${encodeURIComponent(_id)}`;
  for (const [method, path, body] of [
    ['GET', `${LEDGER}/_search`],
    ['GET', record],
    ['PUT', record, {}],
    ['DELETE', record],
    ['DELETE', LEDGER],
  ])
    expect([method, path, (await users.viewer.request(method, path, body)).status]).toEqual([
      method,
      path,
      403,
    ]);
  const { message } = await byCommandLine(users.viewer).load('iris.parquet', 'viewer');
  expect(message).toContain(`on the index "${LEDGER}"`);
  expect([before > 0, await countOf(LEDGER)]).toEqual([true, before]);
});

test('no flow starts without a service account', async () => {
  const host = await standalone.start({ secured: node });
  const recipe = { source: { type: 'http' }, destinations: [{ type: 'index', index: newIndex() }] };
  const flow = await saveFlow(host, recipe, users.admin);
  await expect(flow.call('startFlow').finally(host.stop)).rejects.toThrow('flows.serviceAccount');
});

describe('the role has no right to spare', () => {
  const ledgerIndex = `${LEDGER}_trial`;
  const lists = [{ allowed_actions: ROLE.cluster_permissions }, ...ROLE.index_permissions];
  const rights = lists.flatMap(({ index_patterns = ['the cluster'], allowed_actions }, list) =>
    allowed_actions.map((right) => ({ right, on: index_patterns[0], list })),
  );
  let host, user;
  beforeAll(async () => {
    put(
      `${root}/large.ndjson`,
      upTo(90)
        .map((n) => JSON.stringify({ n, text: 'a b'.repeat(17_000) }))
        .join('\n'),
    );
    await withdrawStockRights();
    await node.putRole('trial', ROLE);
    user = await node.addUser('trial', ['trial']);
    host = await standalone.start({
      secured: node,
      roots: { data: root },
      settings: { allowedRoles: ['trial'], ledgerIndex },
    });
  });
  afterAll(() => host?.stop());

  async function everything(role) {
    await node.putRole('trial', role);
    await node.request('DELETE', ledgerIndex);
    const [door, index] = [byApi(host, user), newIndex()];
    await door.call('status');
    await loadsAndUndoesIris(door, user);
    await doesTheRest(door);
    await door.load('large.ndjson', index);
    await door.call('viewIndex', { index });
    const flow = { source: { type: 'http' }, destinations: [{ type: 'index', index }] };
    await (await saveFlow(host, flow, user)).call('removeFlow');
    // The ledger of an earlier release lacks fields.
    const { mappings } = (await node.request('GET', `${ledgerIndex}/_mapping`)).body[ledgerIndex];
    await node.request('DELETE', ledgerIndex);
    await node.request('PUT', ledgerIndex, {
      mappings: { ...mappings, properties: { kind: mappings.properties.kind } },
    });
    await door.load('iris.parquet', newIndex());
  }

  test('all of them are enough', () => everything(ROLE));

  test("they are enough to sync, and with a swapper's to swap and to undo that", async () => {
    const { parquet_swapper: swapper } = parse(blocks.get('sync#rights yaml'));
    const [index, env] = [newIndex(), { ...user.env, PARQUET_INGEST_LEDGER: ledgerIndex }];
    const run = async (...args) => (await cli([...args, '--json'], { env })).json;
    const sync = (rows, ...args) => run('sync', parquet({ n: upTo(rows) }), '--index', index, ...args);
    await node.putRole('trial', ROLE);
    expect(await sync(4)).toMatchObject({ status: 'succeeded' });
    const index_permissions = [...ROLE.index_permissions, ...swapper.index_permissions];
    await node.putRole('trial', { ...ROLE, index_permissions });
    const swaps = [await sync(5, '--swap'), await sync(6, '--swap')];
    expect(swaps).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
    expect(await countOf(`${index}-*`)).toBe(6);
    await run('undo', swaps[1].run, '--yes');
    expect([await countOf(index), await countOf(`${index}-*`)]).toEqual([5, 5]);
  });

  test('with the optional ones, templates, pipelines and data streams work too', async () => {
    const optional = (heading) => firstColumn(textOf('security'), heading);
    const onTargets = {
      index_patterns: ['sales-*'],
      allowed_actions: optional('Optional right on the index'),
    };
    await everything({
      cluster_permissions: [...ROLE.cluster_permissions, ...optional('Optional right on the cluster')],
      index_permissions: [...ROLE.index_permissions, onTargets],
    });
    const stream = newIndex();
    await node.request('PUT', `_ingest/pipeline/${stream}`, {
      processors: [{ set: { field: 'added', value: 1 } }],
    });
    const template = { settings: { default_pipeline: stream } };
    await node.request('PUT', `_index_template/${stream}`, {
      index_patterns: [stream],
      data_stream: {},
      template,
    });
    put(`${root}/events.ndjson`, '{"@timestamp":"2024-03-15T10:00:00Z","v":[0.5,1.5]}\n');
    const door = byApi(host, user);
    const [{ target, notices }] = (
      await door.call('preview', {
        sources: [{ root: 'data', path: 'events.ndjson' }],
        options: { index: stream },
      })
    ).plans;
    expect([target, notices.join()]).toEqual(['new_data_stream', expect.stringContaining('index template')]);
    const { run, status } = await door.load('events.ndjson', stream);
    expect([status, (await door.undo(run)).undo.documents]).toEqual(['succeeded', 1]);
  });

  test.each(rights)('$right on $on is needed, and its refusal says so', async ({ right, on, list }) => {
    const [cluster, ...indices] = lists.map((each, at) => ({
      ...each,
      allowed_actions: each.allowed_actions.filter((other) => at !== list || other !== right),
    }));
    const refusal = await everything({
      cluster_permissions: cluster.allowed_actions,
      index_permissions: indices,
    }).catch(String);
    expect(refusal).toContain(right.replace('*', ''));
    expect(refusal).toContain(list === 0 ? 'on the cluster' : `on the index "${on.replace('*', '')}`);
  });
});

test("a loader's role is enough to create, write, read and trim the events index", async () => {
  await withdrawStockRights();
  const { username, password, env } = users.service;
  const ledgerIndex = `${LEDGER}_watched`;
  const events = `${ledgerIndex}_events`;
  const settings = { allowedRoles, ledgerIndex, flows: { serviceAccount: { username, password } } };
  const host = await standalone.start({ secured: node, settings });
  try {
    const recipe = { source: { type: 'http' }, destinations: [{ type: 'index', index: newIndex() }] };
    const flow = await saveFlow(host, recipe, users.loader);
    await flow.post(readFileSync(IRIS), { ...users.loader.headers, filename: 'iris.parquet' });
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, instances: 0 });
    await eventually(
      async () => (await flow.call('listFlowEvents')).events.map(({ event, user }) => user ?? event).sort(),
      (all) => expect(all).toEqual(['done', 'loaded', 'loader', 'loader']),
    );
    expect(Math.max(...(await flow.call('getFlowChart')).points.map(({ rows }) => rows))).toBe(150);
    expect(host.log()).not.toContain('cannot be kept');
  } finally {
    await host.stop();
  }
  expect((await users.viewer.request('GET', `${events}/_search`)).status).toBe(403);

  await node.request('DELETE', events);
  const destinations = [{ type: 'index', index: newIndex() }];
  const file = flowFile({ source: { ...QUICK, directory: root, fileFilter: 'iris.parquet' }, destinations });
  const kept = async (config) => {
    const args = ['--ledger', ledgerIndex, '--config', put(`${newFolder()}/config.yml`, config)];
    const { code, stderr } = await cli(['run', file, '--once', ...args], { env });
    expect([code, stderr]).toEqual([0, expect.not.stringContaining('cannot be kept')]);
    return countOf(events);
  };
  expect([await kept('retentionDays: 1'), await kept('retentionDays: 0.000000001')]).toEqual([2, 0]);
});

describe('with a login by token', () => {
  const KEY = 'a signing key for this test alone, long enough for HMAC with SHA-256';
  const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  function token(sub, seconds) {
    const exp = Math.ceil(Date.now() / 1000) + seconds;
    const claims = `${encoded({ alg: 'HS256' })}.${encoded({ sub, roles: 'admin', exp })}`;
    const signature = createHmac('sha256', KEY).update(claims).digest('base64url');
    return { headers: { authorization: `Bearer ${claims}.${signature}` }, expiresAt: exp * 1000 };
  }

  beforeAll(async () => {
    const config = { signing_key: btoa(KEY), roles_key: 'roles', jwt_clock_skew_tolerance_seconds: 0 };
    const value = {
      ...{ http_enabled: true, order: 0, authentication_backend: { type: 'noop' } },
      http_authenticator: { type: 'jwt', challenge: false, config },
    };
    const patch = [{ op: 'add', path: '/config/dynamic/authc/token', value }];
    expect((await node.request('PATCH', '_plugins/_security/api/securityconfig', patch)).status).toBe(200);
  });

  test.each(hosts)(
    '$name: a run outlives its token, and goes on when its user is back',
    async ({ start }) => {
      const index = newIndex();
      let login;
      let bulks = 0;
      // It holds the rows after the first request back until the token has expired.
      const slow = ({ url }) =>
        url.startsWith(`/${index}/_bulk`) && ++bulks > 1
          ? sleep(Math.max(0, login.expiresAt + 1000 - Date.now()))
          : undefined;
      const guard = await startGuard(slow, undefined, node.url, node.ca);
      const settings = { bulk: { bytes: 100_000, concurrency: 1 } };
      const host = await start({ secured: node, opensearchUrl: guard.url, roots: { data: root }, settings });
      try {
        parquet({ n: upTo(50_000) }, `${root}/long.parquet`);
        await request(host, 'preview', { sources: [{ root: 'data', path: 'long.parquet' }] }, users.admin);
        login = token('ada', 10);
        const { run } = await byApi(host, login).call('startRun', {
          sources: [{ root: 'data', path: 'long.parquet' }],
          options: { index },
        });
        const paused = await settled(host.apiUrl, run, token('someone else', 600).headers);
        expect(paused).toMatchObject({ status: 'paused', diagnostic: { code: 'unauthenticated' } });
        expect(await countOf(index)).toBe(paused.totals.created);
        expect((await request(host, 'status', {}, login)).status).toBe(401);

        const back = token('ada', 600);
        await Promise.all([1, 2].map(() => byApi(host, back).call('status')));
        const done = await settled(host.apiUrl, run, users.admin.headers);
        expect(done).toMatchObject({
          status: 'succeeded',
          user: 'ada',
          totals: { created: 50_000, existing: 0 },
        });
        await byApi(host, back).undo(run);
        expect(await countOf(index)).toBe(0);
      } finally {
        await host.stop();
        guard.stop();
      }
    },
    300_000,
  );
});

test("what a failed load of the first release left behind is cleared by an admin's first command", async () => {
  await node.request('PUT', '.opensearch_dashboards_parquet_ingest', { mappings: version1.mappings });
  await node.request('PUT', `${LEDGER}_key/_doc/key?refresh`, { key: btoa('k'.repeat(32)) });
  await node.request('DELETE', LEDGER);
  // A loader cannot tell it from a ledger in use, which a new one would split.
  expect((await byCommandLine(users.loader).load('iris.parquet', newIndex())).message).toMatch(
    /Run one command as a user who may/,
  );
  for (const name of ['admin', 'loader']) await loadsAndUndoesIris(byCommandLine(users[name]), users[name]);
});
