import * as arrow from 'apache-arrow';
import { limits } from '../../../common/limits';
import { createEncoder } from '../../../server/engine/documents/encoder';
import { rowId } from '../../../server/engine/documents/ids';
import { batchOf, encode, identityFields, linesOf } from '../../support/encoding';

const STRING = { kind: 'string' };
const DOUBLE = { kind: 'float', bits: 64 };
const text = (name, values) => ({
  name,
  type: STRING,
  data: arrow.vectorFromArray(values, new arrow.Utf8()),
});
const doubles = (name, values) => ({
  name,
  type: DOUBLE,
  data: arrow.vectorFromArray(values, new arrow.Float64()),
});
const byField = (field) => ({ kind: 'bulk_by_field', operation: 'index', field });

describe('fields', () => {
  test('find their columns by name and occurrence, and only those are read', () => {
    const columns = [text('a', ['1']), text('unplanned', ['2']), text('a', ['3']), text('__proto__', ['4'])];
    const planned = [text('__proto__', []), text('absent', []), text('a', []), text('a', [])];
    const fields = identityFields(planned, { a: { include: false } });
    expect(encode(columns, { fields })).toMatchObject({
      columns: [2, 3],
      lines: ['{"__proto__":"4","a#2":"3"}'],
    });
  });

  test("are written by the file's type, not the merged one", () => {
    const column = {
      name: 'x',
      type: { kind: 'float', bits: 32 },
      data: arrow.makeVector(Float32Array.of(0.1)),
    };
    expect(encode([column], { changes: { x: { type: DOUBLE } } }).lines).toEqual(['{"x":0.1}']);
  });

  test('with no column take a constant', () => {
    const constants = [
      { name: 'day', type: STRING, json: '"007"' },
      { name: 'site', type: STRING, json: '"from the path"' },
      { name: 'unknown', type: STRING },
    ];
    const { lines } = encode([text('site', ['here', null])], {
      fields: identityFields(constants),
      constants,
    });
    expect(lines).toEqual(['{"day":"007","site":"here"}', '{"day":"007"}']);
  });

  test('may all be left out', () => {
    const { columns, lines } = encode([text('a', ['1', '2'])], { changes: { a: { include: false } } });
    expect({ columns, lines }).toEqual({ columns: [], lines: ['{}', '{}'] });
  });
});

test.each([0, 63, 2 ** 31 - 1, 2 ** 36 - 2])('bulk ids count on from row %d', (firstRow) => {
  const identity = 'Abcdefghijkl-_';
  const { lines } = encode([text('a', ['x', null])], {
    framing: { kind: 'bulk', operation: 'create', identity },
    firstRow,
  });
  const action = (row) => `{"create":{"_id":"${rowId(identity, firstRow + row)}"}}`;
  expect(lines).toEqual([action(0), '{"a":"x"}', action(1), '{}']);
});

describe('ids from a field', () => {
  test('are refused when null, empty or over 512 bytes, and spare their neighbours', () => {
    const ids = [null, '"'.repeat(512), '', 'é'.repeat(257), 'é\n'];
    const { chunks, refused, lines } = encode([text('id', ids)], { framing: byField('id') });
    expect(refused).toEqual([
      [0, 'no id: "id" is null or empty'],
      [2, 'no id: "id" is null or empty'],
      [3, 'the id in "id" is over 512 bytes'],
    ]);
    expect(chunks[0].ids).toEqual(['', ids[1], '', '', 'é\n']);
    expect(lines.slice(2)).toEqual(['{"index":{"_id":"é\\n"}}', '{"id":"é\\n"}']);
  });

  test('are missing where a float is NaN, but not where a string says so', () => {
    const { chunks, refused } = encode([doubles('id', [NaN, 7])], { framing: byField('id') });
    expect(refused).toEqual([[0, 'no id: "id" is null or empty']]);
    expect(chunks[0].ids).toEqual(['', '7']);
    expect(encode([text('id', ['NaN'])], { framing: byField('id') }).chunks[0].ids).toEqual(['NaN']);
  });

  test('may be an excluded member, with every digit', () => {
    const type = {
      kind: 'struct',
      fields: [{ name: 'n', type: { kind: 'integer', bits: 64, signed: true } }],
    };
    const layout = new arrow.Struct([new arrow.Field('n', new arrow.Int64(), true)]);
    const data = arrow.vectorFromArray([{ n: 9007199254740993n }, { n: null }, null], layout);
    const options = { framing: byField('order.n'), changes: { order: { include: false } } };
    const { lines, refused } = encode([{ name: 'order', type, data }], options);
    expect(lines).toEqual(['{"index":{"_id":"9007199254740993"}}', '{}']);
    expect(refused.map(([row]) => row)).toEqual([1, 2]);
  });

  test('may be a constant, or missing from the file', () => {
    const constants = [{ name: 'part', type: STRING, json: '7' }];
    const options = { framing: byField('part'), fields: identityFields(constants) };
    expect(encode([text('a', ['x'])], { ...options, constants }).chunks[0].ids).toEqual(['7']);
    expect(encode([text('a', ['x'])], options).refused).toEqual([[0, expect.stringContaining('no id')]]);
  });

  test('are noted once', () => {
    expect(encode([doubles('id', [Infinity])], { framing: byField('id') }).notes).toEqual([
      ['id', 'not_finite', [0]],
    ]);
  });
});

