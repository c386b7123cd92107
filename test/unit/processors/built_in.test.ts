import { join } from 'path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { previewOf } from '../../../server/engine/planner/preview';
import { limits, thread } from '../../support/planning';
import { folderWith, problem } from '../stores/folders';
import { entryOf, processorsWith, scope, step, through } from './support';

const processors = processorsWith();
const rowsOf = async (file, ...steps) => (await through(processors, file, steps, { site: 'north' })).rows;
const select = (...columns) => step('select_columns', { columns });
const drop = (...columns) => step('drop_columns', { columns });
const rename = (column, name) => step('rename_column', { column, name });
const add = (name, value, more = {}) => step('add_field', { name, value, ...more });
const filter = (column, operator, value?, more = {}) =>
  step('filter_rows', {
    column,
    operator,
    ...(Array.isArray(value) ? { values: value } : { value }),
    ...more,
  });

function fileOf(columns) {
  const columnData = Object.entries<any>(columns).map(([name, data]) => ({ name, data }));
  return join(
    folderWith({ 'made.parquet': Buffer.from(parquetWriteBuffer({ columnData })) }),
    'made.parquet',
  );
}

describe('columns', () => {
  test('are selected, dropped and renamed inside structs and lists', async () => {
    const steps = [
      select('customer.address', 'lines'),
      drop('lines.n'),
      rename('customer.address.zip', 'post'),
    ];
    expect(await rowsOf('nested.parquet', ...steps)).toEqual([
      '{"customer":{"address":{"post":"01234"}},"lines":[{"sku":"a"},{"sku":"b"}]}',
      '{"lines":[]}',
      '{"customer":{"address":{"post":"9","floor":2}}}',
    ]);
  });

  test('go by the name that earlier steps gave them, partitions too', async () => {
    const steps = [rename('n', 'x'), rename('site', 'n'), rename('x', 'site'), drop('day')];
    const { rows, mappings } = await through(processors, 'events.parquet', steps);
    expect(rows[0]).toBe('{"site":1,"n":"01234"}');
    expect(mappings).toEqual({ site: { type: 'long' }, n: expect.objectContaining({ type: 'keyword' }) });
  });

  test('may have dots, repeats and the name __proto__', async () => {
    const [row] = await rowsOf('names.parquet', select('vip.code', 'twice', '__proto__'), drop('twice'));
    expect(Object.keys(JSON.parse(row))).toEqual(['vip.code', '__proto__']);
  });

  test('must be in some file of a data set, unless they are optional', async () => {
    expect((await rowsOf('drift', select('id', 'note')))[0]).toBe('{"id":1}');
    await expect(rowsOf('drift', rename('note', 'text'), drop('note'))).rejects.toMatchObject(
      problem('bad_source', 'Processor 2 (drop_columns): there is no column "note".'),
    );
    expect(await rowsOf('drift', step('drop_columns', { columns: ['x'], optional: true }))).toHaveLength(2);
  });

  test('are overwritten only on request', async () => {
    await expect(rowsOf('drift', rename('id', 'amount'))).rejects.toThrow('a column "amount" already');
    await expect(rowsOf('drift', add('id', 'x'))).rejects.toThrow('a column "id" already');
    expect(await rowsOf('drift', add('id', 'x', { replace: true }), select('id'))).toEqual([
      '{"id":"x"}',
      '{"id":"x"}',
    ]);
  });
});

