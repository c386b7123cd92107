import { createHash } from 'crypto';
import { appendFileSync, copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { tmpdir } from 'os';
import { join } from 'path';
import { gunzipSync } from 'zlib';
import { inProject } from '../../../scripts/lib/project';
import { convert } from '../../../server/engine/convert/convert';
import { onThreads } from '../../../server/engine/worker/parallel';
import { cutIntoPieces } from '../../../server/engine/worker/pieces';
import { ThreadPool } from '../../../server/engine/worker/pool';
import { readFiles } from '../../../server/engine/worker/read_files';
import { entriesOf, limits, planAll } from '../../support/planning';

const ROWS = 90_000;
const folder = mkdtempSync(join(tmpdir(), 'threads-'));
const large = join(folder, 'large.parquet');
const pools = [1, 3].map((size) => new ThreadPool(inProject('dist/worker.js'), {}, size));

const rowOf = (n) => ({
  n,
  kind: `kind ${n % 7}`,
  some: n % 3 === 0 ? undefined : n / 4,
  tags: Array.from({ length: n % 4 }, (_, at) => `tag ${n + at}`),
  note: `é${n} `.padEnd(400, 'x'),
});

const text = (name) => ({ name, type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' });
const SCHEMA = [
  { name: 'root', num_children: 5 },
  { name: 'n', type: 'INT32', repetition_type: 'REQUIRED' },
  text('kind'),
  { name: 'some', type: 'DOUBLE', repetition_type: 'OPTIONAL' },
  { name: 'tags', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
  { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
  text('element'),
  text('note'),
];

beforeAll(() => {
  const rows = Array.from({ length: ROWS }, (_, n) => rowOf(n));
  const columnData = Object.keys(rows[0]).map((name) => ({
    name,
    data: rows.map((row) => row[name] ?? null),
  }));
  const options = { columnData, schema: SCHEMA, codec: 'UNCOMPRESSED', rowGroupSize: 40_000 };
  writeFileSync(large, new Uint8Array(parquetWriteBuffer(options)));
});

afterAll(async () => {
  await Promise.all(pools.map((pool) => pool.stop()));
  rmSync(folder, { recursive: true });
});

const sha = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** The result of `work` on one thread and on three, and how many threads each took beside its own. */
async function onEach(work) {
  const results = [];
  for (const pool of pools) {
    const use = jest.spyOn(pool, 'use');
    results.push({ ...(await pool.use(work)), spare: use.mock.calls.length - 1 });
    use.mockRestore();
  }
  return results;
}

async function converted(thread, file, output = {}) {
  const chunks = [];
  const conversion = { thread, limits, output: { format: 'ndjson', ...output } };
  const [report] = await convert(
    await entriesOf([file]),
    conversion,
    async ({ bytes }) => void chunks.push(bytes),
  );
  return { report, bytes: Buffer.concat(chunks) };
}

async function jobOf(paths) {
  const [{ plan, entries }] = await planAll(paths, { options: { index: 'test' } });
  const framing = { kind: 'bulk', operation: 'create', identity: 'AAAAAAAAAAAAAA' };
  const files = entries.map(({ entry }) => ({ store: entry.store, part: entry.parts[0], rows: { framing } }));
  return { files, fields: plan.fields, limits };
}

test('a conversion gives the same bytes on any number of threads, compressed too', async () => {
  const [one, three] = await onEach((thread) => converted(thread, large, { compression: 'gzip' }));
  expect([one.spare, three.spare > 0, sha(three.bytes)]).toEqual([0, true, sha(one.bytes)]);
  expect(three.report).toMatchObject({ rows: ROWS, written: ROWS });
  const lines = gunzipSync(three.bytes).toString().trimEnd().split('\n');
  const wrong = lines.filter((line, n) => line !== JSON.stringify(rowOf(n)));
  expect([lines.length, wrong.slice(0, 1)]).toEqual([ROWS, []]);
});

test('a load gets the same ids, order and bytes, and each file ends once', async () => {
  const job = await jobOf([large]);
  job.files.push({ ...job.files[0], rows: { ...job.files[0].rows, from: 10_000, to: 70_000 } });
  const [one, three] = await onEach(async (thread) => {
    const [hash, next, ends] = [createHash('sha256'), [0, 10_000], []];
    for await (const { file, chunk, end } of readFiles(thread, job)) {
      if (end) ends.push([file, next[file], end.problem]);
      if (!chunk) continue;
      expect([file, chunk.firstRow]).toEqual([ends.length, next[file]]);
      next[file] += chunk.ends.length;
      hash.update(chunk.bytes);
    }
    return { hash: hash.digest('hex'), ends };
  });
  expect(one.ends).toEqual([
    [0, ROWS, undefined],
    [1, 70_000, undefined],
  ]);
  expect([three.spare > 0, three.hash, three.ends]).toEqual([true, one.hash, one.ends]);
});

test('a file that changes between its pieces fails once, and the next file is read', async () => {
  const changing = join(folder, 'changing.parquet');
  copyFileSync(large, changing);
  const job = await jobOf([changing, large]);
  job.files[1].rows = { ...job.files[1].rows, to: 10 };
  const ends = [];
  await pools[1].use(async (thread) => {
    for await (const { file, chunk, end } of readFiles(thread, job)) {
      if (file === 0 && chunk?.firstRow === 0) appendFileSync(changing, 'x');
      if (end) ends.push(end.problem);
    }
  });
  expect(ends).toEqual([expect.stringMatching('changed'), undefined]);
});

test('damage in a later piece gives the same message on any number of threads', async () => {
  const damaged = join(folder, 'damaged.parquet');
  const bytes = readFileSync(large);
  const at = bytes.indexOf('é61234 ') - 4;
  writeFileSync(damaged, bytes.fill(0x7f, at, at + 4));
  const [one, three] = await onEach((thread) => converted(thread, damaged));
  expect([one.report.reason, three.report.reason]).toEqual([
    expect.stringMatching('column "note" of row group 2'),
    one.report.reason,
  ]);
});

test('a large file that cannot be shared stays whole, and small ones go together', () => {
  const file = (bytes, divisible, kind = 'local') => ({
    store: { kind },
    part: { bytes, read: { rows: 1000, divisible } },
    rows: {},
  });
  const pieces = cutIntoPieces(
    [file(9), file(9), file(1e8, false), file(1e8, true, 'remote'), file(1e7, true)],
    3,
  );
  expect(pieces.map(({ spans, pinned }) => [spans.map((span) => span.file), pinned])).toEqual([
    [[0, 1], false],
    [[2], true],
    [[3], false],
    [[4], false],
    [[4], false],
  ]);
});

test('threads run only so far ahead, and stop with the consumer', async () => {
  const MB = 1024 * 1024;
  let [made, running] = [0, 0];
  const thread = () => ({ call: async () => undefined });
  let spare = 2;
  const own = { ...thread(), pool: { useSpare: (work) => (spare-- > 0 ? work(thread()) : undefined) } };
  const events = onThreads(own, {
    pieces: Array.from({ length: 50 }, () => ({ spans: [] })),
    eager: true,
    bytesOf: () => MB,
    async *run() {
      running++;
      try {
        for (let n = 0; n < 100; n++) yield made++;
      } finally {
        running--;
      }
    },
  });
  let taken = 0;
  for await (const event of events) {
    await new Promise((resolve) => setImmediate(resolve, event));
    expect(made - ++taken).toBeLessThanOrEqual(3 * 17);
    if (taken === 250) break;
  }
  expect([made - taken, running]).toEqual([3 * 17, 0]);
});