describe('a row past a limit', () => {
  const columns = [doubles('n', [NaN, NaN, NaN]), text('s', ['1234', '12345', ''])];

  test.each([
    [{ valueBytes: 4 }, '"s" has a value over the limit of 4 bytes (valueBytes)'],
    [{ rowBytes: 22 }, '"s" takes the document over the limit of 22 bytes (rowBytes)'],
  ])('%j leaves no bytes and no notes', (limits, reason) => {
    const { lines, refused, notes, chunks } = encode(columns, { limits });
    expect(lines).toEqual(['{"n":"NaN","s":"1234"}', '{"n":"NaN","s":""}']);
    expect([...chunks[0].ends]).toEqual([23, 23, 42]);
    expect(refused).toEqual([[1, reason]]);
    expect(notes).toEqual([['n', 'not_finite', [0, 2]]]);
  });
});

test('chunks follow each other, own their memory, and count rows from their own start', () => {
  const values = Array.from({ length: 200_000 }, (_, row) => (row % 90_000 === 1 ? NaN : row));
  const { chunks, lines, notes } = encode([doubles('a_rather_long_name', values)], { firstRow: 10 });
  expect(
    lines.join() === values.map((n) => `{"a_rather_long_name":${Number.isNaN(n) ? '"NaN"' : n}}`).join(),
  ).toBe(true);
  expect(notes.flatMap(([, , rows]) => rows)).toEqual([11, 90_011, 180_011]);
  expect(chunks.length).toBeGreaterThan(3);
  let next = 10;
  for (const { firstRow, bytes, ends } of chunks) {
    expect([firstRow, bytes.buffer.byteLength, ends.at(-1)]).toEqual([next, bytes.length, bytes.length]);
    next += ends.length;
  }
});

test('an encoder follows its column from one dictionary to the next, and to none', () => {
  const columns = [{ name: 'v', type: STRING }];
  const options = { columns, constants: [], framing: { kind: 'ndjson' }, limits: limits.parse({}) };
  const encoder = createEncoder({ ...options, fields: identityFields(columns) });
  const first = arrow.vectorFromArray(['a', 'b', 'a']);
  const vectors = [first.slice(0, 2), first.slice(2), arrow.vectorFromArray(['c']), text('v', ['d']).data];
  const lines = vectors.flatMap(({ data }) => linesOf(encoder.encode(batchOf(data), 0)));
  expect(lines.map((line) => JSON.parse(line).v)).toEqual(['a', 'b', 'a', 'c', 'd']);
});

test('a constant is given its zone, and noted, as a column would be', () => {
  const constants = [
    { name: 'at', type: { kind: 'timestamp', unit: 'us', utc: false }, json: '"1969-07-20T20:17:40.000120"' },
    { name: 'rate', type: DOUBLE, json: '"NaN"' },
  ];
  const fields = identityFields(constants, { at: { timeZone: 'Asia/Tokyo' } });
  expect(encode([text('a', ['x'])], { fields, constants })).toMatchObject({
    lines: ['{"at":"1969-07-20T20:17:40.000120+09:00","rate":"NaN"}'],
    notes: [['rate', 'not_finite', [0]]],
  });
});
