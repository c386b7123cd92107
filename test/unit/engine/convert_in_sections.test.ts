/** Conversions in one pass and on several threads, against those in two passes. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { parquetMetadata } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { tmpdir } from 'os';
import { join } from 'path';
import { gzipSync } from 'zlib';
import { inProject } from '../../../scripts/lib/project';
import { convert } from '../../../server/engine/convert/convert';
import { Drafts } from '../../../server/engine/outputs/drafts';
import { ThreadPool } from '../../../server/engine/worker/pool';
import { entriesOf, limits } from '../../support/planning';
import { open, rowsOf, typesOf } from '../../support/reading';

const ROWS = 20_000;
const folder = mkdtempSync(join(tmpdir(), 'sections-'));
const [one, three] = [1, 3].map((size) => new ThreadPool(inProject('dist/worker.js'), {}, size));

afterAll(async () => {
  await Promise.all([one.stop(), three.stop()]);
  rmSync(folder, { recursive: true });
});

const linesOf = (lineOf, rows = ROWS) => Array.from({ length: rows }, (_, n) => `${lineOf(n)}\n`).join('');
const time = (n) => new Date(1.7e12 + n * 1001).toJSON().slice(0, -1).replace('T', ' ');
const csvOf = (note = (n) => `é ${n % 9}`, rows = ROWS) =>
  `n,at,share,note\n${linesOf((n) => `${n},${time(n)},${n / 7},"${note(n)}"`, rows)}`;
const CSV = csvOf();
const NDJSON = linesOf((n) => JSON.stringify({ n, at: time(n), share: n / 7, tags: [`t${n % 3}`] }));

/** Without `restart`, the output cannot be taken back, so the file is read twice. */
async function converted(pool, name, { restart = true, ...output } = {}) {
  const drafts = new Drafts(mkdtempSync(join(folder, 'out-')), 'rows');
  const write = Object.assign(
    (chunk) => drafts.write(chunk),
    restart && { restart: jest.fn(drafts.write.restart) },
  );
  const entries = await entriesOf([join(folder, name)]);
  const [report] = await pool.use((thread) =>
    convert(
      entries,
      { thread, limits, output: { format: 'parquet', stripeSize: '256KB', ...output } },
      write,
    ),
  );
  const files = report.reason ? [] : await drafts.files();
  const bytes = files.map(({ file }) => readFileSync(join(file.store.directory, file.path)));
  const tables = await Promise.all(bytes.map((content) => open(content, 'rows')));
  const rows = await Promise.all(tables.map(async (table) => (await rowsOf(table)).lines.join('\n')));
  const content = {
    report,
    folders: [...drafts.folders],
    types: tables.map(({ columns }) => typesOf(columns)),
    rows,
  };
  return { content, bytes: Buffer.concat(bytes), restarts: write.restart?.mock.calls.length };
}

async function expectAsExact(name, text, restarts, output = {}) {
  writeFileSync(join(folder, name), text);
  const exact = await converted(one, name, { ...output, restart: false });
  const [alone, shared] = [await converted(one, name, output), await converted(three, name, output)];
  expect([alone.restarts, shared.restarts, shared.bytes.equals(alone.bytes)]).toEqual([
    restarts,
    restarts,
    true,
  ]);
  expect(shared.content).toEqual(exact.content);
  return shared;
}

const groupsOf = ({ bytes }) => parquetMetadata(new Uint8Array(bytes).buffer).row_groups.length;

test.each([
  ['plain.csv', CSV],
  ['no last line break.csv', CSV.replaceAll('\n', '\r\n').trimEnd()],
  ['late notices.csv', `${csvOf((n) => (n === 15_000 ? 'a"b' : 'c'))},,,\n`],
  ['lines in quotes.csv', csvOf((n) => `Dear\nsir, ${n}\n`)],
  ['rows in quotes.csv', csvOf((n) => `Dear\n\nsir\n${'1,2,3,4\n'.repeat(n % 50)}`, 5000)],
  ['plain.ndjson', NDJSON],
  ['objects in a list.ndjson', linesOf((n) => `{"n":${n},"list":[\n{"n":1},\n{"n":2}\n]}`)],
])('%s is converted in one pass, to the same bytes on any number of threads', async (name, text) => {
  const result = await expectAsExact(name, text, 0);
  expect([result.content.report.written >= 5000, groupsOf(result) > 3]).toEqual([true, true]);
});

test('gzip and partitions take one pass too', async () => {
  await expectAsExact('plain.csv.gz', gzipSync(CSV), 0);
  const { content } = await expectAsExact('parts.csv', CSV, 0, { partitionBy: ['note'] });
  expect(content.folders).toHaveLength(9);
});

