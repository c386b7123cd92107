import { gzipSync } from 'zlib';
import { limits } from '../../../common/limits';
import { INCOMPLETE, Tape } from '../../../server/engine/formats/json/tape';
import { Random } from '../../support/random_tables';
import { open, rowsOf } from '../../support/reading';

const ROWS = [{ a: 1, l: [{ b: 'x]}' }] }, { a: 2, l: [] }, { a: 3 }];
const LINES = ROWS.map((row) => JSON.stringify(row));
const pretty = (value) => JSON.stringify(value, null, 2);
const read = async (content, name = 'rows.ndjson', settings?) => rowsOf(await open(content, name, settings));

describe.each(['rows.ndjson', 'rows.json', 'rows'])('in a file called %s', (name) => {
  test.each(
    Object.entries({
      'lines with no last break': LINES.join('\n'),
      'a BOM, CRLF and blank lines': `\ufeff\r\n${LINES.join('\r\n \r\n')}\r\n\r\n`,
      'CR alone': LINES.join('\r'),
      'joined files': LINES.map((line) => `\ufeff${line}\n`).join(''),
      'no separator': LINES.join(''),
      'commas after lines': LINES.join(',\n'),
      'pretty objects': ROWS.map(pretty).join('\n'),
      'an array': JSON.stringify(ROWS),
      'a pretty array': `${pretty(ROWS)}\n`,
      'several arrays': `[${LINES[0]}]\n[]\n[${LINES.slice(1)}]`,
      gzip: gzipSync(LINES.join('\n')),
      'UTF-16': Buffer.from(`\ufeff${pretty(ROWS)}`, 'utf16le'),
    }),
  )('%s give the same rows', async (_, content) => {
    expect(await read(content, name)).toEqual({ lines: LINES, refused: [], rows: 3 });
  });
});

test.each(['', ' \n', '[]', '[\n]\n'])('%j has no rows', async (content) => {
  expect(await open(content, 'rows.json')).toMatchObject({ rows: 0, columns: [] });
});

test.each([
  ...[
    '{"z":',
    '{"z":[1,',
    '{"z":"cut',
    '{"z":1,}',
    '{"z":01}',
    '{"z":1.}',
    "{'z':1}",
    '{"z":"\\x"}',
    '{"z":"\t"}',
  ].map((text) => [text, 'not valid JSON']),
  ['{"z":1},"y":2}', 'not valid JSON'],
  ['{\r\n  "z": [\r\n    {"a": 9}\r\n    {"a": 8}\r\n  ]\r\n}', 'not valid JSON'],
  ...['[{"z":1}]', 'null', '17', 'WARN disk full'].map((text) => [text, 'not a JSON object']),
  [`${'{"z":'.repeat(52)}1${'}'.repeat(52)}`, '(depth)'],
  ['{"\\ud83d":1}', 'surrogate'],
])('%j is refused alone, and adds no column', async (text, reason) => {
  const table = await open([LINES[0], '', text, LINES[1], LINES[2]].join('\r\n'), 'rows.ndjson');
  expect(table.columns.map(({ name }) => name)).toEqual(['a', 'l']);
  expect(await rowsOf(table)).toEqual({
    lines: LINES,
    refused: [{ row: 1, line: 3, text, reason: expect.stringContaining(reason) }],
    rows: 4,
  });
});

test("an array's elements that are no objects are refused alone", async () => {
  const { lines, refused } = await read(`[\n${LINES[0]},\nnull,\n["],"],\n7]`, 'rows.json');
  expect(lines).toEqual([LINES[0]]);
  expect(refused.map(({ line, text }) => [line, text])).toEqual([
    [3, 'null'],
    [4, '["],"]'],
    [5, '7'],
  ]);
});

test.each([
  ['[{"a":1},{"a":2}', 'incomplete'],
  ['[{"a":1},{"a', 'incomplete'],
  ['{"data":[{"a":1}]', 'incomplete'],
  ['[{"a":1},\n{"a":2,}]', 'not valid JSON, on line 2, at "{"a":2,}'],
  ['[{"a":1},"b":2},{"a":3}]', 'not valid JSON, on line 1'],
  ['[{"a":1}]\n{"a":2}', "More follows the end of the file's JSON, on line 2"],
  ['[[1,2],[3,4]]', 'No row of the file can be read. The first: It is not a JSON object, on line 1'],
  ['{"index":{"_id":"1"}}\n{"a":1}', 'body of a _bulk request'],
  ['{"create":{}}\n{"a":1}', 'body of a _bulk request'],
  ['{"a":{"0":1,"1":2},"b":{"0":"x","1":null}}', 'as pandas writes it'],
  ['{"0":{"a":1},"1":{"a":2}}', 'as pandas writes it'],
  ['{"columns":["a"],"index":[0,1],"data":[[1],[2]]}', 'as pandas writes it'],
])('%j fails as a file', async (content, message) => {
  await expect(open(content, 'rows.json')).rejects.toMatchObject({
    kind: 'bad_source',
    message: expect.stringContaining(message),
  });
});

