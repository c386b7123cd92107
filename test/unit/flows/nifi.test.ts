import { readFileSync } from 'fs';
import { importNifi } from '../../../server/engine/flows/nifi';
import { get, imported, like, link, part, put, valueOf } from './nifi_definitions';

const FIXTURE = readFileSync(`${__dirname}/../../fixtures/nifi/folder_to_index.json`, 'utf8');

const criteria = (policy, ...rules) =>
  `<criteria>\n<flowFilePolicy>${policy}</flowFilePolicy>${rules
    .map(
      ([name, condition, attribute, value]) =>
        `<rules><actions><attribute>${attribute}</attribute><id>1</id><value>${value}</value></actions>
        <conditions><expression>${condition}</expression><id>2</id></conditions><id>3</id><name>${name}</name></rules>`,
    )
    .join('')}</criteria>`;

test('GetFile, a converter and PutElasticsearchRecord come over whole', () => {
  const { yaml, notes } = importNifi(`\ufeff${FIXTURE}`);
  expect(yaml.split('\n\n')[1]).toBe(`version: 1
name: parquet-folder-to-opensearch
source:
  type: folder
  directory: /data/
  recursive: true
  fileFilter: .*\\.parquet
  hiddenFiles: false
  interval: 30s
  filesPerPoll: 10
  after: keep
destinations:
  - type: index
    name: Index the rows
    index: \${filename:substringBefore('.parquet'):toLower()}
`);
  expect(notes.filter(({ kind }) => kind === 'missing')).toEqual([]);
  expect(yaml).toContain('# - Watch the folder: NiFi loads a kept file again at each poll.');
  expect(yaml).toContain('The drop_empty processor');
  expect(yaml).not.toMatch(/hunter2|loader|search\.example/);
});

describe('the source', () => {
  test('takes times, sizes and the slower of schedule and polling interval', () => {
    const properties = {
      'Polling Interval': '10 secs',
      'Minimum File Age': '1.5 mins',
      'Maximum File Age': '2 Weeks',
      'Minimum File Size': '1.5 KB',
      'Maximum File Size': '2 GB',
      'Ignore Hidden Files': 'false',
      'Path Filter': '20\\d\\d',
      'Batch Size': '50000',
    };
    const { flow, missing } = imported([get(properties, { schedulingPeriod: '2 hrs' }), put()]);
    expect(flow.source).toMatchObject({
      interval: '2h',
      minAge: '90s',
      maxAge: '14d',
      minSize: '1536B',
      maxSize: '2GB',
      hiddenFiles: true,
      pathFilter: '20\\d\\d',
      fileFilter: '[^\\.].*',
      filesPerPoll: 10_000,
    });
    expect(missing).toEqual([]);
  });

  test('lists what it cannot take', () => {
    const properties = {
      'Input Directory': '${HOME}/in',
      'File Filter': '(?!tmp).*',
      'Maximum File Age': 'soon',
    };
    const { flow, missing } = imported([get(properties), put()]);
    expect(flow.source).toMatchObject({ directory: '${HOME}/in', fileFilter: '(?!tmp).*', interval: '30s' });
    expect(missing).toEqual(
      like('"Input Directory" is an expression', '"File Filter"', '"Maximum File Age"'),
    );
  });

  const list = part(
    'ListFile',
    { 'Input Directory': '/in', 'listing-strategy': 'entities' },
    { schedulingPeriod: '1 min' },
  );

  test.each([
    [[get({ 'Keep Source File': 'false' })]],
    [[get({ 'Keep Source File': null })]],
    [[list, part('FetchFile', { 'Completion Strategy': 'Delete File' })]],
  ])('never deletes, and says so (%#)', (start) => {
    const { flow, missing } = imported([...start, put()]);
    expect(flow.source).toMatchObject({ after: 'keep' });
    expect(missing).toEqual(like('write "after: delete"'));
  });

  test('moves what FetchFile moves', () => {
    const fetch = part('FetchFile', {
      'File to Fetch': '${absolute.path}/${filename}',
      'Completion Strategy': 'Move File',
      'Move Destination Directory': '/done',
    });
    const { flow, missing } = imported([list, fetch, put()]);
    expect(flow.source).toMatchObject({ interval: '1m', after: 'move', moveTo: { directory: '/done' } });
    expect(missing).toEqual([]);
  });
});

