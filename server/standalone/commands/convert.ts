/** `convert`: a file or a data set in another format, with no cluster. */
import { createWriteStream } from 'fs';
import { mkdir, readdir, realpath, rename, rm, stat } from 'fs/promises';
import { basename, dirname, join, resolve, sep } from 'path';
import type { Writable } from 'stream';
import { formatByName, type OutputFormat } from '../../../common/formats';
import type { LoadRequest } from '../../../common/options';
import {
  outputFaults,
  writeOptions,
  type Converted,
  type ConvertReport,
  type Output,
} from '../../../common/outputs';
import { parse } from '../../../common/parse';
import { Problem } from '../../../common/problem';
import { flagOf, plural } from '../../../common/wording';
import { sum } from '../../engine/basics/collections';
import { causeOf } from '../../engine/basics/system_errors';
import { Drafts } from '../../engine/outputs/drafts';
import { nameAs } from '../../engine/outputs/file_names';
import type { OutputChunk } from '../../engine/outputs/chunk';
import { sourceAt } from '../../engine/sources/resolver';
import { draftName } from '../../engine/stores/names';
import { detailLines, print, printable, writtenLine } from '../output';
import { requestOf, type RequestOptions } from '../request';
import { withEngine, type CommonOptions } from '../session';
import { RootOutput } from './convert_to_root';

interface Options extends CommonOptions, RequestOptions {
  to: OutputFormat;
  out?: string;
  compression?: string;
  stripeSize?: string;
  partitionBy?: string[];
}

type Convert = (write: (outflow: OutputChunk) => Promise<void>, signal?: AbortSignal) => Promise<Converted[]>;
type Result = { files: Converted[]; made?: { files: number; bytesAfter: number } };

const wrong = (message: string) => new Problem('invalid', message);
const isWhole = (files: Converted[]) => files.every(({ reason }) => reason === undefined);
const statOf = (path: string) => stat(path, { bigint: true }).catch(() => undefined);

function outputOf({ to: format, out, compression, stripeSize, partitionBy, timeZone }: Options): Output {
  if (format === 'ndjson' && out?.endsWith('.gz')) compression ??= 'gzip';
  const output = { format, ...parse(writeOptions, { compression, stripeSize, partitionBy }) };
  for (const [option, fault] of outputFaults(output)) throw wrong(`${flagOf(option)} ${fault}.`);
  if (timeZone && format !== 'ndjson')
    throw wrong('--time-zone is only for ndjson. The other formats keep times as they are.');
  if (partitionBy && !out) throw wrong('--partition-by needs --out, the folder to make.');
  const named = out && (/\.orc$/i.test(out) ? 'orc' : formatByName(out));
  if (named && named !== format && !(named === 'json' && format === 'ndjson'))
    throw wrong(`--out would put ${format} into ${out}. Choose another name.`);
  return output;
}

export async function convert(path: string, options: Options): Promise<boolean> {
  const output = outputOf(options);
  const request = await requestOf([path], options);
  const [source] = request.sources.filter((each) => 'root' in each);
  const name = nameAs(output, basename(source.path || source.root));
  const out = options.out ?? (output.format === 'ndjson' ? undefined : name);
  if (options.json && !out) throw wrong('--json needs --out, since the documents take standard output.');
  if (out && !options.out && (await statOf(out)))
    throw wrong(`${out} exists. Name the file to write with --out.`);

  const { files, made } = await withEngine(options, async (engine): Promise<Result> => {
    const run: Convert = (write, signal) => engine.convert(request, output, write, signal);
    if (out === undefined) return toStream(run, process.stdout);
    const { rootNames } = engine.places;
    if (rootNames.includes(sourceAt(out, rootNames).root))
      return toRoot(run, request, new RootOutput(engine, out, output.partitionBy && name));
    await expectApart(path, out);
    const there = await statOf(out);
    if (output.partitionBy) {
      if (there && (!there.isDirectory() || (await readdir(out)).length > 0))
        throw wrong(`${out} exists. Partitions need a new or empty folder.`);
      return toDisk(run, out, name, '');
    }
    if (there?.isDirectory()) throw wrong(`${out} is a folder. Name the file to write.`);
    // Such as /dev/null or a pipe, which must not be replaced.
    if (there && !there.isFile()) return toStream(run, createWriteStream(out));
    return toDisk(run, out, basename(out), basename(out));
  });

  const sizes = { bytesBefore: sum(files, ({ bytes }) => bytes), rows: sum(files, ({ written }) => written) };
  const report: ConvertReport = { files, output: made && out ? { path: out, ...sizes, ...made } : undefined };
  if (options.json) print(true, report, () => []);
  else for (const line of reportLines(report)) console.error(printable(line));
  return isWhole(files) && files.every(({ rejected }) => rejected === 0);
}

