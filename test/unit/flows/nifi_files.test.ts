import { get, imported, like, link, part, put } from './nifi_definitions';

const named = (identifier, component) => ({ ...component, identifier, name: identifier });
const toFolder = (properties = {}) => part('PutFile', { Directory: '/out', ...properties });

test.each([
  ['/out/', '/out/', '${filename}'],
  ["/out/${feed}/${now():format('yyyy/MM')}/", '/out/', "${feed}/${now():format('yyyy/MM')}/${filename}"],
  ['/out/site-${path}', '/out/', 'site-${path}/${filename}'],
  ['${path}', '<Directory>', '${path}/${filename}'],
])('PutFile to %s keeps its files inside %s', (Directory, directory, path) => {
  const { flow } = imported([get(), toFolder({ Directory })]);
  expect(flow.destinations).toMatchObject([{ type: 'folder', directory, path, format: 'original' }]);
});

test.each([
  ['PutFile', 'Conflict Resolution Strategy', 'replace', 'replace', 0],
  ['PutFile', 'Conflict Resolution Strategy', 'ignore', 'skip', 0],
  ['PutHDFS', 'Conflict Resolution Strategy', 'append', 'fail', 1],
  ['PutSFTP', 'Conflict Resolution', 'REPLACE', 'replace', 0],
  ['PutSFTP', 'Conflict Resolution', 'RENAME', 'fail', 1],
])('%s with %s %s becomes ifTaken: %s', (type, property, value, ifTaken, listed) => {
  const folder = type === 'PutSFTP' ? {} : { Directory: '/out' };
  const { flow, missing } = imported([get(), part(type, { ...folder, [property]: value })]);
  expect(flow.destinations[0]).toMatchObject({ ifTaken });
  expect(missing.filter((line) => line.includes(property))).toHaveLength(listed);
});

test('other machines become roots, one for each, and neither their names nor their secrets are copied', () => {
  const sftp = (name, Hostname) =>
    named(
      name,
      part('PutSFTP', { Hostname, Username: 'carrier', Password: 'hunter2', 'Remote Path': '/drop' }),
    );
  const hdfs = part('PutHDFS', { Directory: 'hdfs://namenode.example:8020/data/${path}', Replication: '2' });
  const { flow, yaml, missing } = imported([
    get(),
    hdfs,
    sftp('a', 'one.example'),
    sftp('b', 'two.example'),
    sftp('c', 'one.example'),
  ]);
  expect(flow.destinations).toMatchObject([
    { root: 'hdfs', directory: 'data/', path: '${path}/${filename}' },
    { root: 'sftp', directory: 'drop' },
    { root: 'sftp2' },
    { root: 'sftp' },
  ]);
  expect(missing).toEqual(
    expect.arrayContaining(like('the root "hdfs" of type webhdfs, at /', '"Replication" has no')),
  );
  expect(yaml).not.toMatch(/example|carrier|hunter2/);
});

test('a folder for failures is no destination, and one after the index is', () => {
  const [failed, archive] = ['failed', 'archive'].map((name) =>
    named(name, toFolder({ Directory: `/${name}` })),
  );
  const connections = [
    link('GetFile', 'PutElasticsearchRecord'),
    link('PutElasticsearchRecord', 'failed', 'failure'),
    link('PutElasticsearchRecord', 'archive', 'original'),
  ];
  const { flow, missing } = imported([get(), put(), failed, archive], { connections });
  expect(flow.destinations).toMatchObject([{ type: 'index' }, { directory: '/archive' }]);
  expect(missing).toEqual(like('failed: PutFile is not between'));
});

describe('delimited text to a columnar file', () => {
  const schema = '{"type":"record","name":"Visit","fields":[{"name":"zip","type":"string"}]}';
  const reader = part('CSVReader', {
    'schema-access-strategy': 'schema-text-property',
    'schema-text': schema,
    'Value Separator': '\\t',
    'Skip Header Line': 'false',
    'csvutils-character-set': 'ISO-8859-1',
    'Quote Character': "'",
    'Null String': 'NA',
    'Date Format': 'dd/MM/yyyy',
  });
  const converted = (writer, ...later) =>
    imported(
      [
        get(),
        part('ConvertRecord', { 'record-reader': 'CSVReader', 'record-writer': writer.identifier }),
        ...later,
        toFolder(),
      ],
      { controllerServices: [reader, writer] },
    );

  test("takes the reader's dialect and schema", () => {
    const { flow, missing } = converted(part('ParquetRecordSetWriter', { 'compression-type': 'GZIP' }));
    expect(flow.read).toEqual({
      ...{ format: 'csv', delimiter: '\t', header: false, encoding: 'ISO-8859-1' },
      ...{ nulls: ['NA'], dateOrder: 'dmy', quoteChar: "'", schema },
    });
    expect(flow.destinations).toMatchObject([{ format: 'parquet', compression: 'gzip' }]);
    expect(missing).toEqual(like('"Date Format" was left out'));
  });

  test('takes the last format on the way', () => {
    const toOrc = part('ConvertAvroToORC', { 'orc-stripe-size': '32 MB', 'orc-compression-type': 'SNAPPY' });
    const { flow } = converted(part('AvroRecordSetWriter'), toOrc);
    expect(flow.destinations).toMatchObject([{ format: 'orc', compression: 'snappy', stripeSize: '32MB' }]);
  });

  test('lists a writer that has no counterpart', () => {
    expect(converted(part('XMLRecordSetWriter')).missing).toEqual(
      like('Date Format', 'XMLRecordSetWriter has no counterpart'),
    );
  });
});

test('MergeContent merges for its merged files only', () => {
  const merger = part('MergeContent', { 'Maximum Number of Entries': '50', 'Max Bin Age': '2 mins' });
  const [merged, originals] = ['merged', 'originals'].map((name) => named(name, toFolder()));
  const connections = [
    link('GetFile', 'MergeContent'),
    link('MergeContent', 'merged', 'merged'),
    link('MergeContent', 'originals', 'original'),
  ];
  const { flow } = imported([get(), merger, merged, originals], { connections });
  expect(flow.destinations.map((destination: any) => destination.merge)).toEqual([
    { files: 50, size: '128MB', age: '2m', as: 'bytes' },
    undefined,
  ]);
});

test.each([
  [{ 'Merge Format': 'Binary Concatenation' }, { as: 'bytes' }, []],
  [{ 'Merge Format': 'ZIP' }, { as: 'zip' }, []],
  [{ 'Merge Format': 'ZIP', 'Keep Path': 'true' }, { as: 'zip' }, ['"Keep Path"']],
  [{ 'Merge Format': 'TAR' }, { as: 'zip' }, ['cannot be TAR']],
  [{ 'Delimiter Strategy': 'Text', 'Demarcator File': '\n' }, {}, []],
  [
    { 'Delimiter Strategy': 'Text', Demarcator: ',', Header: '[' },
    { as: 'bytes' },
    ['"Demarcator"', '"Header"'],
  ],
  [{ 'Merge Format': 'Avro' }, {}, []],
  [{ 'Merge Strategy': 'Defragment' }, undefined, ['never defragmented']],
])('MergeContent with %j merges as %j', (properties, merge, listed) => {
  const connections = [link('GetFile', 'MergeContent'), link('MergeContent', 'PutFile', 'merged')];
  const { flow, missing } = imported([get(), part('MergeContent', properties), toFolder()], { connections });
  expect(flow.destinations[0]['merge']).toEqual(merge && { files: 1000, size: '128MB', age: '5m', ...merge });
  expect(missing).toEqual(like(...listed));
});
