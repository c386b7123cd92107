import { typeName } from '../../../common/values';
import { mergeSchemas } from '../../../server/engine/columns/merge';
import { unknownTarget } from '../../../server/engine/plan/target';
import { wantedAsText } from '../../../server/engine/planner/as_text';
import { byValue } from '../../support/documents';
import { Random } from '../../support/random_tables';
import { open, rowsOf, typesOf } from '../../support/reading';

const upTo = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const openLines = (lines, settings?) => open(lines.join('\n'), 'rows.ndjson', settings);

async function column(values: string[]) {
  const table = await openLines(values.map((value) => `{"v":${value}}`));
  const { lines } = await rowsOf(table);
  return { type: table.columns[0].type, texts: lines.map((line) => line.slice('{"v":'.length, -1)) };
}

test.each([
  ['int64', '0 -1 9007199254740993 9223372036854775807 -9223372036854775808'],
  ['uint64', '1 18446744073709551615 9223372036854775808'],
  ['decimal(20,0)', '1 18446744073709551616'],
  ['decimal(19,0)', '-1 9223372036854775808'],
  ['float64', '1 0.1 1.234 -0 1.50 1E3 1e-7 0.30000000000000004 5e-324 1.7976931348623157e308'],
  ['decimal(17,1)', '0.5 9007199254740993'],
  ['decimal(21,20)', '3.14159265358979323846 -2 1e-3'],
  ['decimal(17,17)', '0.10000000000000001'],
  ['list<list<int64>>', '[] [[]] [null,[1,null]]'],
  ['list<struct>', '[{}] [{"a":{}},null,{"b":[]}]'],
  ['struct', '{} {"__proto__":1,"":2,"constructor":{"é":3}}'],
  ['string', '"" "007" "2024-02-29" "\\u00e9\\ud83d\\ude00\\u20ac\\u0000\\/\\n\\\\\\"" "日本語"'],
])('%s holds %s', async (expected, values) => {
  const { type, texts } = await column(values.split(' '));
  expect(typeName(type)).toBe(expected);
  expect(texts.map(byValue)).toEqual(values.split(' ').map(byValue));
});

test.each([
  '1.50 7.0 100 0.010 1.20E+3 -0.0',
  '0.50 9007199254740993',
  '3.14159265358979323846 2.0 1e-3',
  '[1.0,null,2.50] [] [0.10]',
])('numbers keep their spelling, also in a slice: %s', async (values) => {
  const lines = ['{}', ...values.split(' ').map((value) => `{"v":${value}}`)];
  const table = await openLines(lines);
  expect((await rowsOf(table)).lines).toEqual(lines);
  for await (const batch of table.batches())
    expect((await rowsOf(table, [batch.slice(2)])).lines).toEqual(lines.slice(2));
});

test.each([
  ['numbers', '1e400 1e-400 0.5 1e99999'],
  ['numbers', '1 [2,3]'],
  ['scalars', `1 ${'9'.repeat(60)}`],
  ['scalars', '5 "5" 1.50 true'],
  ['scalars', '"a" ["a",null] []'],
  ['scalars', '"cut\\ud83d" "\\ude00\\ud83d\\ude00"'],
  ['objects', '{"a":null} [{"a":1}]'],
  ['anything', '1 {"a":[1.0,{}]} "x"'],
])('%s that share no type stay as written: %s', async (holds, values) => {
  expect(await column(values.split(' '))).toEqual({
    type: { kind: 'json', holds },
    texts: values.split(' '),
  });
});

test('NaN and the infinities become the strings that documents have for them', async () => {
  const named = ['"NaN"', '"Infinity"', '"-Infinity"'];
  expect((await column(['NaN', 'Infinity', '-Infinity', '1.5'])).texts).toEqual([...named, '1.5']);
  expect((await column(['[ NaN,\n Infinity, -Infinity ]', '"a"'])).texts).toEqual([`[${named}]`, '"a"']);
});

test.each([
  [true, '2024-02-29 2024-02-29T12:00 2024-02-29T12:00:00.123456789+05:30 1969-12-31T23:59:59Z'],
  [true, '2020 2020-03 2020-03-04T10:00:00Z'],
  [true, '2020-03-04 '],
  [undefined, '2020 2011-12'],
  [undefined, '2020-03-04 2020-13'],
  [undefined, '2024-02-29 2023-02-29'],
  [undefined, '2024-02-29 2024/02/28'],
  [undefined, '2024-02-29T25:00:00'],
  [undefined, '20240229'],
])('dates is %s for %s', async (dates, values) => {
  const texts = values.split(' ').map((value) => `"${value}"`);
  expect(await column(texts)).toEqual({ type: { kind: 'string', dates }, texts });
});

test('a repeated key is a column of its own, however it is spelled', async () => {
  const { lines } = await rowsOf(
    await openLines(['{"a":1,"b":2,"\\u0061":"x"}', '{"a":null,"a":"y"}', '{"a":3}']),
  );
  expect(lines).toEqual(['{"a":1,"b":2,"a#2":"x"}', '{"a#2":"y"}', '{"a":3}']);
});

test('the last row counts as much as the first', async () => {
  const lines = [...upTo(30_000, (n) => `{"id":${n},"pad":"${'x'.repeat(30)}"}`), '{"id":"A7","late":true}'];
  const table = await openLines(lines);
  expect(typesOf(table.columns)).toEqual({ id: 'json', pad: 'string', late: 'boolean' });
  expect(table.notices).toEqual([expect.stringContaining('"id" has values that share no type')]);
  expect((await rowsOf(table)).lines).toEqual(lines);
});

