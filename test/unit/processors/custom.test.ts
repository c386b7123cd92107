import fs from 'fs';
import { join } from 'path';
import { parse } from 'lossless-json';
import { typeName } from '../../../common/values';
import { inProject } from '../../../scripts/lib/project';
import { digest } from '../../../server/engine/basics/digest';
import { batchOf } from '../../../server/engine/columns/batch';
import { toArrow } from '../../../server/engine/columns/builders/to_arrow';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { openRecords, RecordWriter } from '../../../server/engine/transforms/processors/custom/record_file';
import { recordsOf } from '../../../server/engine/transforms/processors/custom/records';
import { testProcessor } from '../../../server/engine/transforms/processors/custom/test_helper';
import { limits } from '../../support/planning';
import { folderWith, problem } from '../stores/folders';
import { documentsOf, entryOf, processorsWith, scope, step, through } from './support';

/** These take their code as a property, so that two modules serve every test. */
const running = (name, hook, parameter) => `module.exports = {
  name: '${name}',
  properties: [{ name: 'code', required: true }],
  ${hook}: (${parameter}, context) => eval(context.properties.code),
};`;
const directory = folderWith({
  'rows.js': running('rows', 'record', 'row'),
  'bytes.cjs': running('bytes', 'content', 'content'),
});
const processors = processorsWith({ directory, memoryMegabytes: 256, outputBytes: 500e6 });
const rows = (code) => step('rows', { code });
const bytes = (code) => step('bytes', { code });
const contentOf = ({ store, parts }) => fs.readFileSync(join(store.directory, parts[0].path), 'utf8');
const exactly = (lines) => lines.map((line) => parse(line));
const typesOf = ({ group }) => group.plan.fields.map(({ column, type }) => [column, type]);