describe('the destination', () => {
  test('is read by the names of NiFi 1 too', () => {
    const convert = part('ConvertRecord', { 'record-reader': 'ParquetReader', 'record-writer': 'Writer' });
    const old = part('PutElasticsearchRecord', {
      'el-rest-fetch-index': 'people',
      'el-rest-type': '_doc',
      'el-rest-client-service': 'Client',
      'put-es-record-index-op': 'Index',
      'put-es-record-id-path': '/person_id',
      'put-es-record-batch-size': '100',
      pipeline: 'tidy',
    });
    const controllerServices = [
      part('ParquetReader'),
      part('Writer', { 'schema-access-strategy': 'schema-text-property' }),
      part('Client', { 'el-cs-suppress-nulls': 'never-suppress' }),
    ];
    const { flow, missing, yaml } = imported([get(), convert, old], { controllerServices });
    expect(flow.destinations).toMatchObject([
      { index: 'people', id: 'person_id', operation: 'index', pipeline: 'tidy' },
    ]);
    expect(yaml).toContain('A column that is null is left out');
    expect(missing).toEqual(like('Writer: Its schema was left out'));
  });

  test.each([
    [{ 'Index Operation': 'update' }, 'never updated in part'],
    [{ 'ID Record Path': 'concat(/a, /b)' }, 'not one top-level column'],
    [{ 'Index Record Path': '/index' }, '"Index Record Path" has no counterpart'],
    [{ Index: '${filename:jsonPath("$.a")}' }, 'there is no function jsonPath'],
    [{ Index: '${STAGE}-rows' }, 'reads STAGE, which nothing sets'],
    [{ Index: null }, '"Index" has no value'],
  ])('lists %j', (properties, message) => {
    expect(imported([get(), put(properties)]).missing).toEqual(like(message));
  });
});

describe('UpdateAttribute', () => {
  const annotationData = criteria(
    'USE_CLONE',
    ['R&amp;D', '${filename:startsWith(&quot;rd&quot;)}', 'team', '&lt;lab&gt;'],
    ['big', '${file.size:gt(9)}', 'tier', 'cold'],
  );
  const update = (identifier, properties, more = {}) =>
    part('UpdateAttribute', properties, { identifier, ...more });

  test('gives defaults, rules and policy', () => {
    const properties = {
      team: 'none',
      'Store State': 'Do not store state',
      'canonical-value-lookup-cache-size': '100',
    };
    const { flow, missing } = imported([
      get(),
      update('u', properties, { annotationData }),
      put({ Index: '${tier}' }),
    ]);
    expect(flow.rules).toEqual({
      policy: 'clone',
      defaults: { team: 'none' },
      rules: [
        { name: 'R&D', when: ['${filename:startsWith("rd")}'], set: { team: '<lab>' } },
        { name: 'big', when: ['${file.size:gt(9)}'], set: { tier: 'cold' } },
      ],
    });
    expect(missing).toEqual([]);
  });

  test('two in a row become one, and the later wins', () => {
    const first = update('a', { x: '1' }, { annotationData: annotationData.replace('CLONE', 'ORIGINAL') });
    const { flow, missing } = imported([get(), first, update('b', { tier: 'hot', y: '${x}' }), put()]);
    expect(flow.rules).toMatchObject({ policy: 'original', defaults: { x: '1', tier: 'hot' } });
    expect(flow.rules.rules.map(({ set }) => set)).toEqual([{ team: '<lab>' }, {}]);
    expect(missing).toEqual(like('"y" reads x as an earlier step set it'));
  });

  test('one on a single branch does not reach the others', () => {
    const processors = [get(), update('u', { x: '1' }), put(), put({}, { identifier: 'second' })];
    const connections = [
      link('GetFile', 'u'),
      link('u', 'second'),
      link('GetFile', 'PutElasticsearchRecord'),
    ];
    const { flow, missing } = imported(processors, { connections });
    expect([flow.rules.defaults, flow.destinations.length]).toEqual([{}, 2]);
    expect(missing).toEqual(like('on one branch only'));
  });
});

