import { expressionProblems } from '../../../server/engine/flows/faults';
import { get, imported, like, link, part, put, valueOf } from './nifi_definitions';

/** What a destination's expression gives for a file, after the flow's defaults. */
function resultOf({ rules }, text, path, filename) {
  const defaults = Object.entries(rules.defaults).map(([name, it]) => [
    name,
    valueOf(it, { path, filename }),
  ]);
  return valueOf(text, { path, filename, ...Object.fromEntries(defaults) });
}

describe('Azure', () => {
  const list = (properties) => part('ListAzureBlobStorage_v12', { 'container-name': 'lake', ...properties });
  const fetch = part('FetchAzureBlobStorage_v12', { 'blob-name': '${azure.blobname}' });

  test("a blob's name counts from the container, also below a prefix", () => {
    const { flow, missing } = imported([
      list({ 'blob-name-prefix': 'in/' }),
      fetch,
      put({ Index: '${azure.blobname}' }),
    ]);
    expect(flow.source).toMatchObject({ root: 'azure', directory: 'in/', recursive: true, fileFilter: '.*' });
    expect(['./', 'a/b/'].map((path) => resultOf(flow, flow.destinations[0]['index'], path, 'f'))).toEqual([
      'in/f',
      'in/a/b/f',
    ]);
    expect(missing).toEqual(like('the root "azure" of type azure, for the container "lake"'));
  });

  test('a prefix that ends within a name takes only what starts with it', () => {
    const { flow } = imported([list({ 'Blob Name Prefix': 'in/2024.' }), fetch, put()]);
    expect(flow.source).toMatchObject({ directory: 'in/', pathFilter: '2024\\..*' });
    const files = [
      ['./', '2024.csv'],
      ['2024.05/', 'a.csv'],
      ['./', '2023.csv'],
    ];
    expect(files.map(([path, name]) => resultOf(flow, flow.destinations[0].when, path, name))).toEqual([
      'true',
      'true',
      'false',
    ]);
  });

  test('a rule reads its attributes, within quotes too', () => {
    const update = part('UpdateAttribute', { both: "${azure.container:append('/${azure.blobname}')}" });
    const { flow, missing } = imported([list({}), fetch, update, put()]);
    expect(valueOf(flow.rules.defaults.both, { path: 'a/', filename: 'f' })).toBe('lake/a/f');
    expect(missing).toHaveLength(1);
  });

  test('what is not read as listed needs a decision', () => {
    const other = part('FetchAzureBlobStorage_v12', {
      'Container Name': 'other',
      'Client-Side Encryption Key Type': 'LOCAL',
    });
    expect(imported([list({}), other, put({ Index: '${azure.etag}' })]).missing).toEqual(
      like(
        'the root',
        '"Container Name" was left out',
        'reads azure.etag',
        '"Client-Side Encryption Key Type"',
      ),
    );
  });
});

test("in S3 a file's name is its whole key, and keys are not copied", () => {
  const list = part('ListS3', {
    Bucket: 'lake',
    prefix: 'in/',
    delimiter: '/',
    'min-age': '1 min',
    'Secret Key': 'hunter2',
  });
  const fetch = part('FetchS3Object', { Bucket: 'lake', 'Object Key': '${filename}' });
  const { flow, yaml, missing } = imported([
    list,
    fetch,
    put({ Index: "${s3.bucket}-${filename:substringBefore('/')}" }),
  ]);
  expect(flow.source).toMatchObject({ root: 's3', directory: 'in/', recursive: false, minAge: '1m' });
  expect(resultOf(flow, flow.destinations[0]['index'], './', 'f')).toBe('lake-in');
  expect(missing).toEqual(like('for the bucket "lake"'));
  expect(yaml).not.toContain('hunter2');
});

test('SFTP lists, fetches, moves and delivers in one root', () => {
  const server = { Hostname: 'files.example', Username: 'carrier', Password: 'hunter2' };
  const { flow, yaml } = imported([
    part('ListSFTP', { ...server, 'Remote Path': '/drop', 'File Filter Regex': '.*\\.csv' }),
    part('FetchSFTP', {
      ...server,
      'Remote File': '${path}/${filename}',
      'Completion Strategy': 'Move File',
      'Move Destination Directory': '/done',
    }),
    part('PutSFTP', { ...server, 'Remote Path': '/out/${path}' }),
  ]);
  expect(flow.source).toMatchObject({
    ...{ root: 'sftp', directory: 'drop', recursive: false, fileFilter: '.*\\.csv' },
    ...{ after: 'move', moveTo: { root: 'sftp', directory: 'done' } },
  });
  expect(flow.destinations).toMatchObject([{ root: 'sftp', directory: 'out/' }]);
  expect(resultOf(flow, '${path}', 'a/', 'f')).toBe('/drop/a');
  expect(yaml).not.toMatch(/example|carrier|hunter2/);
});