describe('records', () => {
  test.each(
    'decimals integers floats times int96 nested strings geoparquet map_keys events duckdb no_rows'.split(
      ' ',
    ),
  )('of %s pass through with their values, types and mappings', async (name) => {
    const plain = await documentsOf(await entryOf(`${name}.parquet`));
    const passed = await through(processors, `${name}.parquet`, [rows('row')]);
    expect(exactly(passed.rows)).toEqual(exactly(plain.rows));
    expect(typesOf(passed)).toEqual(typesOf(plain));
    expect(passed.mappings).toEqual(plain.mappings);
  });

  describe('of rare types', () => {
    const int = { kind: 'integer', bits: 32, signed: true } as const;
    const map = (key) => ({ kind: 'map', key, value: { kind: 'boolean' } });
    const struct = (...names) => ({ kind: 'struct', fields: names.map((name) => ({ name, type: int })) });
    const keyed = (key) => [[[key, true]]];

    /** What is read back once `change` has seen each of the stored values. */
    async function passed(type, values, change = (value) => value) {
      const columns = [{ name: 'v', type }];
      const batch = batchOf([toArrow(type, values)], values.length);
      const rowsOf = async (table) => {
        const all = [];
        for await (const row of recordsOf(table, [], limits).rows) all.push(row);
        return all;
      };
      const given = await rowsOf({ columns, batches: () => [batch] });
      const pieces = [];
      const writer = new RecordWriter(columns, limits, (piece) => pieces.push(piece));
      const returned = given.map((row) => (writer.given(row), { v: change(row.v) }));
      for (const row of returned) writer.add(row);
      const layout = writer.end();
      const file = Buffer.concat(pieces);
      const read = async (at, length) => file.subarray(at, at + length);
      const table = await openRecords({ size: file.length, read } as any, layout);
      expect(await rowsOf(table)).toEqual(returned);
      return table.columns[0].type;
    }

    test.each([
      [{ kind: 'interval' }, ['P1M2DT3.004S', 'P4294967295M0DT4294967.295S']],
      [{ kind: 'float', bits: 16 }, ['0.1', '65504', '-0', '6e-8', 'NaN', '-Infinity']],
      [
        { kind: 'timestamp', unit: 'us', utc: true },
        ['2024-01-01T00:00:00Z', '+294247-01-10T04:00:54.775807Z'],
      ],
      [{ kind: 'date' }, ['2024-01-01', '+5881580-07-11']],
      [{ kind: 'list', element: int }, [[]]],
      [{ kind: 'list', element: struct('a', 'never', 'z') }, [[[null, null, '1']], [['2', null, '3']]]],
      [map(int), [[]]],
      [map({ kind: 'integer', bits: 64, signed: false }), keyed('18446744073709551615')],
      [map({ kind: 'boolean' }), keyed(false)],
      [map({ kind: 'float', bits: 32 }), keyed('0.1')],
      [map({ kind: 'decimal', precision: 30, scale: 2 }), keyed('1.50')],
      [map({ kind: 'bytes' }), keyed('/w==')],
      [map({ kind: 'date' }), keyed('2024-02-29')],
      [map({ kind: 'interval' }), keyed('P1M2DT3S')],
      [map(struct('a', 'b')), keyed([null, '1'])],
      [map({ kind: 'list', element: { kind: 'string' } }), keyed(['a"', null])],
    ])('keep %j', async (type, values) => {
      expect(await passed(type, values)).toEqual(type);
    });

    test.each([
      [{ kind: 'interval' }, ['P1M2DT3S'], () => '1 month, 2 days, 3 s', 'string'],
      [{ kind: 'float', bits: 16 }, ['1'], () => 1.00001, 'float64'],
      [map(int), keyed('7'), () => new Map([['007', true]]), 'map<string, boolean>'],
      [map(int), keyed('7'), () => new Map([['2147483648', true]]), 'map<string, boolean>'],
      [map(int), keyed('7'), () => new Map([['8', true]]), 'map<int32, boolean>'],
      [map(struct('a')), keyed(['1']), () => new Map([['x', true]]), 'map<string, boolean>'],
    ])('give up %j only for a value that it cannot hold', async (type, values, change, name) => {
      expect(typeName(await passed(type, values, change))).toBe(name);
    });
  });

  test('keep a column that is all null in its place, and lose one that the processor deletes', async () => {
    const file = join(folderWith({ 'a.csv': 'a,empty,pin,z\n,,7,1\n2,,8,3\n' }), 'a.csv');
    const { group, rows: lines } = await through(processors, file, [rows('delete row.pin, row')]);
    expect(group.plan.fields.map(({ column }) => column)).toEqual(['a', 'empty', 'z']);
    expect(lines).toEqual(['{"z":1}', '{"a":2,"z":3}']);
  });

  test('are stored in the bytes that their ids have always been made from', async () => {
    const sparse = join(folderWith({ 'a.csv': 'a,empty,z\n,,1\n2,,3\n' }), 'a.csv');
    const hashes = [];
    for (const file of ['times.parquet', 'duckdb.parquet', sparse]) {
      const done = await processors.apply(
        [rows('Object.fromEntries(Object.entries(row).reverse())'), rows('row')],
        await entryOf(file),
        scope(),
      );
      hashes.push(digest(contentOf(done.entry)).slice(0, 12));
      await done.release();
    }
    expect(hashes).toEqual(['i1287t8HB0lz', 'ePkCbl5j992e', 'jLWF1MOoWKBy']);
  });

  test('have a field of mixed types as JSON text, which stays JSON only while it is valid', async () => {
    const lines = ['{"v":5,"day":"2024-02-29"}', '{"v":{"a":"5"}}'];
    const file = join(folderWith({ 'mixed.ndjson': lines.join('\n') }), 'mixed.ndjson');
    const passed = await through(processors, file, [rows('row')]);
    expect(passed).toMatchObject({ rows: lines, mappings: { day: { type: 'date' } } });
    const changed = await through(processors, file, [rows('({ v: row.v + "}" })')]);
    expect(changed.rows.map((row) => JSON.parse(row).v)).toEqual(['5}', '{"a":"5"}}']);
  });

  test('may have the field __proto__, and columns of one name', async () => {
    const [row] = (await through(processors, 'names.parquet', [rows('row')])).rows;
    expect(Object.keys(JSON.parse(row))).toEqual(expect.arrayContaining(['__proto__', 'twice', 'twice#2']));
  });

  test('gain fields that are exact and mapped', async () => {
    const code = `({ next: row.order_id + 1n, int8: (row.int8 ?? 0) * 1000, huge: 10n ** 30n, half: 0.5,
      price: context.decimal('-12345678901234567890.10'), at: new Date(context.now),
      tags: new Map([['a', 1n]]), deep: [{ ok: true }, null], nothing: null })`;
    const result = await through(processors, 'integers.parquet', [rows(code)]);
    expect(result.rows[0]).toBe(
      '{"next":9007199254740994,"int8":-128000,"huge":1000000000000000000000000000000,"half":0.5,' +
        '"price":-12345678901234567890.10,"at":"2023-11-14T22:13:20.000Z","tags":{"a":1},"deep":[{"ok":true},null]}',
    );
    expect(result.mappings).toMatchObject({
      next: { type: 'long' },
      int8: { type: 'long' },
      huge: { type: 'keyword' },
      half: { type: 'double' },
      price: { type: 'double' },
      at: { type: 'date' },
      tags: { type: 'flat_object' },
      deep: { properties: { ok: { type: 'boolean' } } },
    });
  });

  test('go between built-in steps, and keep their row numbers', async () => {
    const result = await through(processors, 'events.parquet', [
      bytes(`void context.attributes.set('by', 'bytes')`),
      step('add_field', { name: 'by', value: '${by}' }),
      step('filter_rows', { column: 'n', value: 2 }),
      rows(
        `row.site === 'a/b' ? null : (context.attributes.set('by', 'rows'), { m: row.n * 2n, by: row.by })`,
      ),
      step('rename_column', { column: 'm', name: 'k' }),
      rows('row'),
      step('add_field', { name: 'then', value: '${by}' }),
    ]);
    const row = '{"k":4,"by":"bytes","then":"rows"}';
    expect(result.rows).toEqual([null, row, null, row, null, null]);
    expect(fs.existsSync(result.entry.store.directory)).toBe(false);
  });

  test('are the same bytes on a retry, and differ in identity when their sources do', async () => {
    const output = async (file) => {
      const { entry, release } = await processors.apply([rows('({ a: 1 })')], await entryOf(file), scope());
      const result = [contentOf(entry), fileIdentity('same', entry.parts[0])];
      await release();
      return result;
    };
    const [first, again, other] = await Promise.all(
      ['times', 'times', 'nested'].map((n) => output(`${n}.parquet`)),
    );
    expect(again).toEqual(first);
    expect(other).toEqual([first[0], expect.not.stringContaining(first[1])]);
  });
});

