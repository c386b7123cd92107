import fc from 'fast-check';
import { NumberParser } from '../../../server/engine/formats/text/numbers';
import { place } from '../../../server/engine/columns/schema';
import { documentsOf, open, read, readColumn, ambiguous } from './support';

const words = (text) => text.split(' | ');

test.each([
  ['1 | -20 | 0', 'int64', '1 | -20 | 0'],
  ['9223372036854775807 | -9223372036854775808', 'int64', '9223372036854775807 | -9223372036854775808'],
  ['1.50 | -0.25 | .75', 'decimal(18,2)', '1.50 | -0.25 | 0.75'],
  ['12345678901234567.89 | 1', 'decimal(38,2)', '12345678901234567.89 | 1.00'],
  ['9007199254740993 | 0.5', 'decimal(18,1)', '9007199254740993.0 | 0.5'],
  ['0.10000000000000001 | 0.5', 'decimal(18,17)', '0.10000000000000001 | 0.50000000000000000'],
  ['0.30000000000000004 | 1.5', 'float64', '0.30000000000000004 | 1.5'],
  ['1.25e-3 | 1.5E+00 | −2.5', 'float64', '0.00125 | 1.5 | -2.5'],
  ['1.5 | NaN | -inf | Infinity', 'float64', '1.5 | "NaN" | "-Infinity" | "Infinity"'],
  ['1,234.50 | 1,000,000.25', 'decimal(18,2)', '1234.50 | 1000000.25'],
  ['1.234,50 | 7,25', 'decimal(18,2)', '1234.50 | 7.25'],
  ["1\u00a0234,5 | 1 234,5 | 1'234,5", 'decimal(18,1)', '1234.5 | 1234.5 | 1234.5'],
  ['1,234 | 1,234,567', 'int64', '1234 | 1234567'],
  ['1.234 | 0.125', 'decimal(18,3)', '1.234 | 0.125'],
  ['TRUE | false |  True ', 'boolean', 'true | false | true'],
  ['2024-02-29 | 2024/1/5 | 0001-01-01', 'date', '"2024-02-29" | "2024-01-05" | "0001-01-01"'],
  ['31 Jan 2024 | 1-FEB-2024 | March 3, 2024', 'date', '"2024-01-31" | "2024-02-01" | "2024-03-03"'],
  ['01JAN2024:10:00:00', 'timestamp(s)', '"2024-01-01T10:00:00"'],
  ['01.02.2024 | 31.01.2024', 'date', '"2024-02-01" | "2024-01-31"'],
  [
    '1/2/2024 12:05 AM | 1/31/2024 1:05:09 pm',
    'timestamp(s)',
    '"2024-01-02T00:05:00" | "2024-01-31T13:05:09"',
  ],
  [
    '2024-01-01 | 1969-12-31 23:59:59.5',
    'timestamp(ms)',
    '"2024-01-01T00:00:00.000" | "1969-12-31T23:59:59.500"',
  ],
  ['9999-12-31T23:59:59.999999Z', 'timestamp(us, UTC)', '"9999-12-31T23:59:59.999999Z"'],
  ['2024-01-01 00:30:00.123456789+01', 'timestamp(ns, UTC)', '"2023-12-31T23:30:00.123456789Z"'],
  [
    '2024-01-01T00:00-0530 | 2024-01-01 00:00 UTC',
    'timestamp(s, UTC)',
    '"2024-01-01T05:30:00Z" | "2024-01-01T00:00:00Z"',
  ],
])('%s is %s', async (values, type, texts) => {
  expect(await readColumn(words(values))).toMatchObject({ type, texts: words(texts) });
});

