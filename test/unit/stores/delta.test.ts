import fs from 'fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { join } from 'path';
import { pathToFileURL } from 'url';
import { add, commit, inlineVector, lines, logFile, protocol, remove } from '../../support/delta';
import { FIXTURES, folderWith, link, outline, scanned, valuesOf } from './folders';

const UUID = '80a083e8-7026-4e79-81be-64bd76c43a11';

function metaData(columns = {}, more = {}) {
  const fields = Object.entries(columns).map(([name, type]) => ({ name, type }));
  return {
    metaData: { schemaString: JSON.stringify({ fields }), partitionColumns: Object.keys(columns), ...more },
  };
}

const START = [protocol(), metaData()];

function parquet(...actions) {
  const members = { add: ['path', 'stats'], remove: ['path'], metaData: ['schemaString'], sidecar: ['path'] };
  const optional = (name, more) => ({ name, repetition_type: 'OPTIONAL', ...more });
  const schema = [
    { name: 'root', num_children: 5 },
    ...Object.entries(members).flatMap(([name, texts]) => [
      optional(name, { num_children: texts.length }),
      ...texts.map((text) => optional(text, { type: 'BYTE_ARRAY', converted_type: 'UTF8' })),
    ]),
    optional('protocol', { num_children: 1 }),
    optional('minReaderVersion', { type: 'INT32' }),
  ];
  const columnData = [...Object.keys(members), 'protocol'].map((name) => ({
    name,
    data: actions.map((action) => action[name] ?? null),
  }));
  return Buffer.from(parquetWriteBuffer({ schema, columnData, rowGroupSize: 2 }));
}

const table = (...log) => folderWith('t/a', 't/b', 't/c', ...log);
const live = async (...log) => (await outline(table(...log))).t;

test('only live files load', async () => {
  expect(await outline(join(FIXTURES, 'cases'), 'delta')).toEqual({ delta: ['part-00001.parquet'] });
  expect(
    await live(
      commit(0, ...START, add('a'), add('b')),
      commit(1, remove('a')),
      commit(2, add('a'), remove('%62')),
    ),
  ).toEqual(['a']);
});

test('a commit may be larger than one read', async () => {
  const large = add('a', { stats: 'é'.repeat(1_500_000) });
  expect(await live(commit(0, ...START, large, add('b')))).toEqual(['a', 'b']);
});

describe('a table written by delta-rs', () => {
  const root = join(FIXTURES, 'delta');

  test('is read from its checkpoint on', async () => {
    const [{ parts }] = await scanned(root);
    expect(parts.map(valuesOf)).toEqual([
      { site: '"007"', year: '2024' },
      { site: undefined, year: '2024' },
      { site: '"a/b é%"', year: '2024' },
    ]);
  });

  test('gives a picked folder or file the same part as the whole', async () => {
    const [part] = (await scanned(root))[0].parts;
    for (const path of ['checkpointed/site=007', part.path]) {
      expect(await scanned(root, path)).toMatchObject([{ name: 'checkpointed', parts: [part] }]);
      expect(await scanned(root, [path, 'checkpointed'])).toHaveLength(1);
    }
  });

  test.each(['before', 'after'])('never loads the file removed %s the checkpoint', async (when) => {
    const folder = `checkpointed/site=removed%20${when}/year=2024`;
    const file = `${folder}/${fs.readdirSync(join(root, folder))[0]}`;
    expect(await outline(root, folder)).toEqual({ [folder]: 'It holds no data files.' });
    expect(await outline(root, file)).toEqual({ [file]: expect.stringContaining('has removed it') });
  });
});

test('a link does not bring a removed file back', async () => {
  const root = table(commit(0, ...START, add('a')), { 'old.parquet': link('t/b') });
  expect(await outline(root)).toEqual({ 'old.parquet': expect.stringContaining('has removed it'), t: ['a'] });
});

test("a table in a partition folder keeps that folder's value", async () => {
  const root = table(commit(0, ...START, add('a')), 'lake/_SUCCESS');
  fs.renameSync(join(root, 't'), join(root, 'lake/region=eu'));
  const [{ name, parts }] = await scanned(root);
  expect([name, parts.map(valuesOf)]).toEqual(['lake', [{ region: '"eu"' }]]);
});

describe('checkpoints', () => {
  const piece = (version, number) => logFile(version, `checkpoint.000000000${number}.0000000002.parquet`);

  test('in several parts', async () => {
    const checkpoint = {
      [piece(7, 1)]: parquet(...START, add('a')),
      [piece(7, 2)]: parquet(add('b'), remove('c')),
    };
    expect(await live(checkpoint, commit(8, remove('a')))).toEqual(['b']);
  });

  test('with a part missing are passed over', async () => {
    const log = [commit(0, ...START, add('a')), commit(1, add('b'))];
    expect(await live(...log, { [piece(1, 1)]: parquet(...START, add('a')) })).toEqual(['a', 'b']);
  });

  test.each([
    [`checkpoint.${UUID}.json`, (...actions) => lines(actions)],
    [`checkpoint.${UUID}.parquet`, parquet],
    ['checkpoint.parquet', parquet],
  ])('with sidecars: %s', async (ending, write) => {
    const checkpoint = { [logFile(3, ending)]: write(...START, { sidecar: { path: 'one.parquet' } }) };
    const sidecar = { 't/_delta_log/_sidecars/one.parquet': parquet(add('a'), add('c')) };
    expect(await live(checkpoint, sidecar)).toEqual(['a', 'c']);
    expect(await live(checkpoint)).toContain('one.parquet cannot be read');
  });
});