test.each([
  ['Route to Property name', ['a', 'b'], ['true', 'true', 'true', 'false']],
  ["Route to 'match' if all match", ['matched'], ['true', 'false', 'false', 'false']],
  ["Route to 'match' if any matches", ['matched'], ['true', 'true', 'true', 'false']],
])('RouteOnAttribute gives conditions: %s', (strategy, names, expected) => {
  const routes = {
    'Routing Strategy': strategy,
    a: "${filename:contains('a')}",
    b: "${filename:contains('b')}",
  };
  const processors = [get(), part('RouteOnAttribute', routes), put(), put({}, { identifier: 'rest' })];
  const connections = [
    link('GetFile', 'RouteOnAttribute'),
    link('RouteOnAttribute', 'PutElasticsearchRecord', ...names),
    link('RouteOnAttribute', 'rest', 'unmatched'),
  ];
  const { flow, missing } = imported(processors, { connections });
  const results = flow.destinations.map(({ when }) =>
    ['ab', 'a', 'b', 'c'].map((filename) => valueOf(when, { filename })),
  );
  expect(results).toEqual([expected, expected.map((it) => String(it === 'false'))]);
  expect(missing).toEqual([]);
});

test('it follows ports and funnels into nested groups, and lists the processors that it leaves out', () => {
  const inner = {
    processors: [part('ReplaceText'), put({ Index: '${prefix:toLower()}-${filename}' }), part('PutEmail')],
    connections: [
      link('port', 'ReplaceText', ''),
      link('ReplaceText', 'port'),
      link('ReplaceText', 'PutElasticsearchRecord'),
      link('ReplaceText', 'PutEmail', 'failure'),
    ],
  };
  const { flow, missing } = imported([get({ 'Input Directory': '${base}/in' })], {
    variables: { base: '/srv', prefix: 'EU' },
    connections: [link('GetFile', 'funnel'), link('funnel', 'port', '')],
    processGroups: [{ processGroups: [inner] }],
  });
  expect(flow.source).toMatchObject({ directory: '/srv/in' });
  expect(valueOf(flow.destinations[0]['index'], { filename: 'f' })).toBe('eu-f');
  expect(missing).toEqual(like('ReplaceText has no counterpart', 'PutEmail is not between'));
});

