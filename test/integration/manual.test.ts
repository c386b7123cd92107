/**
 * The manual's examples, as they are written. Only two things are replaced: addresses, by those of the tests' servers,
 * and the names that become indices, by unique ones.
 */
import { spawn } from 'child_process';
import { once } from 'events';
import { cpSync, readFileSync, symlinkSync } from 'fs';
import { delimiter, join } from 'path';
import { gzipSync } from 'zlib';
import { parse, stringify } from 'yaml';
import { config } from '../../common/config';
import { loadRequest, planOptions } from '../../common/options';
import { inProject } from '../../scripts/lib/project';
import { flowOf } from '../../server/engine/flows/forms';
import { request } from '../support/api';
import { LEDGER } from '../support/cli';
import { countOf, eventually, saveFlow } from '../support/flows';
import { standalone } from '../support/host';
import { CASES, IRIS, newFolder, newName, parquet, put, valuesOf } from '../support/loading';
import { blocks, commandsOf } from '../support/manual';
import { needs } from '../support/needs';
import { OPENSEARCH_URL } from '../support/opensearch';
import { filesUnder, startHdfs, startS3, startSftp } from '../support/stores';
import { zipOf } from '../support/xlsx';

const RUN_BY_PROCESSORS_TEST = 'processors.test.ts runs it with the packed package';
const NOT_RUN_HERE = {
  'README#parquet-ingest sh': 'It starts a cluster, and these very tests',
  'README#install sh': 'It needs Dashboards. With OSD_HOME, the tests build and install the zip',
  'README#the-command-line sh': 'It only sets variables, as security.test.ts does',
  'architecture#architecture text': 'A drawing',
  'configuration#secrets sh': 'It needs Dashboards. With OSD_HOME, dashboards.test.ts fills a keystore',
  'configuration#docker sh': 'It needs Docker',
  'development#with-the-plugin-helpers sh': 'It needs a bootstrapped checkout of Dashboards',
  'flows#the-http-source powershell': 'It needs PowerShell',
  'security#the-least-privileges-of-a-loader yaml': 'security.test.ts runs it',
  'sync#rights yaml': 'sequences.test.ts runs it',
  'processors#custom-processors yaml': RUN_BY_PROCESSORS_TEST,
  'processors#custom-processors js': RUN_BY_PROCESSORS_TEST,
  'processors#custom-processors yaml 2': RUN_BY_PROCESSORS_TEST,
  'processors#custom-processors sh': RUN_BY_PROCESSORS_TEST,
  'processors#custom-processors text': RUN_BY_PROCESSORS_TEST,
  'processors#types-and-tests js': RUN_BY_PROCESSORS_TEST,
  'processors#types-and-tests sh': RUN_BY_PROCESSORS_TEST,
};

const STORES = { s3: startS3, webhdfs: startHdfs, sftp: startSftp };
const stores = [];
const [bin, data] = [newFolder(), newFolder()];
const serving = standalone.start({
  roots: { data, lake: newFolder() },
  settings: {
    writableRoots: ['lake'],
    processors: { maskKey: 'a key for this test alone, of enough length' },
  },
});
symlinkSync(inProject('dist/cli.js'), join(bin, 'parquet-ingest'));

afterAll(() => Promise.all([serving, ...stores].map(async (server) => (await server).stop())));

/** A working folder, in which each of these words stands for a name that no other test has. */
function scene(...words) {
  const [cwd, unique] = [newFolder(), newName()];
  const own = (text) =>
    words.reduce((all, word) => all.replace(new RegExp(`\\b${word}\\b`, 'g'), `${unique}-${word}`), text);
  const at = (path) => join(cwd, own(path));
  return { cwd, own, at, write: (path, content) => put(at(path), content) };
}

