import { craft, dictionaryPage, group, int32s, leaf, page, run, withLength } from './crafted';
import { fixture, open, read, rowsOf, sourceOf } from './tables';

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** As in fixtures/parquet/make.py. */
const ROWS = times(600, (i) => ({
  id: i * i * (-1) ** i * 1_000_003,
  word: i % 7 === 0 ? null : `word ${i < 300 ? i % 5 : i}`,
  flag: i % 11 === 0 ? null : i % 3 === 0,
  half: i / 2,
  grid: i % 9 === 0 ? null : times(i % 5, (k) => times(k, (j) => (j === 2 ? null : i + j))),
  parts: times(i % 3, (n) => ({ n, tags: times(n, () => 't') })),
  pairs: i % 4 === 0 ? null : times(i % 3, (j) => [`k${j}`, i]),
}));

const LAYOUTS = [
  'v1_snappy',
  'v1_checksums',
  'v1_indexed_gzip',
  'v2_lz4',
  'v2_delta_brotli',
  'duckdb_v2',
  'polars',
];

const BUDGETS = {
  'the usual budget': {},
  'tiny windows': { windowBytes: 90, batchBytes: 400 },
  'no page kept': { windowBytes: 40, cacheBytes: 0 },
  'windows of 200 bytes': { windowBytes: 200 },
};

describe.each(LAYOUTS)('rows written as %s', (layout) => {
  const file = fixture(`parquet/rows_${layout}.parquet`);
  // Polars has no maps.
  const expected = layout === 'polars' ? ROWS.map((row) => ({ ...row, pairs: undefined })) : ROWS;

  test.each(Object.keys(BUDGETS))('come back with %s, whole and from any row', async (name) => {
    const table = await open(file, { budget: BUDGETS[name] });
    expect(await rowsOf(table)).toEqual(expected);
    for (const from of [1, 36, 37, 129, 249, 250, 411, 599, 600]) {
      const to = from + 15;
      expect(await rowsOf(table, table.batches({ from, to }))).toEqual(expected.slice(from, to));
    }
  });

  test('come back in the chosen columns', async () => {
    const table = await open(file);
    const rows = await rowsOf(table, table.batches({ columns: [1, 5] }), [
      table.columns[1],
      table.columns[5],
    ]);
    expect(rows).toEqual(ROWS.map(({ word, parts }) => ({ word, parts })));
  });

  test('are sampled from the first to the last', async () => {
    const table = await open(file);
    const rows = await rowsOf(table, table.sample(60));
    const numbers = rows.map(({ half }) => half * 2);
    expect(rows).toEqual(numbers.map((number) => expected[number]));
    expect(new Set(numbers).size).toBe(60);
    expect([numbers[0], numbers[1], numbers.at(-1)]).toEqual([0, 1, 599]);
    expect(new Set(numbers.map((number) => Math.floor(number / 60))).size).toBe(10);
  });
});

test('a sample that cannot afford to count rows of lists still holds values of the file', async () => {
  const table = await open(fixture('parquet/rows_v1_checksums.parquet'), { budget: { sampleBytes: 1 } });
  const rows = await rowsOf(table, table.sample(60));
  expect(rows.slice(0, 30)).toEqual(ROWS.slice(0, 30));
  for (const name of ['grid', 'parts', 'pairs']) {
    const known = new Set(ROWS.map((row) => JSON.stringify(row[name])));
    expect(rows.filter((row) => !known.has(JSON.stringify(row[name])))).toEqual([]);
  }
  expect(Math.max(...rows.flatMap(({ grid }) => grid?.flat() ?? []))).toBeGreaterThan(570);
});

test('pages may begin and end in the middle of a row, or lie wholly within one', async () => {
  const pages = [
    page({ repetition: [0, 1, 0], definition: [1, 1, 1], values: [1, 2, 3] }),
    page({ repetition: [1, 1], definition: [1, 1], values: [4, 5] }),
    page({ repetition: [1, 0, 0], definition: [1, 0, 1], values: [6, 7] }),
    page({ repetition: [1], definition: [1], values: [8] }),
  ];
  const file = craft({ fields: [leaf('v', 'REPEATED')], chunks: [pages], rows: 4 });
  const expected = [[1, 2], [3, 4, 5, 6], [], [7, 8]].map((v) => ({ v }));
  for (const budget of [{}, { windowBytes: 1, cacheBytes: 0 }]) {
    const table = await open(file, { budget });
    for (const from of [0, 1, 2, 3]) {
      expect(await rowsOf(table, table.batches({ from }))).toEqual(expected.slice(from));
    }
  }
});

test('levels may be packed with the highest bit first', async () => {
  const body = Buffer.concat([Buffer.of(0b10_01_00_10), int32s([7, 8])]);
  const chunks = [[page({ body, count: 4, definition_level_encoding: 'BIT_PACKED' })]];
  const file = craft({ fields: [group('s', 'OPTIONAL', [leaf('v', 'OPTIONAL')])], chunks, rows: 4 });
  expect((await read(file)).map(({ s }) => s)).toEqual([{ v: 7 }, { v: null }, null, { v: 8 }]);
});

