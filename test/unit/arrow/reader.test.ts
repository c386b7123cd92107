/** @needs python */
import { mkdtempSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { python } from '../../support/python';
import { Random } from '../../support/random_tables';
import { open, rowsOf, typesOf } from '../../support/reading';
import { write } from '../writers/support';

let folder;
beforeAll(() => python(join(__dirname, 'peer.py'), (folder = mkdtempSync(join(tmpdir(), 'arrow-')))));
afterAll(() => rmSync(folder, { recursive: true }));

const bytesOf = (name) => readFileSync(join(folder, name));
const opened = (name, options?) => open(bytesOf(name), name, options);
const linesOf = async (table, ...rest) => (await rowsOf(table, ...rest)).lines.map((line) => line.trim());
const read = async (bytes, options?) => linesOf(await open(bytes, 'a.arrow', options));
const refusal = (text) => ({ kind: 'bad_source', message: expect.stringContaining(text) });

describe.each([
  'types.arrow',
  'types.arrows',
  'types_zstd.arrow',
  'types_lz4.feather',
  'types_legacy.arrows',
])('%s', (name) => {
  test('has the types and the values that the same table has as Parquet', async () => {
    const [table, parquet] = [await opened(name), await opened('types.parquet')];
    expect([table.rows, typesOf(table.columns), table.notices]).toEqual([
      3005,
      typesOf(parquet.columns),
      undefined,
    ]);
    expect(await linesOf(table)).toEqual(await linesOf(parquet));
  });

  test('gives any range of rows and columns, and a sample', async () => {
    const table = await opened(name);
    const all = await linesOf(table);
    expect(await linesOf(table, table.batches({ from: 997, to: 2011 }))).toEqual(all.slice(997, 2011));
    const chosen = await linesOf(table, table.batches({ columns: [1, 2], to: 1 }), table.columns.slice(1, 3));
    expect(chosen).toEqual(['{"bool":true,"int8":-128}']);
    const sample = await linesOf(table, table.sample(100));
    expect([sample.length, sample[0], sample[99]]).toEqual([100, all[0], all[3004]]);
  });
});

test.each(['types.arrow', 'others.arrow'])(
  '%s keeps its values when it is written as Parquet',
  async (name) => {
    const table = await opened(name);
    const copy = await open(
      await write('parquet', { columns: table.columns, batches: table.batches() }),
      'a.parquet',
    );
    const withoutSeconds = (lines) => lines.map((line) => line.replace(/"(seconds|time)":"[^"]*"/g, ''));
    expect(withoutSeconds(await linesOf(copy))).toEqual(withoutSeconds(await linesOf(table)));
  },
);

test('the types that Parquet lacks are exact', async () => {
  const table = await opened('others.arrow');
  const lines = await linesOf(table);
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    {
      seconds: '1969-12-31T23:59:59Z',
      time: '00:00:00',
      hundreds: -1200,
      interval: 'P-1M2DT-0.000000001S',
      bool8: false,
      empty: '',
      list_view: [null, 3],
      large_list_view: ['c'],
      sparse: { n: 1 },
      dense: { n: 1 },
      runs: ['x'],
      null_entry: 3,
      nested_entries: { a: [] },
    },
    { large_list_view: [], runs: ['x'], nested_entries: { a: [true] } },
    {
      seconds: '1970-01-01T00:00:01Z',
      time: '23:59:59',
      hundreds: 99_900,
      interval: 'P0M0DT10S',
      bool8: true,
      empty: '',
      list_view: [1, null],
      large_list_view: ['a'],
      sparse: { s: 'c' },
      dense: { s: 'longer than twelve bytes: größe' },
      nested_entries: { a: [] },
    },
  ]);
  for (const from of [1, 2]) expect(await linesOf(table, table.batches({ from }))).toEqual(lines.slice(from));
});