test.each([
  ['text.csv', `${CSV}x,${time(0)},1,a\n`, { n: 'string' }],
  ['fraction.csv', `${CSV}1.0,${time(0)},1,a\n`, { n: 'string' }],
  ['digits.csv', `${CSV}1,${time(0)},0.12345678901234567890123,a\n`, { share: 'decimal(38,23)' }],
  ['finer.csv', `${CSV}1,${time(0)}000,1,a\n`, { at: expect.stringMatching('us') }],
  ['text.ndjson', `${NDJSON}{"n":"x"}\n`, { n: 'string' }],
  ['key.ndjson', `${NDJSON}{"more":null}\n`, { more: 'null' }],
  ['no date.ndjson', `${NDJSON}{"at":"soon"}\n`, { at: 'string' }],
])('%s, whose last row changes a type, is converted again', async (name, text, types) => {
  const { content } = await expectAsExact(name, text, 1);
  expect(content).toMatchObject({ report: { written: ROWS + 1 }, types: [types] });
});

test.each([
  ['ragged.csv', `${CSV}1,2\n`, { rejected: 1, reasons: [{ lines: [ROWS + 2] }] }],
  ['broken.ndjson', `${NDJSON}{"n":\n`, { rejected: 1, reasons: [{ lines: [ROWS + 1] }] }],
  [
    'latin.csv',
    Buffer.concat([Buffer.from(CSV), Buffer.from('1,,,é\n', 'latin1')]),
    { reason: expect.stringMatching('Line 20002 is not UTF-8') },
  ],
  ['cut.csv.gz', gzipSync(CSV).subarray(0, -100), { reason: expect.stringMatching('incomplete') }],
])('%s has the same fault as in two passes', async (name, text, report) => {
  expect((await expectAsExact(name, text, 1)).content.report).toMatchObject(report);
});

test('partitions that were drafted by a wrong guess are gone', async () => {
  const text = `n,part\n${linesOf((n) => `${n},${n % 2}`, 60_000)}1,1.0\n`;
  const { content } = await expectAsExact('wrong parts.csv', text, 1, { partitionBy: ['part'] });
  expect(content.folders).toHaveLength(3);
});

test('Parquet is converted in sections, to the same bytes on any number of threads', async () => {
  writeFileSync(join(folder, 'source.csv'), CSV);
  const source = await converted(one, 'source.csv', { restart: false, stripeSize: '64MB' });
  const result = await expectAsExact('source.parquet', source.bytes, 0, { compression: 'zstd' });
  expect([groupsOf(source), groupsOf(result) > 3]).toEqual([1, true]);
  expect(result.content.rows).toEqual(source.content.rows);
});

describe('Parquet that needs no change', () => {
  const groupsIn = (bytes) => parquetMetadata(new Uint8Array(bytes).buffer).row_groups;
  let source;

  beforeAll(async () => {
    const lineOf = (n) =>
      JSON.stringify({
        n,
        at: time(n),
        share: n % 5 ? n / 7 : null,
        list: Array(n % 3).fill({ t: `é${n}` }),
      });
    writeFileSync(join(folder, 'nested.ndjson'), linesOf(lineOf));
    source = await converted(one, 'nested.ndjson', { restart: false, stripeSize: '64MB' });
  });

  test('keeps its pages, and gets statistics from its values', async () => {
    const result = await expectAsExact('same.parquet', source.bytes, 0);
    // Written anew, it would have many row groups.
    expect([groupsOf(result), result.bytes.equals(source.bytes)]).toEqual([1, true]);
    expect(result.content.report).toMatchObject({ rows: ROWS, written: ROWS });
  });

  test('is still decoded, so damage is not passed on', async () => {
    const start = Number(groupsIn(source.bytes)[0].columns[2].meta_data.data_page_offset);
    writeFileSync(
      join(folder, 'damaged.parquet'),
      Buffer.from(source.bytes).fill(0xff, start + 100, start + 9000),
    );
    const [copied, written] = [
      await converted(one, 'damaged.parquet'),
      await converted(one, 'damaged.parquet', { compression: 'zstd' }),
    ];
    expect(copied.content.report.reason).toMatch('column "share" of row group 1');
    expect(copied.content.report.reason).toBe(written.content.report.reason);
  });

  test('is written anew where its pages are of the second version', async () => {
    const data = Array.from({ length: 50_000 }, (_, n) => (n % 9 ? Math.sin(n) : null));
    const bytes = Buffer.from(
      parquetWriteBuffer({ columnData: [{ name: 'x', data }], rowGroupSize: data.length }),
    );
    const result = await expectAsExact('second.parquet', bytes, 0);
    expect([groupsIn(bytes).length, groupsOf(result) > 1]).toEqual([1, true]);
    expect(result.content.rows).toEqual([(await rowsOf(await open(bytes, 'rows'))).lines.join('\n')]);
  });
});