/** Runs a block's commands in turn. Each must print what is expected of it, and exit with 0. */
async function run(block, { cwd, own }, ...expected) {
  const script = own(block)
    .replace('http://localhost:9200', OPENSEARCH_URL)
    .replace(
      /(http:\/\/127.0.0.1:5610|https:\/\/dashboards.example)\/api\/parquet_ingest/,
      (await serving).apiUrl,
    );
  const addresses = script.match(/\w+:\/\/[^\s/]+/g) ?? [];
  const ours = [OPENSEARCH_URL, (await serving).apiUrl].map((url) => new URL(url).origin);
  expect(addresses.filter((address) => !ours.includes(address))).toEqual([]);

  const { variables, commands } = commandsOf(script);
  expect(commands).toHaveLength(expected.length);
  const PATH = bin + delimiter + process.env.PATH;
  const env = { PATH, OPENSEARCH_URL, PARQUET_INGEST_LEDGER: LEDGER, XDG_STATE_HOME: newFolder() };
  for (const [n, command] of commands.entries()) {
    const child = spawn('sh', ['-c', [...variables, `exec ${command}`].join('\n')], { cwd, env });
    const needsCtrlC = /--watch| run (?!.*--once)/.test(command);
    let printed = '';
    const read = (text) => {
      printed += text;
      if (needsCtrlC && !child.killed && expected[n].test(printed)) child.kill('SIGINT');
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    const giveUp = setTimeout(() => child.kill('SIGKILL'), 90_000);
    const [code] = await once(child, 'close');
    clearTimeout(giveUp);
    expect({ command, code, printed }).toEqual({
      command,
      code: 0,
      printed: expect.stringMatching(expected[n]),
    });
  }
}

/** As a server checks a flow before it starts. A piece of a flow gets the rest around it. */
async function checkFlow(block) {
  const flow = {
    name: 'piece',
    source: { type: 'http' },
    destinations: [{ type: 'index' }],
    ...parse(block),
  };
  const { body } = await request(await serving, 'checkFlow', { flow });
  expect(body.checks?.flatMap(({ problems }) => problems) ?? body).toEqual([]);
}

const ORDERS = { order_id: [7, 8] };
const RECEIVED = /2 created[^]*succeeded/;

const EXAMPLES = {
  'README#install yaml': (block) => config.parse(parse(block).parquet_ingest),
  'configuration#configuration yaml': (block) => config.parse(parse(block).parquet_ingest),
  'stores#stores yaml': (block) => config.parse(parse(block)),
  'api#a-load-request json': (block) => loadRequest.parse(JSON.parse(block)),
  'types#overrides json': (block) => planOptions.parse(JSON.parse(block)),
  'flows#flows yaml': (block) => flowOf({ yaml: block }),
  'flows#the-http-source yaml': checkFlow,
  'writing-files#writing-files yaml': checkFlow,
  'expressions#rules yaml': checkFlow,
  'monitoring#monitoring-flows yaml': checkFlow,
  'processors#processors yaml': checkFlow,
  'sync#in-a-flow yaml': checkFlow,
  'processors#masks yaml': checkFlow,

  async 'api#errors json'(block) {
    const { code, remedies } = JSON.parse(block);
    put(join(data, 'days.csv'), 'day\n01/02/2024\n');
    const { body } = await request(await serving, 'preview', {
      sources: [{ root: 'data', path: 'days.csv' }],
    });
    expect(body.plans[0].files[0].diagnostic).toMatchObject({
      code,
      remedies: expect.arrayContaining(remedies),
    });
  },

  async 'formats#dates-and-amounts sh'(block) {
    const here = scene('visits');
    here.write('visits.csv', 'born;seen;price\n24.12.31;1710496800;1.212,50 €\n01.02.29;1710496801;3,00 €\n');
    await run(block, here, RECEIVED);
    expect(await valuesOf(here.own('visits'), 'born')).toEqual(['1931-12-24', '2029-02-01']);
  },

  async 'sources#zip-archives sh'(block) {
    const here = scene('visits');
    here.write('export.zip', zipOf({ [here.own('2024/visits.csv')]: 'n\n1\n2\n' }));
    await run(block, here, RECEIVED, /2 already there/);
  },

  async 'README#the-command-line sh 2'(block) {
    const here = scene('iris');
    here.write('data/demo/iris.parquet', readFileSync(IRIS));
    await run(block, here, /150 created/, /150 of 150/);
  },

  async 'api#api sh'(block) {
    const here = scene('iris');
    put(join(data, here.own('demo/iris.parquet')), readFileSync(IRIS));
    await run(block, here, /"status":"(queued|running)"/, /"runs":\[/);
    await eventually(
      () => countOf(here.own('iris')),
      (count) => expect(count).toBe(150),
    );
  },

  async 'command-line#command-line sh'(block) {
    const here = scene('sales');
    parquet(ORDERS, here.at('exports/sales.parquet'));
    await run(block, here, /\{"order_id":7\}/, RECEIVED, /2 of 2/);
  },

  async 'command-line#convert sh'(block) {
    const here = scene();
    for (const name of ['visits.tsv', 'visits.avsc']) cpSync(join(CASES, name), here.at(name));
    parquet({ day: ['mon', 'tue'], ...ORDERS }, here.at('events/may.parquet'));
    await run(block, here, /visits.orc: 2 rows/, /2 rows, 2 partitions/);
    expect(filesUnder(here.at('by_day'))).toEqual(['day=mon/events.parquet', 'day=tue/events.parquet']);
  },

  async 'formats#csv-and-tsv sh'(block) {
    const here = scene('export');
    here.write('export.csv.gz', gzipSync('day,count\n01/02/2024,NA\n03/04/2024,5\n'));
    for (const name of ['visits.tsv', 'visits.avsc']) cpSync(join(CASES, name), here.at(name));
    await run(block, here, RECEIVED, /visits.parquet: 2 rows/);
    expect(await valuesOf(here.own('export'), 'day')).toEqual(['2024-02-01', '2024-04-03']);
    expect(await valuesOf(here.own('export'), 'count')).toEqual([5, undefined]);
  },

  async 'formats#ndjson-and-json sh'(block) {
    const here = scene('events', 'answer');
    here.write('events.ndjson.gz', gzipSync('{"n":1}\n{"n":2}\n'));
    here.write('answer.json', JSON.stringify({ took: 1, hits: { total: 2, hits: [{ n: 1 }, { n: 2 }] } }));
    await run(block, here, RECEIVED, RECEIVED);
  },

  async 'flows#flows sh'(block) {
    const here = scene('exports', 'sales');
    parquet(ORDERS, here.at('exports/sales.parquet'));
    here.write('flow.yml', here.own(blocks.get('flows#flows yaml')));
    await run(block, here, RECEIVED, /2 already there[^]*1 file done/, /looks at/);
    expect(filesUnder(here.at('exports'))).toEqual([here.own('done/sales.parquet')]);
  },

  async 'flows#the-http-source sh'(block) {
    const here = scene('north');
    parquet(ORDERS, here.at('visits.parquet'));
    const flow = await saveFlow(await serving, parse(here.own(blocks.get('flows#the-http-source yaml'))));
    await flow.call('startFlow');
    await run(block, here, /"repeated":false/);
    await flow.reaches({ queue: { done: 1 } });
    expect(await countOf(here.own('north-visits'))).toBe(2);
  },

  async 'nifi#moving-from-nifi sh'(block) {
    const here = scene();
    cpSync(inProject('test/fixtures/nifi/folder_to_index.json'), here.at('flow.json'));
    await run(block, here, /^/);
    expect(flowOf({ yaml: readFileSync(here.at('flow.yml'), 'utf8') }).destinations).toMatchObject([
      { type: 'index' },
    ]);
  },

  async 'stores#stores sh'(block) {
    const here = scene('sales');
    const settings = parse(blocks.get('stores#stores yaml'));
    const roots: any = {};
    for (const [name, { type }] of Object.entries<any>(settings.roots)) {
      if (type) {
        stores.push(await STORES[type]());
        roots[name] = await stores.at(-1).newRoot();
      }
      settings.roots[name] = roots[name]?.config ?? newFolder();
    }
    here.write('stores.yml', stringify(settings));
    const orders = readFileSync(parquet(ORDERS));
    await roots.lake.put(here.own('sales/2026/sales-lake.parquet'), orders);
    await roots.partner.put(here.own('daily/sales-partner.parquet'), orders);
    await roots.partner.put('visits.csv', 'zip\n01234\n90210\n');
    await run(block, here, RECEIVED, RECEIVED, /all.orc: 2 rows/);
    expect(await roots.hadoop.files()).toEqual(['visits/all.orc']);
  },
};

test('each block of the manual is tried here, or has a reason not to be', () => {
  const others = [...blocks.keys()].filter((name) => !name.startsWith('recipes#')); // See recipes.test.ts.
  expect(others.sort()).toEqual(Object.keys({ ...EXAMPLES, ...NOT_RUN_HERE }).sort());
});

for (const [name, example] of Object.entries(EXAMPLES)) {
  const block = blocks.get(name);
  const programs = /^curl /m.test(block) ? ['curl'] : [];
  const servers = name === 'stores#stores sh' ? ['s3', 'hadoop', 'sftp'] : [];
  needs(...programs, ...servers).test.concurrent(name, async () => void (await example(block)));
}
