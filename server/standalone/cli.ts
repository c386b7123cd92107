/** The command line. Exit 0: every row is in. 1: something was rejected, held, missing or failed. 2: wrong usage. */
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { FORMAT_CHOICES } from '../../common/formats';
import { OUTPUT_FORMATS } from '../../common/outputs';
import { Problem } from '../../common/problem';
import { RUN_STATUSES } from '../../common/report';
import { version } from '../../package.json';
import { codeOf } from '../engine/basics/system_errors';
import { ClusterError } from '../engine/opensearch/errors';
import * as ledger from './commands/ledger';
import * as loading from './commands/load';
import { sync } from './commands/sync';
import { printable } from './output';
import { withFlags } from './remedies';

// The OpenSearch client logs a reset connection this way, which would spoil a report on standard output.
console.log = console.error;

const option = (flags: string, description: string) => new Option(flags, description);
const repeatable = (flags: string, description: string) =>
  option(flags, description).argParser((value, earlier: string[] = []) => [...earlier, value]);
const whole = (most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) > most)
    throw new InvalidArgumentError(`Give a whole number up to ${most}.`);
  return Number(text);
};

const JSON_OUTPUT = option('--json', 'print one JSON report');
const CONFIG = option('--config <file>', 'settings, such as S3, HDFS and SFTP roots, as JSON or YAML').env(
  'PARQUET_INGEST_CONFIG',
);
const CLUSTER = [
  option('--url <url>', 'the cluster; for several of its nodes, repeat it or put commas between them')
    .env('OPENSEARCH_URL')
    .argParser((url, earlier?: string) => (earlier ? `${earlier},${url}` : url)),
  option('--ca <file>', 'the authority that signed its certificate (PEM)').env('OPENSEARCH_CA'),
  option('--ledger <index>', 'the index of the ledger').env('PARQUET_INGEST_LEDGER'),
  CONFIG,
];
const CONNECTED = [
  JSON_OUTPUT,
  ...CLUSTER,
  option('--user <name>', 'for basic auth; the password is OPENSEARCH_PASSWORD').env('OPENSEARCH_USERNAME'),
  option('--password-file <file>', 'or read the password from here').env('OPENSEARCH_PASSWORD_FILE'),
  option('--cert <file>', 'a client certificate (PEM)').env('OPENSEARCH_CERT'),
  option('--key <file>', 'its key (PEM)').env('OPENSEARCH_KEY'),
  option('--pfx <file>', 'a client certificate and key (PKCS12)').env('OPENSEARCH_PFX'),
  option('--passphrase-file <file>', "the key's passphrase; or OPENSEARCH_KEY_PASSPHRASE"),
  option('--aws-region <region>', 'sign with AWS SigV4').env('OPENSEARCH_AWS_REGION'),
];
const READING = [
  option(
    '--format <format>',
    "the files' format, and which files a folder gives (default: found from each file; a folder gives Parquet)",
  ).choices(FORMAT_CHOICES),
  option('--schema <file>', 'an Avro schema (.avsc) that names and types the columns of delimited text'),
  option('--encoding <name>', 'of text that is not UTF-8, such as windows-1252'),
  option('--delimiter <character>', 'between fields; "tab" for a tab, or a code such as \\x01'),
  option('--header', 'the first row names the columns'),
  option('--no-header', 'the first row is data'),
  option('--quotes', 'fields may stand in double quotes'),
  option('--no-quotes', 'a double quote is a character like any other'),
  option('--quote-char <character>', 'what encloses fields, in place of a double quote'),
  option('--short-rows', 'a row may leave out its last fields, which are then empty'),
  option('--skip-lines <count>', 'lines above the header').argParser(whole(1_000_000)),
  option('--decimal-mark <mark>', 'in numbers').choices(['.', ',']),
  option('--date-order <order>', 'in dates such as 01/02/2024').choices(['dmy', 'mdy']),
  repeatable('--date-format <[column=]pattern>', 'such as dd.MM.yy, epoch_second or epoch_millis'),
  repeatable('--nulls <text>', 'a text that stands for no value, such as NA'),
  option('--records <key>', 'in a JSON file that is one object: the list that holds the rows'),
  option('--sheet <name>', 'of a workbook that has several'),
];
const DOCUMENTS = [
  ...READING,
  option('--filter <pattern>', 'a regular expression for whole file names in folders'),
  option('--no-recursive', 'leave out sub-folders'),
  repeatable('--rename <column=name>', 'give a field another name'),
  repeatable('--exclude <column>', 'leave a column out'),
  repeatable('--time-zone <[column=]zone>', 'the zone of timestamps that have none'),
];
const PLAN = [
  option('--index <name>', "the index, alias or data stream, or an expression (default: the file's name)"),
  repeatable('--id <column>', 'take document ids from this column; repeat it for a key of several'),
  option('--upsert', 'overwrite documents of the same id; the last row of an id wins'),
  option('--order-by <column>', 'with --upsert: the greatest value wins, also over earlier runs'),
  repeatable('--delete-when <column=value>', 'with --upsert: such a row deletes the document of its id'),
  option('--pipeline <name>', 'an ingest pipeline'),
  repeatable('--type <column=type>', 'map a field as this type'),
  repeatable('--point <name=lat,lon>', 'add a geo_point that is made of two columns'),
  option('--mappings <json|file>', 'mappings that win over the inferred ones'),
  option('--settings <json|file>', 'settings of a new index'),
  ...DOCUMENTS,
];
const LISTENING = [
  option('--host <address>', 'where to listen').default('127.0.0.1'),
  option('--port <port>', '0 picks a free one').argParser(whole(65535)).default(5610),
  repeatable('--allow-host <name>', 'a host name that the server is reached by'),
];
const ALLOW_SHRINK = option('--allow-shrink', 'let a sync or a replace leave fewer than half of the rows');
const REMOVE_OTHERS = option('--remove-others', 'let a sync remove the documents that no sync wrote');
const onChange = (...choices: string[]) => [
  option('--on-change <choice>', 'for a loaded file whose content is new').choices(choices),
  ALLOW_SHRINK,
];

