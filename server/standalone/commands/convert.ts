/** `convert`: a file or a data set in another format, with no cluster. */
import { existsSync } from 'fs';
import { basename } from 'path';
import { formatByName, type OutputFormat } from '../../../common/formats';
import { outputFaults, writeOptions, type ConvertReport, type Output } from '../../../common/outputs';
import { parse } from '../../../common/parse';
import { Problem } from '../../../common/problem';
import { flagOf, plural } from '../../../common/wording';
import { sum } from '../../engine/basics/collections';
import { nameAs } from '../../engine/outputs/file_names';
import { sourceAt } from '../../engine/sources/resolver';
import { detailLines, passedOverLines, print, printable, writtenLine } from '../output';
import { requestOf, type RequestOptions } from '../request';
import { withEngine, type CommonOptions } from '../session';
import { expectApart, isWhole, toDisk, toRoot, toStream, type Convert } from './convert_output';

interface Options extends CommonOptions, RequestOptions {
  to: OutputFormat;
  out?: string;
  compression?: string;
  stripeSize?: string;
  partitionBy?: string[];
}

const wrong = (message: string) => new Problem('invalid', message);

function outputOf({ to: format, out, compression, stripeSize, partitionBy, timeZone }: Options): Output {
  if (format === 'ndjson' && out?.endsWith('.gz')) compression ??= 'gzip';
  const output = { format, ...parse(writeOptions, { compression, stripeSize, partitionBy }) };
  for (const [option, fault] of outputFaults(output)) throw wrong(`${flagOf(option)} ${fault}.`);
  if (timeZone && format !== 'ndjson')
    throw wrong('--time-zone is only for ndjson. The other formats keep times as they are.');
  if (partitionBy && !out) throw wrong('--partition-by needs --out, the folder to make.');
  const named = out && (/\.(orc|zip|zst)$/i.exec(out)?.[1].toLowerCase() ?? formatByName(out));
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
  if (out && !options.out && existsSync(out))
    throw wrong(`${out} exists. Name the file to write with --out.`);

  let passedOver: ConvertReport['passedOver'];
  const { files, made } = await withEngine(options, async (engine) => {
    const run: Convert = async (write, signal) => {
      const result = await engine.convert(request, output, write, signal);
      passedOver = result.passedOver;
      return result.files;
    };
    if (out === undefined) return toStream(run, process.stdout);
    await expectApart(engine, request, out);
    const { rootNames } = engine.resolver;
    const partName = output.partitionBy && name;
    const inRoot = rootNames.includes(sourceAt(out, rootNames).root);
    return inRoot ? toRoot(run, engine, out, partName) : toDisk(run, out, partName);
  });

  const sizes = { bytesBefore: sum(files, ({ bytes }) => bytes), rows: sum(files, ({ written }) => written) };
  const report: ConvertReport = {
    files,
    passedOver,
    output: made && out ? { path: out, ...sizes, ...made } : undefined,
  };
  if (options.json) print(true, report, () => []);
  else for (const line of reportLines(report)) console.error(printable(line));
  return isWhole(files) && files.every(({ rejected }) => rejected === 0);
}

function reportLines({ files, passedOver, output }: ConvertReport): string[] {
  const details = files.flatMap((file) =>
    detailLines(file).length > 0 ? [file.path, ...detailLines(file)] : [],
  );
  const rejected = sum(files, (file) => file.rejected);
  const lacking = rejected > 0 ? `. It lacks ${plural(rejected, 'rejected row')}` : '';
  return [...details, ...passedOverLines(passedOver), ...(output ? [writtenLine(output) + lacking] : [])];
}
