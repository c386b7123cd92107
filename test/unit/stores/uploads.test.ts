import fs from 'fs';
import { join } from 'path';
import { openStore } from '../../../server/engine/stores';
import { MOST_UPLOADS, Uploads } from '../../../server/engine/sources/uploads';
import { folderWith, problem } from './folders';

const HOUR = 3_600_000;
const FILE = { name: 'a.parquet', bytes: 6, modifiedAt: 1 };

let directory;
let uploads: Uploads;
const restart = (settings = {}) =>
  (uploads = new Uploads({ directory, quotaBytes: 20, keepMs: HOUR, ...settings }));
const send = (id, offset, text) => uploads.write('ann', id, offset, Buffer.from(text));

async function upload(text, file = FILE) {
  const { id } = await uploads.start('ann', file);
  await send(id, 0, text);
  return id;
}

async function contentOf(id) {
  const { store, parts } = await uploads.entry(id);
  const file = await openStore(store).open(parts[0].path);
  expect(file.stamp).toBe(parts[0].stamp);
  return Buffer.from(await file.read(0, file.size).finally(() => file.close())).toString();
}

beforeEach(() => {
  directory = join(folderWith(), 'uploads');
  restart();
});
afterEach(() => jest.restoreAllMocks());

test('parts resume after a restart and become an entry', async () => {
  const id = await upload('abc');
  expect(await uploads.entry(id)).toMatchObject({ parts: [], problem: expect.stringContaining('3 of 6') });
  restart();
  expect(await uploads.start('ann', FILE)).toEqual({ id, name: 'a.parquet', bytes: 6, received: 3 });
  expect(await send(id, 3, 'def')).toMatchObject({ received: 6 });
  const entry = await uploads.entry(id, 'ann');
  expect(entry).toMatchObject({
    path: 'a.parquet',
    name: 'a.parquet',
    dataSet: false,
    parts: [{ bytes: 6 }],
  });
  expect(entry.location).toBeUndefined();
  expect(await contentOf(id)).toBe('abcdef');
});

test('a finished upload is not handed to a file that looks the same', async () => {
  const [first, second] = [await upload('abcdef'), await upload('ABCDEF')];
  expect([await contentOf(first), await contentOf(second)]).toEqual(['abcdef', 'ABCDEF']);
});

test.each([{ name: 'b' }, { bytes: 7 }, { modifiedAt: 2 }, { fingerprint: 'x' }])(
  '%j does not resume',
  async (other) => {
    await upload('abc');
    expect(await uploads.start('ann', { ...FILE, ...other })).toMatchObject({ received: 0 });
  },
);

test('repeated, overlapping, early, concurrent and oversized parts do no harm', async () => {
  const id = await upload('ab');
  for (const offset of [0, 1, 3, -1, NaN])
    expect(await send(id, offset, 'XX')).toMatchObject({ received: 2 });
  await expect(send(id, 2, 'XXXXX')).rejects.toMatchObject(problem('invalid'));
  await Promise.all([send(id, 2, 'cd'), send(id, 2, 'XXX'), send(id, 4, 'ef')]);
  await expect(send(id, 6, 'X')).rejects.toMatchObject(problem('invalid'));
  expect(await contentOf(id)).toBe('abcdef');
});

test("another user's upload is out of reach", async () => {
  const id = await upload('abc');
  const calls = [
    () => uploads.write('bob', id, 3, Buffer.from('X')),
    () => uploads.remove('bob', id),
    () => uploads.entry(id, 'bob'),
  ];
  for (const call of calls) await expect(call()).rejects.toMatchObject(problem('not_found'));
  expect(await uploads.start('bob', FILE)).toMatchObject({ received: 0 });
  expect(await uploads.start('ann', FILE)).toMatchObject({ id, received: 3 });
});

test('names and ids are never paths', async () => {
  const beside = join(directory, '../beside');
  fs.writeFileSync(beside, 'kept');
  const id = await upload('abcdef', { ...FILE, name: '../beside' });
  expect(await uploads.entry(id)).toMatchObject({ path: '../beside' });
  await expect(send('../beside', 4, 'X')).rejects.toMatchObject(problem('not_found'));
  await uploads.release('../beside');
  expect(await uploads.entry('../beside')).toMatchObject({ parts: [] });
  expect(fs.readFileSync(beside, 'utf8')).toBe('kept');
});