describe('an added field', () => {
  test.each([
    ['text', '${site:toUpper()} "1"', '"NORTH \\"1\\""', 'text'],
    ['integer', '9007199254740993', '9007199254740993', 'long'],
    ['number', '0.10000000000000000001', '0.10000000000000000001', 'double'],
    ['boolean', 'true', 'true', 'boolean'],
    ['date', '2024-02-29', '"2024-02-29"', 'date'],
    ['timestamp', '${now():toNumber()}', '"2023-11-14T22:13:20.000Z"', 'date'],
  ])('can be of type %s', async (type, value, json, mapped) => {
    const { rows, mappings } = await through(processors, 'drift', [add('v', value, { type }), select('v')], {
      site: 'north',
    });
    expect(rows[0]).toBe(`{"v":${json}}`);
    expect(mappings.v.type).toBe(mapped);
  });

  test('fails the file when its value is not of its type', async () => {
    await expect(rowsOf('drift', add('v', '${site}', { type: 'integer' }))).rejects.toThrow(
      '"north" is not a valid integer',
    );
  });

  test("is part of the rows' identity, as every step is", async () => {
    const entry = await entryOf('ids.parquet');
    const identity = async (steps, site = 'a') =>
      fileIdentity('hash', (await processors.apply(steps, entry, scope({ site }))).entry.parts[0]);
    const tagged = [add('site', '${site}')];
    expect(await identity([])).toBe(fileIdentity('hash', entry.parts[0]));
    expect(await identity(tagged)).toBe(await identity([add('site', 'a', { type: 'text' })]));
    const all = [identity([]), identity(tagged), identity(tagged, 'b'), identity([drop('n')])];
    expect(new Set(await Promise.all(all)).size).toBe(4);
  });
});

describe('a filter', () => {
  const kept = async (file, ...steps) => (await rowsOf(file, ...steps)).flatMap((row, at) => (row ? at : []));

  test.each([
    ['integers', 'order_id', '=', '9007199254740993', [0]],
    ['integers', 'order_id', '=', '9007199254740992', []],
    ['integers', 'order_id', '>', '9007199254740992.5', [0, 1]],
    ['integers', 'uint64', '<', '18446744073709551615', [0]],
    ['integers', 'int8', '!=', '127', [0, 2]],
    ['integers', 'order_id', 'in', ['-1', '1712345678901234568'], [2]],
    ['decimals', 'balance', '>', '1234567890123456789012345678.0123456788', [0]],
    ['decimals', 'balance', '<=', '-1e-10', [1]],
    ['decimals', 'price', '=', '-0', [2]],
    ['floats', 'single', '=', '0.1', [0]],
    ['floats', 'double', '>', '1e400', [4]],
    ['floats', 'double', '=', 'NaN', [3]],
    ['floats', 'double', '<=', '-Infinity', [5]],
    ['times', 'wall_ns', '>', '2023-11-14T22:13:20.123456788', [0]],
    ['times', 'wall_ns', '>', '2023-11-14T22:13:20.123456789', []],
    ['times', 'berlin_us', '=', '2023-11-14T23:13:20.123456+01:00', [0]],
    ['times', 'day', '<', '0001-01-02', [0]],
    ['times', 'clock', '>=', '23:59', [0]],
    ['nested', 'customer.address.zip', 'starts with', '012', [0]],
    ['nested', 'customer.address.zip', 'matches', '\\d', [2]],
    ['nested', 'lines', 'is empty', undefined, [1, 2]],
    ['events', 'site', 'contains', '/', [4, 5]],
    ['events', 'site', 'is empty', undefined, [2, 3]],
    ['events', 'day', '>', '2024-01-01', [2, 3, 4, 5]],
  ])('of %s: %s %s %s', async (file, column, operator, value, rows) => {
    expect(await kept(`${file}.parquet`, filter(column, operator, value))).toEqual(rows);
  });

  test('orders text by code point, or as numbers on request', async () => {
    const file = fileOf({ v: ['9', '10', '', '\uffff', '😀'] });
    expect(await kept(file, filter('v', '>', '\uffff'))).toEqual([4]);
    expect(await kept(file, filter('v', '<', '9.5', { numeric: true }))).toEqual([0]);
  });

  test('sees the column as it was at its turn, and adds to other filters', async () => {
    const steps = [filter('n', '=', '2'), drop('n'), rename('site', 'n')];
    expect(await kept('events.parquet', ...steps, filter('n', '=', 'a/b', { action: 'drop' }))).toEqual([
      1, 3,
    ]);
    const file = fileOf({ v: ['', 'a'] });
    expect(await kept(file, filter('v', '=', ''), step('drop_empty'))).toEqual([0]);
    expect(await kept(file, step('drop_empty'), filter('v', '=', ''))).toEqual([]);
  });

  test('keeps row numbers across batches and dictionaries', async () => {
    const n = Array.from({ length: 150_000 }, (_, at) => at);
    const file = fileOf({ n, tag: n.map((at) => ['a', '', 'c'][at % 3]) });
    const rows = await rowsOf(file, filter('tag', '!=', 'a'), step('drop_empty'));
    expect(rows.join()).toBe(n.map((at) => ['', `{"n":${at}}`, `{"n":${at},"tag":"c"}`][at % 3]).join());
  });

  test('hides its rows from the preview', async () => {
    const { group } = await through(processors, 'drift', [filter('id', '>', '1'), select('id')]);
    const [{ documents }] = (await previewOf([group], thread, limits)).plans;
    expect(documents).toEqual(['{"id":1099511627776}']);
  });

  test.each([
    ['integers', 'int8', 'ten', '"int8" is int8, and "ten" is not a number'],
    ['times', 'wall_ns', '2024-01-01T00:00:00Z', 'is not a date or time with no zone'],
    ['times', 'day', '2023-02-29', 'is not a date'],
    ['nested', 'lines', 'a', 'which only "is empty" can test'],
    ['nested', 'lines.sku', 'a', 'is inside a list'],
  ])('refuses to compare %s.%s with %s', async (file, column, value, message) => {
    await expect(rowsOf(`${file}.parquet`, filter(column, '=', value))).rejects.toThrow(message);
  });
});