describe('content', () => {
  const text = join(folderWith({ 'a.txt': 'one\r\ntwo' }), 'a.txt');

  test('goes from one processor to the next', async () => {
    const upper = `(async function* () { for await (const { text, end } of content.lines()) yield text.toUpperCase() + end; })()`;
    const twice = `(async function* () { yield* content; yield '|'; yield* content; })()`;
    const done = await processors.apply([bytes(upper), bytes(twice)], await entryOf(text), scope());
    expect(contentOf(done.entry)).toBe('ONE\r\nTWO|ONE\r\nTWO');
    expect(done.attributes.get('file.size')).toBe('17');
    await done.release();
  });

  test('can be larger than the memory limit', async () => {
    const code = `(function* () { for (let n = 0; n < 4800; n++) yield Buffer.alloc(65536, n); })()`;
    const copy = bytes('content');
    const done = await processors.apply([bytes(code), copy], await entryOf(text), scope());
    await done.release();
    expect(done.entry.parts[0].bytes).toBe(4800 * 65536);
  });

  test("is made without the host's environment", async () => {
    process.env.OPENSEARCH_PASSWORD = 'made up';
    const done = await processors.apply(
      [bytes('`${process.env.OPENSEARCH_PASSWORD}`')],
      await entryOf(text),
      scope(),
    );
    delete process.env.OPENSEARCH_PASSWORD;
    expect(contentOf(done.entry)).toBe('undefined');
    await done.release();
  });

  test('cannot follow a step that took rows', async () => {
    expect(await processors.check([rows('row'), bytes('content')])).toEqual([
      expect.stringContaining('Processor 2 (bytes): it works on bytes'),
    ]);
  });
});