test.each([{ name: '' }, { name: 'x'.repeat(2000) }, { bytes: -1 }, { bytes: 0.5 }])(
  'bad facts are refused',
  (bad) => expect(uploads.start('ann', { ...FILE, ...bad })).rejects.toMatchObject(problem('invalid')),
);

test('the quota is reserved at the start, also by calls at once, and comes back', async () => {
  const outcomes = await Promise.all(
    ['a', 'b', 'c', 'd'].map((name) => uploads.start('ann', { ...FILE, name }).catch((error) => error)),
  );
  expect(outcomes[3]).toMatchObject(problem('too_large', 'uploads.quotaBytes'));
  expect(await restart().usage()).toEqual({ quotaBytes: 20, usedBytes: 18 });
  await uploads.remove('ann', outcomes[0].id);
  await uploads.release(outcomes[1].id);
  expect(await uploads.usage()).toMatchObject({ usedBytes: 6 });
  expect(await uploads.entry(outcomes[1].id)).toMatchObject({
    problem: expect.stringContaining('no longer'),
  });
});

test('the number of uploads is capped', async () => {
  const { id } = await uploads.start('ann', { ...FILE, bytes: 0 });
  for (let n = 1; n < MOST_UPLOADS; n++) {
    fs.linkSync(join(directory, id), join(directory, id.slice(0, -16) + String(n).padStart(16, '0')));
  }
  await expect(uploads.start('ann', FILE)).rejects.toMatchObject(
    problem('too_large', `${MOST_UPLOADS} uploads`),
  );
});

test('a sweep removes what is untouched, and nothing else', async () => {
  const [used, forgotten] = [await upload('abcdef'), await upload('abc')];
  const { parts } = await uploads.entry(used);
  fs.writeFileSync(join(directory, 'notes.json'), '');
  const old = new Date(Date.now() - 2 * HOUR);
  for (const name of [used, forgotten, 'notes']) fs.utimesSync(join(directory, `${name}.json`), old, old);
  await uploads.entry(used);
  await uploads.sweep();
  expect(fs.readdirSync(directory).sort()).toEqual([used, `${used}.json`, 'notes.json']);
  expect((await uploads.entry(used)).parts).toEqual(parts);
});

test('a full disk is said plainly, and the upload goes on once there is room', async () => {
  const id = await upload('ab');
  const file = await fs.promises.open(join(directory, id), 'r+');
  jest.spyOn(fs.promises, 'open').mockResolvedValueOnce(file);
  jest.spyOn(file, 'write').mockImplementationOnce(async () => {
    fs.appendFileSync(join(directory, id), 'c');
    throw Object.assign(new Error(`ENOSPC: ${directory}`), { code: 'ENOSPC' });
  });
  await expect(send(id, 2, 'cdef')).rejects.toMatchObject(problem('unavailable', 'disk is full'));
  await send(id, 2, 'cdef');
  expect(await contentOf(id)).toBe('abcdef');
});

describe('the directory', () => {
  const modeOf = (path) => fs.statSync(path).mode & 0o777;

  test('is private, and so are its files', async () => {
    fs.mkdirSync(directory, { mode: 0o755 });
    await upload('abc');
    expect(modeOf(directory)).toBe(0o700);
    expect(fs.readdirSync(directory).map((name) => modeOf(join(directory, name)))).toEqual([0o600, 0o600]);
  });

  test('is refused when another user owns it', async () => {
    jest.spyOn(process, 'getuid').mockReturnValue(process.getuid() + 1);
    await expect(uploads.start('ann', FILE)).rejects.toMatchObject(problem('unavailable', 'another user'));
  });

  test('is refused and left as it is when others use it', async () => {
    directory = folderWith('notes.txt');
    fs.chmodSync(directory, 0o755);
    await expect(restart().start('ann', FILE)).rejects.toMatchObject(problem('unavailable', 'other things'));
    expect(modeOf(directory)).toBe(0o755);
  });
});
