import { readFileSync } from 'fs';
import { request as httpRequest } from 'http';
import { join } from 'path';
import { Readable } from 'stream';
import { request } from '../support/api';
import { spawnCli } from '../support/cli';
import { countOf, eventually, flowFile, saveFlow } from '../support/flows';
import { hosts, standalone } from '../support/hosts';
import { ask, exists, IRIS, newFolder, newName, parquet, valuesOf } from '../support/loading';
import { filesIn } from '../support/outputs';

const bytesOf = (v) => readFileSync(parquet({ v: [v] }));
const toIndex = (index, source = {}) => ({
  source: { type: 'http', ...source },
  destinations: [{ type: 'index', index }],
});

describe.each(hosts)('$name', ({ start }) => {
  const [out, inbox] = [newFolder(), newFolder()];
  let host;
  beforeAll(async () => {
    host = await start({ roots: { out }, settings: { writableRoots: ['out'], flows: { directory: inbox } } });
  });
  afterAll(() => host?.stop());
  const stored = ({ name }) => filesIn(inbox).filter((path) => path.startsWith(name));

  test.each([
    ['original', { north: ['1'], south: ['2'], urgent: ['3'] }],
    ['clone', { north: ['1'], south: ['2', '3'], urgent: ['3'] }],
  ])('posts from three sites are tagged by rule and reach three indices: %s', async (policy, expected) => {
    const prefix = newName();
    const rule = (site, when) => ({ name: site, when: [when], set: { site } });
    const rules = [
      rule('north', "${http.header.site.id:equals('1')}"),
      rule('south', "${http.header.site.id:in('2', '3')}"),
      rule('urgent', "${http.header.feed:equals('alarms')}"),
    ];
    const flow = await saveFlow(host, {
      source: { type: 'http' },
      rules: { policy, defaults: { site: 'unknown' }, rules },
      processors: [{ type: 'add_field', properties: { name: 'site', value: '${site}' } }],
      destinations: [{ type: 'index', when: "${site:equals('unknown'):not()}", index: `${prefix}\${site}` }],
    });
    await flow.call('startFlow');
    const types = [
      'application/x-www-form-urlencoded',
      'application/json',
      'text/plain; charset=utf-8',
      'multipart/form-data; boundary=x',
    ];
    for (const [n, site] of ['1', '2', '3', '4'].entries()) {
      const headers = {
        filename: 'a.parquet',
        'site.id': site,
        feed: site === '3' ? 'alarms' : 'logs',
        'content-type': types[n],
      };
      expect(await flow.post(bytesOf(site), headers)).toMatchObject({ status: 200, repeated: false });
    }
    await flow.reaches({ queue: { done: 3, unmatched: 1 } });
    for (const [site, values] of Object.entries(expected)) {
      expect(await valuesOf(prefix + site, 'v')).toEqual(values);
      expect(await valuesOf(prefix + site, 'site')).toEqual(values.map(() => site));
    }
    await flow.call('stopFlow');
    expect(stored(flow)).toHaveLength(1);
    await expect(flow.call('removeFlow')).rejects.toThrow('not loaded yet');
  });

  test('a hostile filename reaches no other folder and no system index', async () => {
    const system = `.${newName()}`;
    const destinations = [
      { type: 'index', when: "${http.header.to:equals('index')}" },
      { type: 'folder', when: "${http.header.to:equals('name')}", root: 'out', directory: 'a/b' },
      {
        type: 'folder',
        when: "${http.header.to:equals('raw')}",
        root: 'out',
        directory: 'a/b',
        path: '${http.header.filename}',
      },
    ];
    const flow = await saveFlow(host, { source: { type: 'http' }, destinations });
    const posts = [
      ['index', `${system}.parquet`],
      ['index', `../${host.ledger}`],
      ['name', '../../up'],
      ['name', '..\\..\\back'],
      ['name', '..'],
      ['raw', '../up'],
      ['raw', join(out, 'whole')],
    ];
    for (const [to, filename] of posts) await flow.post(bytesOf('x'), { to, filename });
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { done: 3, failed: 4 }, counts: { rows: { rows: 0 } } });
    expect(filesIn(out)).toEqual(['back', flow.name, 'up'].map((name) => `a/b/${name}`));
    expect(await exists(system)).toBe(false);
  });

  test('a post survives a kill, holds no credential, and adds nothing when it is repeated', async () => {
    const index = newName();
    const processors = [{ type: 'add_field', properties: { name: 'id', value: '${uuid}' } }];
    const flow = await saveFlow(host, { ...toIndex(index), processors });
    const secrets = {
      cookie: 'a=hush',
      'x-api-key': 'hush',
      'x-auth-token': 'hush',
      'proxy-authorization': 'hush',
    };
    const post = (more = {}) =>
      flow.post(readFileSync(IRIS), {
        filename: Buffer.from('größe.parquet').toString('latin1'),
        ...secrets,
        ...more,
      });
    const twins = await Promise.all([post({ 'x-request-id': '1' }), post({ 'x-request-id': '2' })]);
    expect(twins.map(({ repeated }) => repeated).sort()).toEqual([false, true]);
    const [file] = await flow.files('queued');
    expect([file.path, JSON.stringify(file).includes('hush'), stored(flow).length]).toEqual([
      'größe.parquet',
      false,
      1,
    ]);

    await host.kill();
    await host.restart();
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { done: 1 } });
    expect(await post()).toMatchObject({ status: 200, repeated: true, id: file.id });
    expect([await countOf(index), stored(flow)]).toEqual([150, []]);
  });

  test('a full queue answers 429 until it has drained', async () => {
    const flow = await saveFlow(host, toIndex(newName(), { queueFiles: 2 }));
    const replies = await Promise.all(['a', 'b', 'c', 'd'].map((v) => flow.post(bytesOf(v))));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 429, 429]);
    expect(replies.find(({ status }) => status === 429).headers.get('retry-after')).toBe('30');
    const accepted = 'abcd'[replies.findIndex(({ status }) => status === 200)];
    for (const body of [bytesOf(accepted), Readable.from([bytesOf(accepted)])])
      expect(await flow.post(body)).toMatchObject({ status: 200, repeated: true });
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { done: 2 } });
    expect((await flow.post(bytesOf('e'))).status).toBe(200);
  });

  test('sizes are held to, with a length or without, and a post that is cut off leaves nothing', async () => {
    const flow = await saveFlow(host, toIndex(newName(), { maxSize: '20MB', queueSize: '30MB' }));
    const megabytes = (count) => Buffer.alloc(count * 1024 * 1024, count);
    const statuses = [];
    for (const body of [
      megabytes(21),
      Readable.from([megabytes(21)]),
      Buffer.alloc(0),
      Readable.from([megabytes(19)]),
      megabytes(12),
    ])
      statuses.push((await flow.post(body)).status);
    expect(statuses).toEqual([413, 413, 400, 200, 429]);

    const cut = httpRequest(`${host.apiUrl}/intake/${flow.name}`, {
      method: 'POST',
      headers: { 'content-length': 1000 },
    });
    cut.on('error', () => undefined).write('half');
    await eventually(
      () => stored(flow),
      (files) => expect(files).toHaveLength(2),
    );
    cut.destroy();
    await eventually(
      () => stored(flow),
      (files) => expect(files).toHaveLength(1),
    );
    await flow.call('discardFlowFiles', { ids: (await flow.files()).map(({ id }) => id) });
    expect(stored(flow)).toEqual([]);
  });

  test("a page of another site cannot post, and a posted file's rejected rows can be read", async () => {
    const index = newName();
    await ask('PUT', index, { mappings: { properties: { v: { type: 'ip' } } } });
    const flow = await saveFlow(host, toIndex(index));
    expect((await flow.post(bytesOf('a'), { origin: 'https://other.example' })).status).toBe(403);
    await flow.post(bytesOf('no address'));
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { failed: 1 } });
    const [{ run }] = await flow.files('failed');
    expect((await request(host, 'listRejected', { run })).body.rows).toMatchObject([
      { document: '{"v":"no address"}' },
    ]);
  });
});

test('run takes posts, and a server can stop it', async () => {
  const [name, index] = [newName(), newName()];
  const host = await standalone.start();
  const args = ['run', flowFile({ name, ...toIndex(index) }), '--port', '0', '--ledger', host.ledger];
  const { child, result } = spawnCli(args, { env: { XDG_STATE_HOME: newFolder() } });
  try {
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    const [url] = await eventually(
      () => /http:\S+/.exec(log),
      (found) => expect(found).not.toBeNull(),
    );
    expect((await fetch(url, { method: 'POST', body: readFileSync(IRIS) })).status).toBe(200);
    await eventually(
      () => countOf(index),
      (count) => expect(count).toBe(150),
    );
    expect((await request(host, 'getFlow', { name })).body.status).toMatchObject({
      state: 'running',
      instances: 1,
    });
    await request(host, 'stopFlow', { name });
    expect((await result).code).toBe(0);
  } finally {
    child.kill();
    await host.stop();
  }
});