test.each([
  '1 | 01234',
  '+442071234567',
  '9223372036854775808',
  '1 | 123456789012345678901234567890',
  '2310009E13 | 12',
  '1e999',
  'INF | Nan',
  '1e-999 | NaN',
  '0.12345678901234567890 | NaN',
  '5. | 6.',
  '555 123 456 | 12',
  '192.168.100.200 | 172.217.160.110',
  '1.5 | 2,5',
  '1 | true',
  '2023-02-29',
  '2024.1.5',
  '01/02/24',
  '13/01/2024 | 01/13/2024',
  '2016-12-31T23:59:60Z',
  '2024-01-01T00:00Z | 2024-01-01T00:00',
  '9999-12-31T23:59:59.999999999',
])('%s stays as written', async (values) => {
  const texts = words(values).map((value) => `"${value}"`);
  expect(await readColumn(words(values))).toMatchObject({ type: 'string', texts });
});

test('a late value widens its column, and the notice names it', async () => {
  const early = Array.from({ length: 30_000 }, (_, n) => n);
  const { type, texts, notices } = await readColumn([...early, '007']);
  expect([type, texts[1], texts.at(-1)]).toEqual(['string', '"1"', '"007"']);
  expect(notices).toMatch(/line 30002 has "007"/);
  expect((await readColumn([...early, '0.5'])).texts.at(-1)).toBe('0.5');
});

test('NA is a text until the option nulls names it', async () => {
  const kept = await readColumn(['NA', '1', '\\N', '2']);
  expect(kept.texts).toEqual(['"NA"', '"1"', '"\\\\N"', '"2"']);
  expect(kept.notices).toMatch(/If "NA" or "\\N" stands for no value: set the option nulls/);
  expect(kept.notices).toMatch(/Escapes such as \\t .* export as CSV/);
  const named = await readColumn(['NA', '1'], { nulls: ['NULL', 'NA'] });
  expect(named).toMatchObject({ type: 'int64', texts: [undefined, '1'] });
  expect(named.table.readWith).toEqual({ nulls: ['NA'] });
});

test('empty quotes are an empty text, unless every field is in quotes', async () => {
  expect((await read('a,b\n1,""\n2,\n"",x\n')).documents).toEqual([{ a: 1, b: '' }, { a: 2 }, { b: 'x' }]);
  expect((await read('"a","b"\n"1",""\n"",""\n"2","x"\n')).documents).toEqual([{ a: 1 }, { a: 2, b: 'x' }]);
});

describe('what can be read in two ways', () => {
  test.each([
    ['dateOrder', '01/02/2024', { dmy: '"2024-02-01"', mdy: '"2024-01-02"' }],
    ['decimalMark', '1.234', { '.': '1.234', ',': '1234' }],
    ['decimalMark', '1,234', { '.': '1234', ',': '1.234' }],
  ])('stops for %s at %s', async (option, value, readings) => {
    await expect(readColumn(['', value])).rejects.toMatchObject(ambiguous(option, `Line 3 has "${value}"`));
    for (const [choice, text] of Object.entries(readings)) {
      const { texts, table } = await readColumn([value], { [option]: choice });
      expect([texts, table.readWith]).toEqual([[text], { [option]: choice }]);
    }
  });

  test('is settled by another column', async () => {
    const { documents } = await read('a;b;c;d\n01/02/2024;13/02/2024;1.234;0,5\n');
    expect(documents).toEqual([{ a: '2024-02-01', b: '2024-02-13', c: 1234, d: 0.5 }]);
  });

  test('a pair of numbers between commas is not taken for a fraction', async () => {
    expect((await read('a,b,c\n"1,2",0.5,1.234\n')).documents).toEqual([{ a: '1,2', b: 0.5, c: 1.234 }]);
    await expect(read('a,b\n"1,2",5\n')).rejects.toMatchObject(ambiguous('decimalMark', '1,2'));
  });

  test('an option never bends a value that contradicts it', async () => {
    expect((await readColumn(['01/13/2024'], { dateOrder: 'dmy' })).texts).toEqual(['"01/13/2024"']);
  });

  test('options that repeat what the file shows are no part of its identity', async () => {
    const options = {
      delimiter: ';',
      header: true,
      skipLines: 0,
      quotes: false,
      decimalMark: ',',
      dateOrder: 'dmy',
    };
    const table = await open('a;b\n0,5;13/01/2024\n', { ...options, encoding: 'utf8', nulls: ['NA'] });
    expect(table.readWith).toEqual({});
  });
});