test('objects whose keys keep changing are maps, and wide records are not', async () => {
  const wide = `{${upTo(1200, (n) => `"f${n}":1`)}}`;
  const lines = upTo(
    1100,
    (n) => `{"by":{"u${n}":{"n":${n === 3 ? 0.5 : n}},"x":null}${n < 3 ? `,"wide":${wide}` : ''}}`,
  );
  const table = await openLines(lines);
  expect(typesOf(table.columns)).toEqual({ by: 'map<string, struct>', wide: 'struct' });
  expect((await rowsOf(table)).lines).toEqual(lines);
});

test('past the limit on columns, wide objects become maps, and wide rows are refused', async () => {
  const limits = { columns: 50 };
  const object = `{${upTo(60, (n) => `"k${n}":${n % 2 ? n : '"s"'}`)}}`;
  const table = await openLines([`{"m":${object}}`], { limits });
  expect(typesOf(table.columns)).toEqual({ m: 'map<string, json>' });
  expect((await rowsOf(table)).lines).toEqual([`{"m":${object}}`]);
  await expect(openLines([object], { limits })).rejects.toThrow('over 50 different keys (limits.columns)');
});

test('a short row that stands for a great many nulls is refused alone', async () => {
  const lines = [`{"l":[{${upTo(500, (n) => `"k${n}":1`)}}]}`, `{"l":[${upTo(1000, () => '{}')}]}`];
  const { refused } = await rowsOf(await openLines(lines, { limits: { rowBytes: 1_000_000 } }));
  expect(refused).toMatchObject([{ row: 1, line: 2, reason: expect.stringContaining('rowBytes') }]);
});

test('columns that files disagree on stay as each file wrote them', async () => {
  const files = [
    ['{"v":1.50,"o":{"a":[1]},"s":{"n":true},"m":1,"same":1}'],
    ['{"v":"x","o":"y","s":{"n":1E3},"m":2,"same":2}', '{"m":"z"}'],
  ];
  const tables = await Promise.all(files.map((lines) => openLines(lines)));
  const addresses = wantedAsText(
    tables.map(({ columns }) => columns),
    {},
    unknownTarget(''),
  );
  for (const [at, table] of tables.map((each) => each.asWritten(addresses)).entries()) {
    expect(typesOf(table.columns)).toEqual({ v: 'json', o: 'json', s: 'struct', m: 'json', same: 'int64' });
    expect((await rowsOf(table)).lines).toEqual(files[at]);
  }
});

test('what one file proves does not speak for another', async () => {
  const { columns: first } = await openLines(['{"d":"2024-02-29","v":1}', '{"v":"a"}']);
  const { columns: second } = await openLines(['{"d":"never","v":{"a":1}}']);
  const types = mergeSchemas(first, second).columns.map(({ type }) => type);
  expect(types).toEqual([{ kind: 'string' }, { kind: 'json', holds: 'anything' }]);
});

test.each(upTo(30, Number))('random documents keep their values, seed %i', async (seed) => {
  const random = new Random(seed);
  const digits = (most) => String(random.between(0n, 10n ** BigInt(most)));
  const leaves = [
    () => `${random.oneOf(['', '-'])}${digits(random.oneOf([3, 18, 19, 25]))}`,
    () => `${digits(4)}.${digits(random.oneOf([2, 14, 22]))}`,
    () => `${digits(2)}e${random.below(60) - 30}`,
    () => String(random.word() / (1 + random.word())),
    () => JSON.stringify(String.fromCharCode(random.below(200), random.below(0xd800))),
    () => random.oneOf(['true', 'false']),
  ];
  const objectOf = (members) => () =>
    `{${members.flatMap((make, at) => (random.below(4) ? `"k${at}" : ${make()}` : []))}}`;
  const makerOf = (depth) => {
    const [kind, inner] = [depth > 0 ? random.below(6) : 5, () => makerOf(depth - 1)];
    if (kind > 2) return random.oneOf(leaves);
    const [a, b] = [inner(), inner()];
    if (kind === 0) return () => `[${upTo(random.below(4), () => (random.below(5) ? a() : 'null'))}]`;
    return kind === 1 ? objectOf([a, b]) : () => (random.below(9) ? a : b)();
  };
  const lines = upTo(40, objectOf(upTo(8, () => makerOf(3))));
  expect((await rowsOf(await openLines(lines))).lines.map(byValue)).toEqual(lines.map(byValue));
});

test('members that come and go in any order stay in their rows, also around a refused one', async () => {
  const random = new Random(1);
  const values = ['1', '2.50', '"s"', 'true', '[{"x":1},{},{"y":[0.5]}]', '{"o":{"p":1}}'];
  const member = (n) => `"k${n}":${values[n % values.length]}`;
  const lines = upTo(600, () => `{${[...new Set(upTo(3, () => random.below(120)))].map(member)}}`);
  const tooLarge = `{${member(1)},${member(5)},"k4":[${upTo(4000, () => '{}')}]}`;
  const table = await openLines([...lines.slice(0, 300), tooLarge, ...lines.slice(300)], {
    limits: { rowBytes: 40_000 },
  });
  const { lines: read, refused } = await rowsOf(table);
  expect([read.map(byValue), refused.map(({ row }) => row)]).toEqual([lines.map(byValue), [300]]);
});