/** Loaded when needed, like `serve`, so that a plain load starts no slower for them. */
const flowCommands = () => import('./commands/flow');

const EXAMPLES = `
Examples:
  export OPENSEARCH_URL=http://localhost:9200
  parquet-ingest preview sales.csv
  parquet-ingest load exports/ --format csv --index sales
  parquet-ingest sync sales.csv --index sales --id order_id
  parquet-ingest convert sales.csv --to parquet`;

const program = new Command('parquet-ingest')
  .description(
    'Loads Parquet, CSV, Excel, JSON and Avro files into OpenSearch: every value exact, every row once, with proof.',
  )
  .version(version)
  .addHelpText('after', EXAMPLES)
  .exitOverride();

function command(
  usage: string,
  description: string,
  options: Option[],
  action: (...input: never[]) => Promise<boolean>,
) {
  const added = program.command(usage).description(description);
  for (const one of options) added.addOption(one);
  added.action(async (...input) => {
    process.exitCode = (await action(...(input as never[]))) ? 0 : 1;
  });
}

command(
  'load <paths...>',
  'load files and folders, or NAME:path in a root of --config',
  [
    ...onChange('hold', 'replace', 'append'),
    option('--watch', 'keep running, and load files as they come'),
    option('--interval <time>', 'how often --watch looks (default: 30s)'),
    ...PLAN,
    ...CONNECTED,
  ],
  async (paths, options) => {
    const { watch, interval } = options;
    if (watch) return (await flowCommands()).watch(paths, options);
    if (interval) throw new Problem('invalid', '--interval needs --watch.');
    return loading.load(paths, options);
  },
);
command(
  'sync <paths...>',
  'make an index equal the files, and send only the difference',
  [
    option('--index <name>', 'the index, or an alias of one'),
    option('--swap', 'build a new index, and move the alias --index to it in one step'),
    option('--dry-run', 'show what would be added, changed and removed; write nothing'),
    ALLOW_SHRINK,
    REMOVE_OTHERS,
    ...PLAN.filter(({ long = '' }) => !['--index', '--upsert', '--order-by', '--delete-when'].includes(long)),
    ...CONNECTED,
  ],
  sync,
);
command(
  'run <flow>',
  'run a flow from its YAML file',
  [
    option('--once', 'take what is there now, and end'),
    repeatable('--root <[name=]path>', 'a root that the flow names'),
    ...LISTENING,
    ...CONNECTED,
  ],
  async (file, options) => (await flowCommands()).run(file, options),
);
command(
  'flows',
  'list the flows and their health; exit 1 if one needs attention',
  [option('--remove <name>', 'first forget this stopped flow'), ...CONNECTED],
  async (options) => (await import('./commands/flows')).flows(options),
);
command(
  'preview <paths...>',
  'print the plan and sample documents; write nothing',
  [...onChange('hold', 'replace', 'append'), ...PLAN, ...CONNECTED],
  loading.preview,
);
command(
  'convert <path>',
  'write a file, a folder or a data set in another format; needs no cluster',
  [
    option('--to <format>', 'the format').choices(OUTPUT_FORMATS).makeOptionMandatory(),
    option('--out <file>', "default: standard output for ndjson, else the file's name with the new ending"),
    option(
      '--compression <name>',
      'parquet: snappy, gzip, zstd; orc: zlib, snappy; avro: deflate, snappy; ndjson: gzip; or none',
    ),
    option('--stripe-size <size>', 'of ORC (default: 64MB)'),
    repeatable('--partition-by <column>', 'make --out a folder of column=value folders'),
    ...DOCUMENTS,
    JSON_OUTPUT,
    CONFIG,
  ],
  async (file, options) => (await import('./commands/convert')).convert(file, options),
);
command(
  'verify <index>',
  'check that every recorded row is in the index',
  [option('--values', 'also compare each document with what was written'), ...CONNECTED],
  ledger.verify,
);
command(
  'runs [run]',
  'list the history, or show one run',
  [
    option('--file <text>', 'whose files have this in their path'),
    option('--index <text>', 'whose indices have this in their name'),
    option('--by <text>', 'whose user has this in the name'),
    option('--status <status>', 'with this status').choices(RUN_STATUSES),
    option('--limit <count>', 'how many (default: 50)').argParser(whole(1000)),
    ...CONNECTED,
  ],
  ledger.runs,
);
command(
  'resume <run>',
  'go on with a stopped run, or settle its held files',
  [...onChange('replace', 'append'), REMOVE_OTHERS, ...CONNECTED],
  loading.resume,
);
command('cancel <run>', 'stop a run, wherever it runs', CONNECTED, ledger.cancel);
command('rejected <run>', "print a run's rejected rows as NDJSON", CONNECTED, ledger.rejected);
command('retry <run>', "send a run's rejected rows again", CONNECTED, loading.retry);
command(
  'restore <run>',
  "put a run's missing rows back, with its own options",
  [option('--values', 'also put right the documents that differ from what was written'), ...CONNECTED],
  loading.retry,
);
command(
  'undo <run>',
  'remove the documents that a run created',
  [option('--yes', 'do not ask'), ...CONNECTED],
  ledger.undo,
);
command(
  'trace <id>',
  "find a document's file and row",
  [option('--index <name>', 'needed for an id from a column'), ...CONNECTED],
  ledger.trace,
);
command(
  'import-nifi <file>',
  'print a flow that was exported from NiFi as YAML',
  [JSON_OUTPUT],
  async (file, options) => (await import('./commands/import_nifi')).importNifiFile(file, options),
);
command(
  'serve',
  'serve the panel and the API',
  [repeatable('--root <[name=]path>', 'a folder that files may come from'), ...LISTENING, ...CLUSTER],
  async (options) => (await import('./commands/serve')).serve(options),
);

function fail(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (codeOf(error) === 'EPIPE') return 0; // The reader, such as `head`, has enough.
  console.error(error instanceof Problem ? printable(withFlags(error.diagnostic)) : error);
  if (error instanceof Problem && process.argv.includes('--json'))
    console.info(JSON.stringify({ message: error.message, attributes: error.diagnostic }));
  return error instanceof Problem && error.kind === 'invalid' && !(error instanceof ClusterError) ? 2 : 1;
}

program.parseAsync().catch((error) => (process.exitCode = fail(error)));