test('a column is read again as it was written', async () => {
  const table = await open('a;b;c\n1;1.234,50;31 Jan 2024\n');
  const written = table.asWritten(place(table.columns.slice(1)).map(({ address }) => address));
  const { documents } = await documentsOf(written, written.batches());
  expect(documents).toEqual([{ a: 1, b: '1.234,50', c: '31 Jan 2024' }]);
});

describe('trailing zeros', () => {
  test.each(['250.1 | 250.10 | 250.00', '1.9 | 1.10', '250 | 250.0 | 401.9', '1.1 | 1.100 | 0.5'])(
    'tell the codes %s apart',
    async (values) => {
      const { texts, notices } = await readColumn(words(values));
      expect(texts).toEqual(words(values).map((value) => `"${value}"`));
      expect(notices).toMatch(/trailing zeros/);
    },
  );

  test.each([
    '19.90 | 5.00',
    '5 | 0.125 | 19.9',
    '5.0 | 0.125 | 19.9',
    '1.50 | 1.125 | 2.00',
    '12 | 12.50 | 0.99',
    '0 | 12.00 | 12.50',
    '1.5 | 1.50 | -2.25',
    '1,5 | 1,50',
  ])('are only padding in %s', async (values) => {
    expect((await readColumn(words(values))).type).toMatch(/^(float64|decimal)/);
  });

  test('are kept under a name that promises codes, whatever one file happens to hold', async () => {
    const { documents } = await read(
      'ICD9,dx_code,appVersion,code_rate,zip_code\n250.0,401.9,2.10,0.5,90210\n',
    );
    expect(documents).toEqual([
      { ICD9: '250.0', dx_code: '401.9', appVersion: '2.10', code_rate: 0.5, zip_code: 90210 },
    ]);
  });

  test('never make one value of two texts', () =>
    fc.assert(
      fc.asyncProperty(
        fc.uniqueArray(fc.stringMatching(/^[12](\.[05]{1,3})?$/), { minLength: 2, maxLength: 4 }),
        async (values) => {
          const { documents } = await readColumn(values, { decimalMark: '.' });
          expect(new Set(documents.map(({ v }) => v)).size).toBe(values.length);
        },
      ),
      { numRuns: 300 },
    ));
});

describe('numbers from bytes', () => {
  const number = new NumberParser();
  const significant = (text) => text.replace(/e.*|[-.]/g, '').replace(/^0+|0+$/g, '');
  const anyDouble = fc.double({ noNaN: true, noDefaultInfinity: true });
  const usual = fc
    .tuple(fc.noBias(fc.bigInt(1n, 2n ** 53n)), fc.integer({ min: -70, max: 5 }))
    .map(([m, e]) => Number(m) * 2 ** e);
  const texts = fc.oneof(
    fc.oneof(anyDouble, usual).map(String),
    fc.tuple(usual, fc.integer({ min: 15, max: 20 })).map(([value, digits]) => value.toPrecision(digits)),
  );

  test('give the nearest double, and know whether it gives them back', () =>
    fc.assert(
      fc.property(texts, (text) => {
        const isRead = number.read(Buffer.from(text), 0, text.length) && number.resolve('.'.charCodeAt(0));
        const survives = significant(String(Number(text))) === significant(text);
        return isRead && number.toDouble() === Number(text) && number.survivesDouble === survives;
      }),
      { numRuns: 20_000 },
    ));
});

test('any integers and instants come back as they were', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String), { minLength: 1 }),
      fc.array(fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }), {
        minLength: 1,
      }),
      async (integers, dates) => {
        expect((await readColumn(integers)).texts).toEqual(integers);
        const { texts } = await readColumn(dates.map((date) => date.toISOString()));
        expect(texts).toEqual(dates.map((date) => JSON.stringify(date)));
      },
    ),
  ));