test('empty values are dropped from objects, and keep their place in lists', async () => {
  expect(
    await rowsOf('nested.parquet', drop('customer.address.zip', 'customer.name'), step('drop_empty')),
  ).toEqual([
    '{"lines":[{"sku":"a","n":1},{"sku":"b","n":2}],"grid":[[1,null],[]],"by_code":{"404":"gone"}}',
    '{}',
    '{"customer":{"address":{"floor":2}},"grid":[[3]]}',
  ]);
  expect((await rowsOf('nested.parquet', step('drop_empty', { columns: ['lines'] })))[1]).toBe(
    '{"by_code":{}}',
  );
});

test.each([
  [step('../exclaim'), 'there is no processor of that name'],
  [step('drop_columns'), '"columns" is required'],
  [
    step('drop_columns', { columns: 'a', colour: 1 }),
    'it has no property "colour"; "columns" must be a list',
  ],
  [filter('a', '~', 'b'), '"operator" must be one of'],
  [filter('a', 'in'), '"in" needs "values"'],
  [filter('a', 'matches', '('), 'is not a regular expression'],
  [filter('a', '=', 2 ** 53), 'put it in quotes'],
  [add('a', '${b:nope()}'), 'nope'],
  [add('a', '1.5', { type: 'integer' }), 'is not a valid integer'],
])('the check refuses %j', async (given, message) => {
  expect(await processors.check([given])).toEqual([expect.stringContaining(message)]);
});

test('the check refuses to edit rows on their way to a folder', async () => {
  expect(await processors.check([drop('a')])).toEqual([]);
  expect(await processors.check([drop('a')], { needsBytes: true })).toEqual([
    expect.stringContaining('folder'),
  ]);
});

test('numbers that a stray value made text are never ordered as text', async () => {
  const file = join(folderWith({ 'ages.csv': 'age\n100\n7\nNA\n' }), 'ages.csv');
  await expect(rowsOf(file, filter('age', '>', 65))).rejects.toThrow(/ordered letter by letter/);
  expect(await rowsOf(file, filter('age', '>', 65, { numeric: true }))).toEqual([
    '{"age":"100"}',
    null,
    null,
  ]);
});
