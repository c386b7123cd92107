import { randomUUID } from 'crypto';
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'fs';
import { join } from 'path';

import { settled } from '../../scripts/lib/api';
import { UPLOAD_PART_BYTES } from '../../common/api';
import { request } from '../support/api';
import { byValue, expectedDocuments } from '../support/documents';
import { hosts } from '../support/hosts';
import { ask, CASES, IRIS, newFolder, newName, parquet, put, upTo } from '../support/loading';

const ODD_NAME = 'a b%2F#?*,é\\..parquet';
const MANY = 150_000;
const root = newFolder();

beforeAll(() => {
  const outside = newFolder();
  for (const path of [join(root, 'iris.parquet'), join(root, ODD_NAME), join(outside, 'secret.parquet')])
    cpSync(IRIS, path);
  cpSync(CASES, join(root, 'cases'), { recursive: true });
  symlinkSync(outside, join(root, 'way_out'));
  parquet({ n: upTo(MANY) }, join(root, 'many.parquet'));
});

describe.each(hosts)('$name', ({ start }) => {
  const uploads = newFolder();
  let host, index;
  beforeAll(async () => {
    host = await start({
      roots: { data: root },
      settings: { uploads: { directory: uploads, quotaBytes: 1e8 } },
    });
  });
  afterAll(() => host?.stop());
  beforeEach(() => (index = newName()));

  async function api(name, input?, options?) {
    const { status, body } = await request(host, name, input, options);
    if (status !== 200) throw new Error(`${name}: ${status} ${body.message}`);
    return body;
  }
  const asking = (path, options = {}) => ({
    sources: [{ root: 'data', path }],
    options: { index, ...options },
  });
  const ended = async (name, input) => settled(host.apiUrl, (await api(name, input)).run);

  test('iris goes from a listing to a verified index, and out again', async () => {
    expect(await api('status')).toMatchObject({ user: 'anonymous', roots: ['data'] });
    const listing = await api('listFiles', { root: 'data', search: 'IRIS' });
    expect(listing).toMatchObject({ total: 1, entries: [{ path: 'iris.parquet', kind: 'file' }] });
    expect((await api('preview', asking('iris.parquet'))).plans).toMatchObject([
      { rows: 150, target: 'new_index' },
    ]);
    expect(await api('viewIndex', { index, brief: true })).toMatchObject({ exists: false });

    const { run, ...first } = await ended('startRun', asking('iris.parquet'));
    expect(first).toMatchObject({ status: 'succeeded', files: [{ path: 'iris.parquet', created: 150 }] });
    const copy = await ended('startRun', asking(ODD_NAME));
    expect(copy.files).toMatchObject([{ path: ODD_NAME, existing: 150, twin: 'iris.parquet' }]);
    expect(await api('verifyIndex', { index })).toMatchObject({ expected: 150, missing: 0, count: 150 });
    const { documents } = await api('viewIndex', { index });
    expect((await api('trace', { id: documents[0].id })).origins).toMatchObject([
      { path: 'iris.parquet', run },
    ]);
    expect(await api('listRuns', { index, offset: 1, limit: 1 })).toMatchObject({
      total: 2,
      runs: [{ run }],
    });

    expect(await api('previewUndo', { run })).toMatchObject({ documents: 0, shared: 150 });
    await ended('undoRun', { run: copy.run });
    expect(await api('previewUndo', { run })).toMatchObject({ documents: 150 });
    expect(await ended('undoRun', { run })).toMatchObject({ status: 'undone', undo: { documents: 150 } });
    expect((await api('viewIndex', { index })).count).toBe(0);
    expect(host.log()).not.toMatch(/error/i);
  });

  test.each(['integers', 'decimals'])('the sample documents of %s keep every digit', async (name) => {
    await ended('startRun', asking(`cases/${name}.parquet`));
    const { documents } = await api('viewIndex', { index });
    expect(documents.map(({ source }) => byValue(source))).toEqual(
      expectedDocuments(join(CASES, `${name}.parquet`)).slice(0, 5),
    );
  });

  test('odd ids and a column named __proto__ stay as they are', async () => {
    parquet({ id: ['a/b?#% +', '..'], ['__proto__']: [1, 2] }, join(root, 'odd.parquet'));
    expect((await ended('startRun', asking('odd.parquet', { id: 'id' }))).status).toBe('succeeded');
    expect((await api('viewIndex', { index })).documents).toEqual([
      { id: 'a/b?#% +', source: '{"id":"a/b?#% +","__proto__":1}' },
      { id: '..', source: '{"id":"..","__proto__":2}' },
    ]);
  });

  test('rejected rows are paged, filtered, downloaded and retried', async () => {
    const { run } = await ended('startRun', asking('cases/ids.parquet', { id: 'docid' }));
    const { rows } = await api('listRejected', { run, offset: 1, limit: 1 });
    expect(rows).toMatchObject([{ row: 4, document: '{"n":4}' }]);
    expect((await api('listRejected', { run, reason: rows[0].reason })).rows).toEqual(rows);
    const { headers, body } = await request(host, 'downloadRejected', { run });
    expect(headers.get('content-disposition')).toMatch(/^attachment/);
    expect(
      body
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line).row),
    ).toEqual([3, 4, 5]);
    expect((await ended('retryRun', { run })).totals).toMatchObject({ created: 2, rejected: 3 });
  });

  test('files that need attention come first, and a held one is settled by resuming', async () => {
    const write = (name, v) => parquet({ v }, join(root, index, `${name}.parquet`));
    for (const name of ['a', 'b']) write(name, [name]);
    await ended('startRun', asking(index));
    write('b', ['new']);
    put(join(root, index, 'c.parquet'), readFileSync(IRIS).subarray(0, 999));
    const { run } = await ended('startRun', asking(index));
    const statuses = async (page) =>
      (await api('getRun', { run, ...page })).files.map(({ status }) => status);
    expect(await statuses({})).toEqual(['loaded', 'held', 'failed']);
    expect(await statuses({ offset: 1, limit: 2 })).toEqual(['held', 'loaded']);
    await ended('resumeRun', { run, onChange: 'replace' });
    expect(await statuses({})).toEqual(['loaded', 'loaded', 'failed']);
  });

  test('a run outlives its request, is cancelled, and goes on', async () => {
    const { run } = await api('startRun', asking('many.parquet'));
    expect((await request(host, 'undoRun', { run })).status).toBe(409);
    await api('cancelRun', { run });
    expect((await settled(host.apiUrl, run)).status).toBe('cancelled');
    expect(await ended('resumeRun', { run })).toMatchObject({
      run,
      status: 'succeeded',
      totals: { created: MANY },
    });
    expect((await ask('GET', `${index}/_count`)).count).toBe(MANY);
  });

  test('an upload resumes after a restart, and a finished run frees it', async () => {
    const bytes = readFileSync(parquet({ v: upTo(30_000).map(() => randomUUID()) }));
    const file = { name: '../Up.parquet', bytes: bytes.length, modifiedAt: 1 };
    const { id } = await api('startUpload', file);
    const send = (offset) =>
      api('sendPart', { id, offset }, { bytes: bytes.subarray(offset, offset + UPLOAD_PART_BYTES) });
    await send(0);
    expect((await send(0)).received).toBe(UPLOAD_PART_BYTES);
    const loading = { sources: [{ upload: id }], options: { index } };
    expect((await ended('startRun', loading)).files[0].reason).toMatch(/not finished/);

    await host.restart();
    let upload = await api('startUpload', file);
    expect(upload).toMatchObject({ id, received: UPLOAD_PART_BYTES });
    while (upload.received < bytes.length) upload = await send(upload.received);
    expect(await ended('startRun', loading)).toMatchObject({
      status: 'succeeded',
      totals: { created: 30_000 },
    });
    expect([(await api('status')).uploads.usedBytes, readdirSync(uploads)]).toEqual([0, []]);
  });

  test.each(['..', 'cases/../..', '/etc', 'way_out', 'way_out/secret.parquet'])(
    '%s is outside the root',
    async (path) => {
      expect((await request(host, 'listFiles', { root: 'data', path })).status).toBe(403);
      expect((await request(host, 'preview', asking(path))).status).toBe(403);
      const { status, body } = await request(host, 'startRun', asking(path));
      expect(status === 200 ? (await settled(host.apiUrl, body.run)).status : status).toBe(
        path.startsWith('way_out') ? 'failed' : 403,
      );
    },
  );

  const iris = { sources: [{ root: 'data', path: 'iris.parquet' }] };
  test.each([
    ['startRun', {}, 400, /^sources/],
    ['startRun', { ...iris, colour: 'red' }, 400, /colour/],
    ['startRun', { ...iris, filter: '*.parquet' }, 400, /regular expression/],
    ['startRun', { ...iris, options: { fields: [] } }, 400, /options\.fields/],
    ['startRun', { sources: [{ root: '__proto__', path: '' }] }, 404, /No root/],
    ['listFiles', { root: 'data', path: 'a\0b' }, 403, /path/],
    ['listFiles', { root: 'data', limit: -1 }, 400, /^limit/],
    ['listRuns', { offset: 20_000 }, 400, /^offset/],
    ['getRun', { run: 'a/b *' }, 404, /no run a\/b \*/],
    ['verifyIndex', { index: '_all' }, 400, /index name/],
    ['startUpload', { name: 'x', bytes: 1e9, modifiedAt: 1 }, 413, /quotaBytes/],
    ['sendPart', { id: '../x', offset: 0 }, 404, /no longer/],
  ])('%s refuses %j', async (name, input, status, message) => {
    expect(await request(host, name, input)).toMatchObject({
      status,
      body: { message: expect.stringMatching(message) },
    });
  });

  test('a body that is not JSON or is too large is refused, and a system index is neither shown nor loaded', async () => {
    const sending = async (bytes) => (await request(host, 'preview', {}, { bytes })).status;
    expect([await sending(Buffer.from('{')), await sending(Buffer.alloc(17e6))]).toEqual([400, 413]);
    expect(await api('viewIndex', { index: host.ledger })).toMatchObject({
      problem: expect.any(String),
      documents: [],
    });
    const { files } = await ended('startRun', asking('iris.parquet', { index: host.ledger }));
    expect(files).toMatchObject([{ status: 'failed', created: 0 }]);
  });
});
