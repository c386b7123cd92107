/** Plants a marker in what is left out, and looks for it in all that the product prints, answers or stores. */
import { readFileSync } from 'fs';
import { basename, dirname, join } from 'path';
import { gzipSync, inflateRawSync, inflateSync } from 'zlib';
import { tableFromJSON, tableToIPC } from 'apache-arrow';
import { request } from '../support/api';
import { container, encoded, record } from '../support/avro';
import { cli, LEDGER } from '../support/cli';
import { eventually, flowFile, QUICK, saveFlow } from '../support/flows';
import { hosts } from '../support/hosts';
import { ask, askText, newFolder, newName, parquet, put } from '../support/loading';
import { workbook } from '../support/xlsx';

const MARKER = 'ZEBRA';
const KEY = 'a key that must not be stored anywhere';

/** Row 2 is rejected by OpenSearch, and row 3 is the one that flows filter out. */
const ROWS = [
  { n: 1, ip: '10.0.0.1', pin: `${MARKER}-pin`, card: `${MARKER}-1111`, mrn: `${MARKER}1`, note: 'fine' },
  { n: 2, ip: 'none', pin: `${MARKER}-pin2`, card: `${MARKER}-2222`, mrn: `${MARKER}2`, note: 'bad' },
  {
    n: 3,
    ip: '10.0.0.3',
    pin: `${MARKER}-pin3`,
    card: `${MARKER}-3333`,
    mrn: `${MARKER}3`,
    note: 'FILTERED',
  },
];
const NAMES = Object.keys(ROWS[0]);
const HIDDEN = ['pin', 'card', 'mrn'];
const lines = ROWS.map((row) => JSON.stringify(row));
const CSV = [
  `Export for ${MARKER}\n`,
  NAMES,
  ...ROWS.map(Object.values),
  `4,10.0.0.4,01/02/2024,5,6,fine`,
  `5,${MARKER}`,
  `6,10.0.0.6,${MARKER},${MARKER},${MARKER},x,y`,
  `7,10.0.0.7,"${MARKER}`,
].join('\n');

const FILES = {
  'rows.csv': CSV,
  'rows.tsv.gz': gzipSync(CSV.replaceAll(',', '\t')),
  'numbers.csv': `${NAMES}\n1,10.0.0.1,01/02/2024,1,$5,a\n2,10.0.0.2,03/04/2024,2,$6,b\n4,10.0.0.4,,${MARKER},,c\n`,
  'rows.ndjson': [
    ...lines,
    `{"n":4,"pin":"${MARKER}",}`,
    `"${MARKER}"`,
    '{"n":5,"ip":"10.0.0.5","card":5}',
  ].join('\n'),
  'rows.json': `[${lines},"${MARKER}"]`,
  'rows.avro': container(
    record(Object.fromEntries(NAMES.map((name) => [name, name === 'n' ? 'long' : 'string']))),
    [[ROWS.length, encoded(...ROWS.flatMap(Object.values))]],
  ),
  'rows.parquet': readFileSync(
    parquet(Object.fromEntries(NAMES.map((name) => [name, ROWS.map((row) => row[name])]))),
  ),
  'rows.arrow': tableToIPC(tableFromJSON(ROWS), 'file'),
  'rows.xlsx': workbook({ Sheet: [[`For ${MARKER}`], [], NAMES, ...ROWS.map(Object.values)] }),
  // These fail as a whole, with messages that would quote them.
  'broken.json': `[${lines[0]},{"pin":"${MARKER}" 5}]`,
  'headless.csv': `1,2,${MARKER}\n3,4,x\n`,
};
const READABLE = Object.keys(FILES).length - 2;

function planted() {
  const folder = newFolder();
  return { folder, paths: Object.entries(FILES).map(([name, content]) => put(join(folder, name), content)) };
}

/** With each deflated field of a ledger's records inflated. */
async function contentOf(index) {
  await ask('POST', `${index}/_refresh`);
  const text =
    (await askText('GET', `${index}/_search?size=10000`)) + (await askText('GET', `${index}/_mapping`));
  const inflated = [...text.matchAll(/"([\w+/]{12,}=*)"/g)].flatMap(([, packed]) =>
    [inflateSync, inflateRawSync].map((inflate) => {
      try {
        return inflate(Buffer.from(packed, 'base64')).toString();
      } catch {
        return '';
      }
    }),
  );
  return [text, ...inflated].join('\n');
}

function expectNone(seen, ...secrets) {
  const text = JSON.stringify(seen);
  for (const secret of [MARKER, ...secrets])
    expect(text.match(RegExp(`.{0,200}${secret}.{0,40}`))?.[0]).toBeUndefined();
}

const STEPS = [
  { type: 'rename_column', properties: { column: 'pin', name: 'code' } },
  { type: 'drop_columns', properties: { columns: ['code'] } },
  { type: 'mask', properties: { columns: ['card'], method: 'last' } },
  { type: 'mask', properties: { columns: ['mrn'], method: 'hash' } },
  { type: 'filter_rows', properties: { column: 'n', value: '3', action: 'drop' } },
];
const AS_IP = { ip: { type: 'ip' } };