test('an absolute path counts where it is inside the table', async () => {
  const root = table();
  fs.mkdirSync(join(root, 't/_delta_log'));
  const actions = [
    ...START,
    add(pathToFileURL(join(root, 't/a')).href),
    add('b'),
    remove(`file:${root}/t/b`),
  ];
  fs.writeFileSync(join(root, logFile(0, 'json')), lines(actions));
  expect(await outline(root)).toEqual({ t: ['a'] });
});

const vector = { deletionVector: { storageType: 'u', pathOrInlineDv: 'x', offset: 1 } };

test('features that are only allowed, or no longer used, are no obstacle', async () => {
  const allowed = protocol('deletionVectors', 'columnMapping', 'timestampNtz', 'typeWidening-preview');
  expect(
    await live(commit(0, allowed, metaData(), add('a', vector)), commit(1, add('a'), remove('a', vector))),
  ).toEqual(['a']);
});

test.each([
  ['lacks version 1', [commit(0, ...START), commit(2, add('a'))]],
  ['lacks version 0', [commit(1, ...START, add('a'))]],
  ['lacks version 0', ['t/_delta_log/_last_checkpoint']],
  ['no schema', [commit(0, protocol(), add('a'))]],
  ['0.json cannot be read', [{ [logFile(0, 'json')]: '{"add":' }]],
  ['It is empty', [commit(0, ...START, add('a')), commit(1)]],
  ['add.path', [commit(0, ...START, add(7))]],
  ['checkpoint.parquet cannot be read', [logFile(0, 'checkpoint.parquet')]],
  ['lists gone. The file or folder does not exist', [commit(0, ...START, add('gone'))]],
  ...['../x', 'a/%2E%2E/../x', '/elsewhere/x', 's3://bucket/x', 'file:///elsewhere/x'].map((path) => [
    "outside the table's folder",
    ['x', commit(0, ...START, add(path))],
  ]),
  ['not Z85', [commit(0, ...START, add('a')), commit(1, add('a', vector), remove('a'))]],
  ['lists a twice', [commit(0, ...START, add('a')), commit(1, add('a', inlineVector([0])))]],
  [
    'column mapping by position',
    [commit(0, protocol(), metaData({}, { configuration: { 'delta.columnMapping.mode': 'position' } }))],
  ],
  ['variant columns', [commit(0, protocol('variantType'), metaData({ v: 'variant' }))]],
  ['catalogManaged', [commit(0, protocol('catalogManaged'), metaData())]],
  ['reader version 4', [commit(0, { protocol: { minReaderVersion: 4 } }, metaData())]],
  ['"binary"', [commit(0, protocol(), metaData({ k: 'binary' }))]],
  [
    'not of its type',
    [commit(0, protocol(), metaData({ k: 'long' }), add('a', { partitionValues: { k: '1,"x":2' } }))],
  ],
] as Array<[string, unknown[]]>)('a table is refused: %s', async (cause, log) => {
  expect(await live(...log)).toEqual(expect.stringContaining(cause));
});

test.each([
  ['string', '2024-01-01', 'string', '"2024-01-01"'],
  ['string', '', 'string', undefined],
  ['integer', null, 'integer', undefined],
  ['long', '9223372036854775807', 'integer', '9223372036854775807'],
  ['decimal(38,2)', '-123456789012345678901234.50', 'decimal', '-123456789012345678901234.50'],
  ['double', '1.0E-5', 'float', '1.0E-5'],
  ['float', '-inf', 'float', '"-Infinity"'],
  ['boolean', 'false', 'boolean', 'false'],
  ['date', '2024-02-29', 'date', '"2024-02-29"'],
  ['timestamp', '2024-01-02T03:04:05.000006Z', 'timestamp', '"2024-01-02T03:04:05.000006Z"'],
  ['timestamp', '2024-01-02 03:04:05', 'timestamp', '"2024-01-02T03:04:05.000000Z"'],
  ['timestamp_ntz', '2024-01-02 03:04:05.5', 'timestamp', '"2024-01-02T03:04:05.500000"'],
])('a partition of type %s with the value %j', async (declared, text, kind, json) => {
  const name = '__proto__';
  const file = add('a', { partitionValues: { [name]: text } });
  const [{ parts }] = await scanned(table(commit(0, protocol(), metaData({ [name]: declared }), file)));
  expect(parts[0].constants).toEqual([{ name, type: expect.objectContaining({ kind }), json }]);
});