test.each(['{}', '{"index":{"name":"DAX"}}', '{"index":{},"a":1}', '{"home":{"x":1},"work":{"x":2}}'])(
  '%s is an ordinary row',
  async (line) => expect((await read(line, 'row.json')).lines).toEqual([line]),
);

describe('one object around the rows', () => {
  const answer = pretty({ took: 5, hits: { tags: ['}'], hits: ROWS, more: { note: 'é"]' } }, end: true });

  test('is passed through when it holds nothing else', async () => {
    const table = await open(pretty({ data: ROWS }), 'rows.json');
    expect(table.notices).toEqual(['The rows are the objects in the list "data".']);
    expect((await rowsOf(table)).lines).toEqual(LINES);
  });

  test('otherwise asks, and takes either answer', async () => {
    await expect(open(answer, 'rows.json')).rejects.toMatchObject({
      diagnostic: { remedies: expect.arrayContaining([expect.objectContaining({ option: 'records' })]) },
      message: expect.stringContaining('to "hits.hits"'),
    });
    const table = await open(answer, 'rows.json', { options: { records: 'hits.hits' } });
    expect([table.readWith, (await rowsOf(table)).lines]).toEqual([{ records: 'hits.hits' }, LINES]);
    const { lines } = await read(answer, 'rows.json', { options: { format: 'ndjson' } });
    expect(lines.map((line) => JSON.parse(line))).toEqual([JSON.parse(answer)]);
  });

  test('asks too when the other members come after a long list', async () => {
    const content = JSON.stringify({ data: Array(9000).fill(ROWS[0]), next: 2 });
    await expect(open(content, 'rows.json', { limits: { rowBytes: 60_000 } })).rejects.toMatchObject({
      diagnostic: { remedies: expect.arrayContaining([expect.objectContaining({ option: 'records' })]) },
    });
  });

  test('never hides a second object, or a wrong key', async () => {
    const options = { records: 'hits.hits' };
    await expect(open(answer + answer, 'rows.json', { options })).rejects.toThrow('More follows');
    await expect(open(LINES[0], 'rows.json', { options })).rejects.toThrow('no list at "hits.hits"');
  });
});

test.each([
  ['rows.ndjson', (lines) => lines.join('\r\n'), '{"id":'],
  ['rows.json', (lines) => `{"data":[${lines.join(',\r\n')}]}`, 'false'],
])('any part of a large %s has the rows and lines of the whole', async (name, join, bad) => {
  const lines = Array.from({ length: 30_000 }, (_, id) =>
    id % 7 === 6 ? bad : `{"id":${id},"s":"${'é'.repeat(id % 50)}"}`,
  );
  const table = await open(join(lines), name);
  const [from, to] = [12_345, 27_000];
  const part = await rowsOf(table, table.batches({ from, to, columns: [0] }), [table.columns[0]]);
  const ids = Array.from({ length: to - from }, (_, n) => from + n);
  expect(table.rows).toBe(lines.length);
  expect(part.lines).toEqual(ids.filter((id) => id % 7 < 6).map((id) => `{"id":${id}}`));
  expect(part.refused.map(({ line }) => line - 1)).toEqual(ids.filter((id) => id % 7 === 6));
  expect((await rowsOf(table, table.sample(200))).rows).toBe(200);
});

test('the tape takes what JSON.parse takes, and calls no start of it broken', () => {
  const sound = '{"a":[1,-0.5e+10,true,false,null,{}],"b\\n":"\\ud83d\\ude00é", "c" : [ ] }';
  const tape = new Tape(limits.parse({}));
  const parse = (bytes) => (tape.use(bytes), tape.parse(0));
  const whole = Buffer.from(sound);
  for (let end = 1; end < whole.length; end++) expect(parse(whole.subarray(0, end))).toBe(INCOMPLETE);

  const random = new Random(1);
  const isJson = (text) => {
    try {
      return JSON.parse(text) !== undefined;
    } catch {
      return false;
    }
  };
  const disputed = Array.from({ length: 5000 }, () => {
    const at = 1 + random.below(sound.length - 2);
    return (
      sound.slice(0, at) + random.oneOf([...'{}[]",:\\01-+.eEu \n', '']) + sound.slice(at + random.below(3))
    );
  }).filter((text) => (parse(Buffer.from(text)) === Buffer.byteLength(text.trimEnd())) !== isJson(text));
  expect(disputed).toEqual([]);
});