describe('parameters', () => {
  const contexts = {
    own: { parameters: [{ name: 'the dir', value: '/own' }], inheritedParameterContexts: ['base'] },
    base: {
      inheritedParameterContexts: ['own'],
      parameters: [
        { name: 'the dir', value: '/base' },
        { name: 'odd', value: "It's ${x}\\" },
        { name: 'hidden', value: 'hunter2', sensitive: true },
        { name: 'db.password', value: 'hunter2' },
      ],
    },
  };
  const using = (properties, more = {}) =>
    imported(
      [get({ 'Input Directory': '#{the dir}' }), part('UpdateAttribute', properties, more), put()],
      { parameterContextName: 'own' },
      contexts,
    );

  test('are filled in as text, as a subject and as an argument', () => {
    const { flow, missing } = using({
      a: "#{'the dir'} ##{odd}",
      b: '${#{odd}:toLower()}',
      c: "${filename:append(#{the dir}):append('}#{odd}')}#{the dir}",
    });
    expect(flow.source).toMatchObject({ directory: '/own' });
    expect(Object.values(flow.rules.defaults).map((text) => valueOf(text))).toEqual([
      '/own #{odd}',
      "it's ${x}\\",
      '/own}#{odd}/own',
    ]);
    expect(missing).toEqual([]);
  });

  test('no secret is copied, wherever it stands', () => {
    const { yaml, missing } = using(
      { a: '#{hidden}', b: '#{db.password}', c: 'hunter2', d: 'enc{hunter2}', 'api.key': 'hunter2' },
      {
        propertyDescriptors: { c: { sensitive: true } },
        annotationData: criteria('USE_ORIGINAL', ['r', 'true', 'token', 'hunter2']),
      },
    );
    expect(yaml).not.toContain('hunter2');
    expect(missing).toEqual(like('"token"', '"hidden"', '"db.password"', '"c"', '"d"', '"api.key"'));
  });

  test.each([
    'https://ann:hunter2@files.example/x',
    'https://files.example/x?sv=2021&sig=hunter2',
    'https://files.example/x?X-Amz-Signature=hunter2',
    'AccountName=a;AccountKey=hunter2',
    'jdbc:postgresql://db/x?password=hunter2',
    'Bearer hunter2hunter2',
    '-----BEGIN PRIVATE KEY-----hunter2',
    "${api_key:equals('hunter2')}",
  ])('nor is %s, under a harmless name', (where) => {
    const { yaml, missing } = using({ where });
    expect(yaml).not.toContain('hunter2');
    expect(missing).toEqual(like('"where" may be a secret'));
  });
});

test('a name cannot break out of its comment', () => {
  const { flow } = imported([get({}, { name: 'x\rdescription: y\n\u2028z' }), put()]);
  expect(flow.description).toBeUndefined();
});