function reportLines({ files, output }: ConvertReport): string[] {
  const details = files.flatMap((file) =>
    detailLines(file).length > 0 ? [file.path, ...detailLines(file)] : [],
  );
  const rejected = sum(files, (file) => file.rejected);
  const lacking = rejected > 0 ? `. It lacks ${plural(rejected, 'rejected row')}` : '';
  return [...details, ...(output ? [writtenLine(output) + lacking] : [])];
}

/** In a folder that is read, the output would be taken for more rows the next time. */
async function expectApart(path: string, out: string): Promise<void> {
  const [input, output] = await Promise.all([path, out].map(statOf));
  if (!input) return;
  if (input.dev === output?.dev && input.ino === output.ino)
    throw wrong(`${out} is the input. Choose another name with --out.`);
  const [folder, above] = await Promise.all(
    [path, dirname(out)].map((each) => realpath(each).catch(() => resolve(each))),
  );
  if (join(above, sep).startsWith(join(folder, sep)))
    throw wrong(`${out} lies in the folder that is read. Choose another place with --out.`);
}

async function toStream(run: Convert, stream: Writable): Promise<Result> {
  let bytesAfter = 0;
  // The callback of `write` has the error.
  stream.on('error', () => undefined);
  const files = await run(({ bytes }) => {
    bytesAfter += bytes.length;
    return new Promise((done, fail) => stream.write(bytes, (error) => (error ? fail(error) : done())));
  });
  return { files, made: isWhole(files) ? { files: 1, bytesAfter } : undefined };
}

async function toRoot(run: Convert, request: LoadRequest, output: RootOutput): Promise<Result> {
  try {
    const drafts = await output.begin(request);
    const files = await run(drafts.write);
    if (!isWhole(files)) return { files };
    await output.deliver(drafts);
    return { files, made: { files: drafts.folders.size, bytesAfter: drafts.bytes } };
  } finally {
    await output.end();
  }
}

/** Files called `name` are drafted in a hidden folder beside `out`. Then `result`, a path in there, becomes `out`. */
async function toDisk(run: Convert, out: string, name: string, result: string): Promise<Result> {
  const directory = join(dirname(resolve(out)), draftName(String(process.pid)));
  const drafts = new Drafts(directory, name);
  const cannot = (error: unknown) =>
    Promise.reject(new Problem('unavailable', `Cannot write ${out}: ${causeOf(error)}.`));
  const stopping = new AbortController();
  const stop = () => stopping.abort(new Problem('conflict', 'Stopped. Nothing was written.'));
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    // A killed process of the same number may have left its draft.
    await rm(directory, { recursive: true, force: true }).catch(cannot);
    await mkdir(directory, { recursive: true }).catch(cannot);
    const files = await run(drafts.write, stopping.signal);
    if (!isWhole(files)) return { files };
    await rename(join(directory, result), out).catch(cannot);
    return { files, made: { files: drafts.folders.size, bytesAfter: drafts.bytes } };
  } finally {
    await rm(directory, { recursive: true, force: true }).catch(() => undefined);
  }
}