test.each([
  ['deltas.arrow', 'baca'],
  ['replaced.arrows', 'bacaxy'],
  ['no_rows.arrow', ''],
])('%s has the values "%s"', async (name, letters) => {
  expect((await read(bytesOf(name))).map((line) => JSON.parse(line).c).join('')).toBe(letters);
});

test.each(['small.arrow', 'types.arrows'])('%s is known by its first bytes', async (name) => {
  expect((await open(bytesOf(name), 'data')).columns[1].name).toBe('bool');
});

describe('memory', () => {
  async function sizesOf(table) {
    const sizes = [];
    for await (const { data } of table.batches()) sizes.push(data.byteLength);
    return sizes;
  }

  test('one record batch of 96 MB is read in small parts', async () => {
    const reads = [];
    const table = await opened('large.arrow', { reads, limits: { pageBytes: 100_000 } });
    expect(Math.max(...(await sizesOf(table)), ...reads)).toBeLessThan(20e6);
    const [last] = await linesOf(table, table.batches({ from: 5999 }));
    expect(JSON.parse(last)).toEqual({
      n: 5999,
      note: '00005999'.repeat(1000),
      view: '00005999'.repeat(1000),
    });
  });

  test('a run that stands for 200 MB is read in small parts', async () => {
    expect(Math.max(...(await sizesOf(await opened('repeated.arrow'))))).toBeLessThan(33e6);
  });

  test('only the chosen columns are decompressed, up to the limit', async () => {
    const table = await opened('large_lz4.arrow', { limits: { pageBytes: 1_000_000 } });
    expect(await linesOf(table, table.batches({ columns: [0] }), [table.columns[0]])).toHaveLength(6000);
    await expect(linesOf(table)).rejects.toMatchObject(refusal('Write smaller batches'));
  });
});

describe('a bad file', () => {
  test.each(
    [
      ['has no footer', () => bytesOf('small.arrow').subarray(0, -1)],
      ['may be incomplete', () => bytesOf('types.arrows').subarray(0, -100)],
      ['more after the end', () => Buffer.concat([bytesOf('replaced.arrows'), bytesOf('replaced.arrows')])],
      ['Feather version 1', () => bytesOf('version_1.feather')],
      ['"d" has a value that is not a whole day', () => bytesOf('half_days.arrow')],
      ['empty', () => Buffer.alloc(0)],
      ['(columns)', () => bytesOf('small.arrow'), { columns: 5 }],
      ['(depth)', () => bytesOf('small.arrow'), { depth: 2 }],
      ['(footerBytes)', () => bytesOf('small.arrow'), { footerBytes: 100 }],
      ['(pageBytes)', () => bytesOf('deltas.arrow'), { pageBytes: 10 }],
    ].map(([text, bytes, limits]: any) => ({ text, bytes, limits })),
  )('is refused with "$text"', async ({ text, bytes, limits }) => {
    await expect(read(bytes(), { limits })).rejects.toMatchObject(refusal(text));
  });

  test('a stream with no end marker is read, with a notice', async () => {
    const table = await open(bytesOf('replaced.arrows').subarray(0, -8), 'a.arrows');
    expect([table.rows, table.notices]).toEqual([6, [expect.stringContaining('no end marker')]]);
  });

  test.each(['small.arrow', 'small_lz4.arrows', 'others.arrow', 'replaced.arrows'])(
    '%s fails as a bad source or not at all, whichever byte is changed',
    async (name) => {
      const random = new Random(1);
      const outcomes = new Set();
      for (let run = 0; run < 400; run++) {
        const bytes = bytesOf(name);
        bytes[random.below(bytes.length)] ^= 1 << random.below(8);
        outcomes.add(
          await read(bytes, { limits: { pageBytes: 1e6 } }).then(
            () => 'read',
            (error) => error.kind ?? error.stack,
          ),
        );
      }
      expect([...outcomes].sort()).toEqual(['bad_source', 'read']);
    },
  );
});