test.each([
  ['<?xml version="1.0"?><template/>', 'an XML template'],
  ['{"Password": hunter2}', /^This is not JSON with "flowContents"\. [^{]*$/],
  ['null', 'not JSON with "flowContents"'],
  ['{"flowContents": {"processors": [{}]}}', 'processors.0.identifier'],
  ['{"flowContents": {}}', 'There is no source'],
  [JSON.stringify({ flowContents: { processors: [get()] } }), 'leads to a PutElasticsearchRecord'],
  [FIXTURE.replace('"create"', '"delete"'), 'only deletes documents'],
])('what is no such flow is refused (%#)', (text, message) => {
  expect(() => importNifi(text)).toThrow(message);
});

test('branches that multiply are refused', () => {
  const forks = Array.from({ length: 80 }, (_, at) => link(`f${at >> 1}`, `f${(at >> 1) + 1}`));
  expect(() => imported([get()], { connections: [link('GetFile', 'f0'), ...forks] })).toThrow(
    'too many branches',
  );
});

test('a parameter cannot blow a property up', () => {
  const contexts = { own: { parameters: [{ name: 'p', value: 'x'.repeat(5000) }] } };
  const processors = [get(), put({ Index: '#{p}'.repeat(2000) })];
  expect(() => imported(processors, { parameterContextName: 'own' }, contexts)).toThrow('is longer than');
});

test.each(['NFC', 'NFD'])('a name with accents in %s keeps its letters', (form) => {
  const definition = JSON.parse(FIXTURE);
  definition.flowContents.name = 'Données reçues'.normalize(form);
  expect(importNifi(JSON.stringify(definition)).flow.name).toBe('donnees-recues');
});

describe('every property that is not carried over is named', () => {
  const reader = (properties) => ({ controllerServices: [part('CSVReader', properties)] });
  const fromCsv = put({ 'Record Reader': 'CSVReader' });

  test("as CSVReader's Trim Fields is, and needs a decision only if it is on", () => {
    const [on, off] = ['true', 'false'].map((it) =>
      imported([get(), fromCsv], reader({ 'Trim Fields': it })),
    );
    expect(on.missing).toEqual(like('CSVReader: "Trim Fields" has no counterpart'));
    expect(off.missing).toEqual([]);
    expect(off.yaml).toContain('CSVReader: Not needed in a flow: "Trim Fields".');
  });

  test('also where the converter that reads with it is not needed', () => {
    const convert = part('ConvertRecord', {
      'Record Reader': 'CSVReader',
      'Record Writer': 'JsonRecordSetWriter',
    });
    const controllerServices = [
      part('CSVReader', { 'Trim Fields': 'true' }),
      part('JsonRecordSetWriter', { 'Output Grouping': 'output-array' }),
    ];
    const { missing } = imported([get(), convert, put({ 'Record Reader': null })], { controllerServices });
    expect(missing).toEqual(like('"Trim Fields" has no counterpart'));
  });

  test('by the name that NiFi shows', () => {
    const merger = part(
      'MergeRecord',
      { 'max-records': '500', 'record-writer': 'AvroRecordSetWriter' },
      { propertyDescriptors: { 'max-records': { displayName: 'Maximum Number of Records' } } },
    );
    const processors = [get(), merger, part('PutFile', { Directory: '/out' })];
    const { missing } = imported(processors, {
      connections: [link('GetFile', 'MergeRecord'), link('MergeRecord', 'PutFile', 'merged')],
      controllerServices: [part('AvroRecordSetWriter')],
    });
    expect(missing).toEqual(like('"Maximum Number of Records" has no counterpart'));
  });

  test('on any processor or service, used or not, and never with its value', () => {
    const steps = [
      part('ListFile', { 'Input Directory': '/in' }),
      part('FetchFile'),
      part('ConvertRecord', { 'Record Reader': 'CSVReader', 'Record Writer': 'JsonRecordSetWriter' }),
      part('MergeContent'),
      part('ReplaceText'),
      part('PutFile', { Directory: '/out' }),
      put({ 'Client Service': 'Client' }),
      part('PutEmail'),
    ];
    const services = ['CSVReader', 'JsonRecordSetWriter', 'ParquetReader', 'Client', 'Unused'].map((it) =>
      part(it),
    );
    for (const it of [...steps, ...services]) it.properties[`New in ${it.identifier}`] = 'hunter2';
    const connections = steps.slice(1).map((it, at) => link(steps[at].identifier, it.identifier, 'merged'));
    const { yaml } = imported(steps, { controllerServices: services, connections });
    for (const { identifier } of [...steps, ...services]) expect(yaml).toContain(`"New in ${identifier}"`);
    expect(yaml).not.toContain('hunter2');
  });

  test('as is a service of a group that was not exported', () => {
    const { missing } = imported([get(), put({ 'Record Reader': '0b0c2f4e-0190-1000-8a5e-3f6d1c7b9a21' })]);
    expect(missing).toEqual(like('"Record Reader" names a service that is not in the export'));
  });
});

test.each([
  ['an unknown processor', [part('ReplaceText'), put()], ['<ReplaceText>']],
  ['an upsert', [put({ 'Index Operation': 'upsert' })], ['<PutElasticsearchRecord>']],
  ['an operation in each row', [put({ 'Index Operation Record Path': '/op' })], ['<PutElasticsearchRecord>']],
  ['but not a processor that only logs', [part('LogAttribute'), put()], []],
])('what would change the data leaves a step that cannot run: %s', (_, rest, types) => {
  expect(imported([get(), ...rest]).flow.processors.map(({ type }) => type)).toEqual(types);
});

test('an export with no source names the processors that have no counterpart', () => {
  const processors = [part('GenerateTableFetch'), part('ExecuteSQLRecord'), part('UpdateAttribute'), put()];
  expect(() => imported(processors)).toThrow('have no counterpart: ExecuteSQLRecord, GenerateTableFetch.');
});

test('an attribute keeps its name, though a property once had it', () => {
  const { flow } = imported([
    get(),
    part('UpdateAttribute', { 'min-age': '18', 'record-reader': 'x' }),
    put(),
  ]);
  expect(flow.rules.defaults).toEqual({ 'min-age': '18', 'record-reader': 'x' });
});