test("a chunk's size may leave out its dictionary's header", async () => {
  const keys = page({ body: Buffer.of(1, ...run(1, 1)), count: 1, encoding: 'PLAIN_DICTIONARY' });
  const metadata = (size) => ({ total_compressed_size: size - 13n });
  const file = craft({
    fields: [leaf('v')],
    chunks: [[dictionaryPage(int32s([5, 6]), 2), keys]],
    rows: 1,
    metadata,
  });
  expect(await read(file)).toEqual([{ v: 6 }]);
});

test('offsets past 4 GB', async () => {
  const gap = 5 * 2 ** 30;
  const bytes = craft({ fields: [leaf('v')], chunks: [[page({ values: [1, 2] })]], rows: 2, gap });
  const padded = Buffer.concat([Buffer.alloc(2 ** 20), bytes]);
  const source = {
    size: gap + bytes.length,
    read: (offset, length) => sourceOf(padded).read(offset - gap + 2 ** 20, length),
  };
  expect(await read(source)).toEqual([{ v: 1 }, { v: 2 }]);
});

describe('in a long row group', () => {
  const PAGE_VALUES = 30_000;
  const pages = (levels) =>
    times(100, (number) => {
      const body = Buffer.concat([...levels, int32s(times(PAGE_VALUES, () => number))]);
      return page({ body, count: PAGE_VALUES });
    });
  const rows = 100 * PAGE_VALUES;

  test('reading from a late row leaves the pages before it unread', async () => {
    const source = sourceOf(craft({ fields: [leaf('v')], chunks: [pages([])], rows }));
    const table = await open(source);
    expect(await rowsOf(table, table.batches({ from: rows - 1 }))).toEqual([{ v: 99 }]);
    expect(source.bytesRead).toBeLessThan(source.size / 20);
  });

  test.each([11, 14, 17, 40])('a sample that can afford %d pages weighs each tenth alike', async (count) => {
    const file = craft({ fields: [leaf('v')], chunks: [pages([])], rows });
    const table = await open(file, { budget: { sampleBytes: count * PAGE_VALUES * 4 } });
    const sample = await rowsOf(table, table.sample(100));
    const tenths = times(10, (tenth) => sample.filter(({ v }) => Math.floor(v / 10) === tenth).length);
    expect(tenths).toEqual(times(10, () => 10));
  });

  test('a sample visits all of a file that it can afford whole, however large its pages', async () => {
    const body = int32s(times(1000, (row) => row));
    const file = craft({ fields: [leaf('v')], chunks: [[page({ body, count: 1000 })]], rows: 1000 });
    const table = await open(file, { budget: { sampleBytes: 5000 } });
    const sample = await rowsOf(table, table.sample(100));
    expect(new Set(sample.map(({ v }) => Math.floor(v / 100))).size).toBe(10);
  });

  test('a sample of lists reaches the end, and leaves most pages unread', async () => {
    const levels = [0, 1].map((level) => withLength(run(level, PAGE_VALUES)));
    const source = sourceOf(craft({ fields: [leaf('v', 'REPEATED')], chunks: [pages(levels)], rows }));
    const table = await open(source, { budget: { sampleBytes: 2 ** 20 } });
    const sample = await rowsOf(table, table.sample(100));
    expect([sample.length, sample[0], sample.at(-1)]).toEqual([100, { v: [0] }, { v: [99] }]);
    expect(source.bytesRead).toBeLessThan(source.size / 5);
  });
});

describe('a small page that stands for very much gives small batches', () => {
  const MANY = 1_000_000_000;

  async function firstBatch(file, from) {
    for await (const batch of (await open(file)).batches({ from })) {
      expect(batch.data.byteLength).toBeLessThan(8 * 2 ** 20);
      return batch.getChildAt(0);
    }
  }

  test('a long value, a billion times', async () => {
    const keys = page({ body: Buffer.of(1, ...run(0, MANY)), count: MANY, encoding: 'RLE_DICTIONARY' });
    const chunks = [[dictionaryPage(withLength(Buffer.alloc(1_000_000)), 1), keys]];
    const file = craft({ fields: [leaf('v', 'REQUIRED', { type: 'BYTE_ARRAY' })], chunks, rows: MANY });
    const column = await firstBatch(file, 1_000_000);
    expect(column.length).toBeGreaterThan(10_000);
    expect(column.get(9_999).length).toBe(1_000_000);
  });

  test('a billion wide nulls', async () => {
    const fields = [leaf('v', 'OPTIONAL', { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 10_000 })];
    const chunks = [[page({ body: withLength(run(0, MANY)), count: MANY })]];
    const column = await firstBatch(craft({ fields, chunks, rows: MANY }), 0);
    expect(column.nullCount).toBe(column.length);
  });

  test('values that each repeat the one before', async () => {
    const column = await firstBatch(fixture('parquet/shared_prefixes.parquet'), 5);
    expect(Buffer.from(column.get(0)).equals(Buffer.alloc(1_000_000, 'x'))).toBe(true);
  });
});