test('--exclude, on the command line', async () => {
  const { paths } = planted();
  const index = newName();
  const excluding = HIDDEN.flatMap((name) => ['--exclude', name]);
  const args = [...paths, '--index', index, '--type', 'ip=ip', ...excluding];
  const loaded = await cli(['load', ...args, '--json']);
  const { run, files } = loaded.json;
  expect(files.filter(({ created }) => created > 0)).toHaveLength(READABLE);
  const rejected = await cli(['rejected', run]);
  expect(rejected.stdout).toMatch(/"line":8/);
  expect(rejected.stdout).toMatch(/"ip":"none"/);
  const seen = [loaded, rejected];
  for (const command of [
    ['preview', ...args, '--json'],
    ['retry', run],
    ['runs', run, '--json'],
  ])
    seen.push(await cli(command));
  for (const path of paths) seen.push(await cli(['convert', path, '--to', 'ndjson', ...excluding]));
  const out = join(newFolder(), 'out.parquet');
  const converted = await cli([
    'convert',
    paths[2],
    '--to',
    'parquet',
    '--compression',
    'none',
    '--out',
    out,
    ...excluding,
  ]);
  expect(converted.code).toBe(0);
  const ledger = await contentOf(LEDGER);
  expect(ledger).toContain('failed to parse');
  expectNone([seen, converted, readFileSync(out, 'latin1'), ledger, await contentOf(index)]);
});

test('a flow, on the command line', async () => {
  const [index, out] = [newName(), newFolder()];
  const config = put(join(newFolder(), 'config.yml'), `processors: { maskKey: ${KEY} }`);
  const flow = flowFile({
    source: { ...QUICK, directory: planted().folder, fileFilter: '.*' },
    processors: STEPS,
    destinations: [
      { type: 'index', index, fields: AS_IP },
      { type: 'folder', directory: out, format: 'ndjson' },
    ],
  });
  const ran = await cli(['run', flow, '--once', '--json', '--config', config]);
  const seen = [ran];
  for (const run of ran.json.runs) seen.push(await cli(['rejected', run, '--config', config]));
  const documents = await contentOf(index);
  expect(documents).toContain('"card":"******1111"');
  expect(ran.json.files.filter(({ created }) => created > 0)).toHaveLength(READABLE);
  const written = readFileSync(join(out, 'numbers.ndjson'), 'utf8');
  expectNone([seen, documents, written], KEY, 'FILTERED');
  expectNone(await contentOf(LEDGER), KEY);
});

describe('an id does not show', () => {
  const source = () => parquet({ mrn: [`${MARKER}1`], n: [1] });

  test.each([
    ['load', ['--id', 'mrn']],
    ['sync', ['--id', 'n', '--id', 'mrn']],
  ])('a column that a %s excludes', async (command, key) => {
    const index = newName();
    const refused = await cli([command, source(), '--index', index, ...key, '--exclude', 'mrn']);
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining('both left out and the id') });
    expectNone([refused, await contentOf(index)]);
  });

  test.each([
    ['drops', { type: 'drop_columns', properties: { columns: ['mrn'] } }, 1],
    ['does not select', { type: 'select_columns', properties: { columns: ['n'] } }, 1],
    ['masks', { type: 'mask', properties: { columns: ['mrn'], method: 'hash' } }, 0],
  ])('a column that a flow %s', async (_, step, code) => {
    const index = newName();
    const config = put(join(newFolder(), 'config.yml'), `processors: { maskKey: ${KEY} }`);
    const flow = flowFile({
      source: { ...QUICK, directory: dirname(source()) },
      processors: [step],
      destinations: [{ type: 'index', index, id: 'mrn' }],
    });
    const ran = await cli(['run', flow, '--once', '--json', '--config', config]);
    expect(ran.code).toBe(code);
    if (code) expect(ran.json.files[0].reason).toMatch(/"mrn".*\bids?\b/);
    expectNone([ran, await contentOf(index)]);
  });
});

describe.each(hosts)('$name', ({ start }) => {
  const { folder, paths } = planted();
  let host;
  beforeAll(async () => {
    host = await start({ roots: { in: folder }, settings: { processors: { maskKey: KEY } } });
  });
  afterAll(() => host.stop());
  const call = async (name, input = {}) => (await request(host, name, input)).body;

  async function aboutRuns() {
    const { runs } = await call('listRuns');
    const routes = ['getRun', 'listRejected', 'downloadRejected'];
    const answers = await Promise.all(runs.flatMap(({ run }) => routes.map((route) => call(route, { run }))));
    expect(JSON.stringify(answers)).toContain('more fields');
    return [runs, answers, await contentOf(host.ledger), host.log()];
  }

  test("a plan's own excluded fields, through the API", async () => {
    const index = newName();
    const fields = { ...AS_IP, ...Object.fromEntries(HIDDEN.map((name) => [name, { include: false }])) };
    const sources = paths.map((path) => ({ root: 'in', path: basename(path) }));
    const load = { sources, options: { index }, plans: { [index]: { fields } } };
    const preview = await call('preview', load);
    expect(preview.plans[0].documents).not.toEqual([]);
    const { run } = await call('startRun', load);
    await eventually(
      () => call('getRun', { run }),
      ({ endedAt }) => expect(endedAt).toBeDefined(),
    );
    expectNone([preview, await aboutRuns(), await contentOf(index)]);
  });

  test('a flow, through the API', async () => {
    const index = newName();
    const recipe = {
      source: { ...QUICK, root: 'in', fileFilter: '.*' },
      processors: STEPS,
      destinations: [{ type: 'index', index, fields: AS_IP }],
    };
    const dryRun = await call('dryRunFlow', { flow: { name: 'trial', ...recipe } });
    expect(JSON.stringify(dryRun)).toContain('******1111');
    const flow = await saveFlow(host, recipe);
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { done: 1, failed: paths.length - 1 } });
    const seen = [
      dryRun,
      await flow.files(),
      await flow.call('getFlow'),
      await call('flowSetup'),
      await contentOf(index),
    ];
    expectNone(seen, KEY, 'FILTERED');
    expectNone(await aboutRuns(), KEY);
  });
});