describe('a failure', () => {
  const leftovers = () =>
    fs
      .readdirSync(join(directory, '..'))
      .filter((name) => name.startsWith(`parquet-ingest-scratch-${process.pid}-`));

  test.each([
    [rows('if (row.order_id < 0) throw new Error("no"); row'), 'Processor 1 (rows): row 3: no (rows.js:4).'],
    [rows('undefined'), 'must return a plain object'],
    [rows('({ v: row.int8 ?? "none" })'), 'row 3: "v" holds both numbers and text'],
    [rows('({ v: row.int64 ?? NaN })'), '"v" mixes NaN'],
    [rows('({ v: new Set() })'), '"v" has a value that no document can hold'],
    [rows('({ v: "\\ud800" })'), 'half of a surrogate pair'],
    [rows('row.self = row'), 'nested over 50 deep'],
    [bytes('process.exit(0)'), 'it ended its process, with exit code 0'],
    [bytes('new Promise(() => {})'), 'it waits for something that will never happen'],
    [bytes('setTimeout(() => Promise.reject(new Error("late")), 100), "done"'), 'late'],
    [bytes('for (const all = []; ; ) all.push(Buffer.alloc(1e6, 1))'), 'processors.memoryMegabytes'],
    [bytes('for (const all = []; ; ) all.push(new Array(1e5).fill(0))'), 'processors.memoryMegabytes'],
    [bytes('void context.attributes.set("uuid", "other")'), 'it changed the attribute "uuid"'],
    [bytes('[1]'), 'neither text nor bytes'],
  ])('of %j fails only the file', async (given, message) => {
    const applied = processors.apply([given], await entryOf('integers.parquet'), scope());
    await expect(applied).rejects.toMatchObject(problem('bad_source', message));
    expect(leftovers()).toEqual([]);
  });

  test('comes of an endless loop, or of endless output', async () => {
    const strict = processorsWith({ directory, timeoutSeconds: 3, outputBytes: 1e6 });
    const apply = async (code) => strict.apply([bytes(code)], await entryOf('ids.parquet'), scope());
    await expect(apply('for (;;);')).rejects.toThrow('it did not finish in 3 seconds');
    await expect(apply('(function* () { for (;;) yield "again"; })()')).rejects.toThrow(
      'processors.outputBytes',
    );
  });

  test('is not what a stop is', async () => {
    const [stop, reason] = [new AbortController(), new Error('stopped')];
    const applied = processors.apply([bytes('for (;;);')], await entryOf('ids.parquet'), scope(), stop);
    setTimeout(() => stop.abort(reason), 300);
    await expect(applied).rejects.toBe(reason);
  });
});

test('a folder is described module by module, and again after a change', async () => {
  const folder = folderWith({
    'modern.mjs': `export default { name: 'modern', properties: [{ name: 'n', type: 'number' }], record: (r) => r };`,
    'taken.js': `module.exports = { name: 'add_field', content() {} };`,
    'wrong.js': `module.exports = { name: 'wrong' };`,
    'wrong.test.js': 'process.exit()',
    '_shared.js': 'process.exit()',
  });
  const own = processorsWith({ directory: folder });
  const custom = async () => (await own.describe()).filter((spec) => spec.custom);
  expect(await custom()).toMatchObject([
    { name: 'modern', takes: 'records', properties: [{ name: 'n', type: 'number' }] },
    { problem: 'taken.js cannot be used: another processor is named "add_field" too' },
    { name: 'wrong', problem: expect.stringContaining('one of the functions content and record') },
  ]);
  fs.writeFileSync(join(folder, 'wrong.js'), `module.exports = { name: 'right', content() {} };`);
  expect(await own.check([step('right'), step('modern', { n: 'x' })])).toEqual([
    'Processor 2 (modern): "n" must be a number.',
  ]);
});

describe('the test helper', () => {
  const exclaim = jest.requireActual(inProject('examples/processors/exclaim.js'));

  test('keeps characters and line ends that are split between pieces', async () => {
    const result = await testProcessor(exclaim, {
      content: 'abcdef\r\nüüüü😀\n\nend',
      properties: { suffix: '?' },
    });
    expect(result.text).toBe('abcdef?\r\nüüüü😀?\n?\nend?');
  });

  test('gives the input back untouched after a failure', async () => {
    const content = Buffer.from([0x61, 0x0a, 0xff]);
    expect(await testProcessor(exclaim, { content })).toMatchObject({
      outcome: 'failure',
      content,
      attributes: {},
    });
  });

  test("holds records to a flow's rules", async () => {
    const double = {
      name: 'double',
      record: (row) => (row.n ? Object.assign(row, { n: row.n + row.n }) : null),
    };
    const records = [{ n: 1 }, {}];
    expect(await testProcessor(double, { records })).toMatchObject({ records: [{ n: 2 }], filtered: 1 });
    expect(await testProcessor(double, { records: [...records, { n: 'a' }] })).toMatchObject({
      reason: '"n" holds both numbers and text',
      records: [{ n: 1 }, {}, { n: 'a' }],
    });
  });
});