test.each([
  [
    'GetSFTP',
    { 'Max Selects': '7' },
    { root: 'sftp', directory: '', interval: '1m', filesPerPoll: 7 },
    ['after: delete'],
  ],
  [
    'GetHDFS',
    { Directory: 'hdfs://nn:8020/in', 'Keep Source File': 'true' },
    { root: 'hdfs', directory: 'in', filesPerPoll: 100 },
    [],
  ],
  [
    'ListHDFS',
    { Directory: '/in', 'File Filter': 'a.*', 'minimum-file-age': '5 sec' },
    { fileFilter: 'a.*', pathFilter: '(a.*)(/(a.*))*', minAge: '5s' },
    [],
  ],
  [
    'ListHDFS',
    { Directory: '/in', 'File Filter': '/in/a.*', 'file-filter-mode': 'filter-mode-full-path' },
    {},
    ['Full Path'],
  ],
])('%s with %j', (type, properties, source, listed) => {
  const { flow, missing } = imported([part(type, properties), put()]);
  expect(flow.source).toMatchObject({ ...source, after: 'keep' });
  expect(missing.filter((line) => !line.includes('add the root'))).toEqual(like(...listed));
});

describe('ListenHTTP', () => {
  const listen = part('ListenHTTP', {
    'Listening Port': '8011',
    'HTTP Headers to receive as Attributes (Regex)': 'site\\.id|feed|X-.*',
    'Authorized DN Pattern': '.*',
  });

  test('gives the headers that it names their names here', () => {
    const update = part('UpdateAttribute', { site: '${site.id:toLower()}' });
    const { flow, missing } = imported([listen, update, put({ Index: "${site}-${'feed'}-${other}" })]);
    expect(flow.source.type).toBe('http');
    expect(flow.rules.defaults).toEqual({ site: '${http.header.site.id:toLower()}' });
    expect(flow.destinations[0]['index']).toBe('${site}-${http.header.feed}-${other}');
    expect(missing).toEqual(like('Senders must post', 'reads other'));
  });

  test.each(['X-Key', 'X-Token'])(
    'a route on the secret in %s is not copied, and lets nothing through',
    (header) => {
      const router = part('RouteOnAttribute', { known: `\${${header}:equals('hunter2')}` });
      const connections = [
        link('ListenHTTP', 'RouteOnAttribute'),
        link('RouteOnAttribute', 'PutElasticsearchRecord', 'known'),
      ];
      const { flow, yaml } = imported([listen, router, put()], { connections });
      expect(yaml).not.toContain('hunter2');
      expect(expressionProblems(flow)).toEqual(like('there is no function withheld'));
    },
  );
});

describe('a cron schedule', () => {
  const scheduled = (version, schedulingPeriod) =>
    imported([get({}, { schedulingStrategy: 'CRON_DRIVEN', schedulingPeriod, bundle: { version } }), put()]);

  test.each([
    ['1.28.1', '0 0 2 * * ?', '0 0 2 * * *'],
    ['1.28.1', '0 0 2 ? * 1', '0 0 2 * * SUN'],
    ['2.7.2', '0 0 2 ? * 1', '0 0 2 * * MON'],
    ['2.7.2', '0 0 2 ? * 0,6', '0 0 2 * * SUN,SAT'],
    ['1.28.1', '0 0 2 ? * 6-2 *', '0 0 2 * * FRI,SAT,SUN,MON'],
    ['1.28.1', '0 0/15 22-1 ? jan-mar 6L', '0 */15 22,23,0,1 * 1-3 FRI#L'],
    ['1.28.1', '0 5/20 8 ? * 2#1 2090-2095', '0 5-45/20 8 * * MON#1 2090-2095'],
    ['1.28.1', '0 0 2 LW * ?', '0 0 2 LW * *'],
    ['2.7.2', '0 0 2 13 * FRI', '0 0 2 13 * +FRI'],
    ['2.7.2', '@daily', '@daily'],
  ])('of NiFi %s, %s, becomes %s', (version, text, cron) => {
    const { flow, missing } = scheduled(version, text);
    expect(flow.source).toMatchObject({ schedule: { cron, timeZone: 'UTC' } });
    expect(missing).toEqual(like('time zone'));
  });

  test.each(['0 0 2 L-3 * ?', '0 0 2 ? * 0', '0 2 * * *', '0 0 2 * * ? 2001'])(
    '%s is left to the user',
    (text) => {
      const { flow, missing } = scheduled('1.28.1', text);
      expect(flow.source).toMatchObject({ schedule: { cron: '<Run Schedule>' } });
      expect(missing).toEqual(like('time zone', text));
    },
  );

  test('of a later processor is listed', () => {
    expect(imported([get(), put({}, { schedulingStrategy: 'CRON_DRIVEN' })]).missing).toEqual(
      like('Its cron schedule'),
    );
  });
});
