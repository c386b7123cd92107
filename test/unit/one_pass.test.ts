/** Text that is read in one pass, in spans, against the same text read in two. */
import fc from 'fast-check';
import { deserialize, serialize } from 'v8';
import { Problem } from '../../common/problem';
import { open, rowsOf } from '../support/reading';

/** The types are guessed from the first 64 kB, which these rows fill. */
const GUESS = { bytes: 1 };
const FIRST_ROWS = 70;
const FILLER = 'x'.repeat(1000);

const orProblem = (work) =>
  work.catch((error) => (error instanceof Problem ? { problem: error.message } : Promise.reject(error)));

const described = ({ columns, rows, notices, textDates }) => ({
  columns,
  rows,
  notices,
  dates: [...textDates].map(([address, { first, stats }]) => [address, first, stats.votes, stats.digits]),
});

/** `cuts` are shares of what follows the first rows. Unset where it finds the guess wrong. */
async function inOnePass(text, name, options, cuts, columns) {
  const first = await open(text, name, { options, guess: GUESS });
  const tail = text.lastIndexOf(FILLER);
  const ends = [
    ...cuts.map((cut) => Math.round(tail + cut * (text.length - tail))).sort((a, b) => a - b),
    Infinity,
  ];
  const [seen, lines] = [[], []];
  for (const to of ends) {
    const span = { from: seen.at(-1)?.end ?? first.guessed.start, to, exact: true };
    const table = await open(text, name, { options, guess: { ...GUESS, span } });
    lines.push(...(await rowsOf(table, table.batches({ columns }), columns ?? table.columns)).lines);
    seen.push(deserialize(serialize(table.guessed.seen)));
  }
  // The first spans are put together ahead of the others, as in a large file.
  const some = await open(text, name, { options, guess: { ...GUESS, seen: seen.splice(0, 2) } });
  const guess = { ...GUESS, seen: [some.guessed.seen, ...seen], complete: true };
  const whole = await open(text, name, { options, guess });
  const readingOf = ({ guessed, columns }) => JSON.stringify([guessed.reading, columns]);
  return { whole, lines, holds: readingOf(whole) === readingOf(first) };
}

/** Each family starts a column with its first value. Later rows take any of its values, or seldom another's. */
function tables(families) {
  const family = fc.constantFrom(...families);
  const later = (own) =>
    fc.oneof(
      { weight: 40, arbitrary: fc.constantFrom(...own) },
      { weight: 1, arbitrary: fc.constantFrom(...families.flat()) },
    );
  return fc
    .array(family, { minLength: 1, maxLength: 2 })
    .chain((own) =>
      fc
        .array(fc.tuple(...own.map(later)), { minLength: 1, maxLength: 12 })
        .map((rows) => ({ first: own.map(([value]) => value), rows })),
    );
}
const someCuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 4 });

const CELLS = [
  ['7', '-12', '', '123456', ' 5 ', '45000'],
  ['1.5', '2.25', '0.28124269434484506', '1.250', '3', '1e5', 'NaN', '1.50'],
  ['1.50', '22.75', '1234567890123456.25', '12345678901234567.25'],
  ['"1,234"', '"12,345,678"', '1234', '"1,5"', '192.168.100.200', '555 123 456'],
  ['2024-01-31', '2024-02-29', '', '0001-01-01'],
  ['2024-01-31 10:00:00.123', '2024-01-31 10:00:00', '2024-01-31T10:00:00.5Z', '2024-01-31 10:00:00.1234567'],
  ['31/01/2024', '01/02/2024', '02/02/2024', '01/31/2024'],
  ['"Mon, 1 Jan 2024"', '"Tue, 2 Jan 2024 10:00"', '2024-01-03', ''],
  ['true', 'FALSE', ''],
  [
    'a',
    'b',
    'N/A',
    'c',
    'd',
    'e',
    '007',
    '1',
    'y'.repeat(101),
    '"two\nlines"',
    '"say ""hi"""',
    '"x"y',
    'Total',
    '5 €',
  ],
  ['', '', '""'],
];
const csvOf = ({ first, rows }) =>
  [
    [...first.map((_, at) => `c${at}`), 'filler'],
    ...Array(FIRST_ROWS).fill([...first, FILLER]),
    ...rows.map((row) => [...row, row[0] && 'z']),
  ]
    .map((row) => `${row.join()}\n`)
    .join('');

const VALUES = [
  ['7', '-12', 'null', '9223372036854775807', '1.0'],
  ['1.5', '0.28124269434484506', '3', '1e5', 'NaN', '0.12345678901234567890123'],
  ['"a"', '"\\u00e9\\n"', '""', '"2024-01-31"', 'null'],
  ['""', '"2020"', '"b"', '"Mon, 1 Jan 2024"'],
  ['"2024-01-31T10:00:00Z"', '"2024-02-29"', '""'],
  ['"2024-01-31 10:00:00.123"', '"2024-01-31 10:00:00"', '"2024-01-31 10:00:00.123456"', '"01/02/2024"'],
  ['true', 'false'],
  ['[1,2]', '[]', '[null,3]', '[1.5]', '[[1]]'],
  ['{"a":1,"b":["x"]}', '{"b":[]}', '{}', '{"a":1,"a":2}', '{"c":null}'],
  ['null', 'null', '"\\ud800"'],
];
const jsonOf = ({ first, rows }) =>
  [...Array(FIRST_ROWS).fill([...first, `"${FILLER}"`]), ...rows]
    .map((row) => `{${row.map((value, at) => `"c${at}":${value}`).join()}}\n`)
    .join('');

test.each([
  ['a.csv', CELLS, csvOf],
  ['a.ndjson', VALUES, jsonOf],
])('where the guess holds, %s has the same types, notices and rows', async (name, families, textOf) => {
  const outcomes = { held: 0, failed: 0 };
  const options = fc.constantFrom({}, {}, { nulls: ['N/A'] });
  const property = fc.asyncProperty(tables(families), someCuts, options, async (table, cuts, options) => {
    const text = textOf(table);
    const { whole, lines, holds } = await orProblem(inOnePass(text, name, options, cuts));
    outcomes[holds ? 'held' : 'failed']++;
    if (!holds) return;
    const exact = await open(text, name, { options });
    expect(described(whole)).toEqual(described(exact));
    expect(await rowsOf(exact)).toEqual({ lines, refused: [], rows: lines.length });
  });
  await fc.assert(property, { numRuns: 200, seed: 1 });
  expect(Math.min(outcomes.held, outcomes.failed)).toBeGreaterThan(20);
});

test('what spans of delimited text find is what one pass finds, also where the types change', async () => {
  let compared = 0;
  const property = fc.asyncProperty(tables(CELLS), someCuts, async (table, cuts) => {
    const text = csvOf(table);
    const { whole, problem } = await orProblem(inOnePass(text, 'a.csv', {}, cuts, []));
    if (problem) return;
    const { columns, notices } = await open(text, 'a.csv');
    expect([whole.columns, whole.notices]).toEqual([columns, notices]);
    compared++;
  });
  await fc.assert(property, { numRuns: 300, seed: 1 });
  expect(compared).toBeGreaterThan(150);
});
