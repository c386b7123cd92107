/** The processors and services that read, convert and merge records, as a flow's `read` and a destination's format. */
import type { FlowInput } from '../../../../common/flows';
import {
  COMPRESSIONS,
  type Compression,
  type OutputFormat,
  type ReadOptions,
} from '../../../../common/formats';
import { amountsOf, countOf } from './amounts';
import type { Component } from './component';
import type { Path } from './paths';

type NifiFolder = Extract<FlowInput['destinations'][number], { type: 'folder' }>;
type Writing = Pick<NifiFolder, 'format' | 'compression' | 'stripeSize'>;

const SCRIPTED = /^(Execute(Groovy)?Script|InvokeScriptedProcessor|ExecuteStreamCommand)$/;
const CONVERTER = /^(ConvertRecord|ConvertAvroTo(ORC|Parquet)|Merge(Content|Record))$/;
const SELF_DESCRIBED = /^(Parquet|Avro|JsonTree)Reader$/;
const OWN_SCHEMA = /^(schema-name|schema-text-property|schema-reference-reader)$/;
const CONCATENATION = 'Binary Concatenation';
const MOST_MERGED_FILES = 10_000;

/** By the type of a writer or converter: its format, and the property that holds its codec. */
const WRITERS = new Map<string, [OutputFormat, codec: string]>([
  ['ParquetRecordSetWriter', ['parquet', 'Compression Type']],
  ['ConvertAvroToParquet', ['parquet', 'Compression Type']],
  ['ConvertAvroToORC', ['orc', 'Compression Type']],
  ['AvroRecordSetWriter', ['avro', 'Compression Format']],
  ['JsonRecordSetWriter', ['ndjson', 'Compression Format']],
]);

/** Code cannot be judged, so a script or a custom processor is known by what it is called. */
export function isParquetScript({ type, name, json: { properties } }: Component): boolean {
  const names = SCRIPTED.test(type)
    ? [name, properties?.['Script File'], properties?.['Command Arguments']]
    : [type];
  return names.some((it) => /parquet.{0,12}json/i.test(it ?? ''));
}

export const isConverter = ({ type }: Component) => CONVERTER.test(type);

/** The options of the first reader that files meet. Later ones read what an earlier step wrote. */
export function readingOf({ steps, put }: Path): ReadOptions | undefined {
  let read: ReadOptions | undefined;
  let first = true;
  for (const step of [...steps, put]) {
    if (isParquetScript(step)) first = false;
    if (step !== put && !isConverter(step)) continue;
    const [reader, writer] = [step.service('Record Reader'), step.service('Record Writer')];
    if (reader?.type === 'CSVReader' && first) read = delimitedOf(reader);
    else if (reader && first && !SELF_DESCRIBED.test(reader.type))
      reader.leaveOut(
        'missing',
        `${reader.type} has no counterpart. Parquet, Avro, delimited text and JSON are read.`,
      );
    else if (reader && !first && !SELF_DESCRIBED.test(reader.type))
      reader.leaveOut('changed', 'It reads what an earlier step wrote, and is not needed.');
    for (const service of [reader, writer]) if (service) listRecordChanges(service, first && read?.schema);
    first &&= !reader;
  }
  return read;
}

function listRecordChanges(service: Component, schemaTaken: unknown): void {
  if (
    OWN_SCHEMA.test(service.peek('Schema Access Strategy') ?? '') &&
    !(schemaTaken && service.type === 'CSVReader')
  )
    service.undecided('Its schema was left out, so all columns would load. See select_columns and "fields".');
  for (const name of ['Date Format', 'Time Format', 'Timestamp Format'])
    if (service.take(name))
      service.note(
        'missing',
        service.type.endsWith('Reader')
          ? `"${name}" was left out. See "read.dateOrder" and "read.dateFormat".`
          : `"${name}" was left out. Dates and times keep their types, and as text are ISO 8601.`,
      );
}

function delimitedOf(reader: Component): ReadOptions {
  const strategy = reader.take('Schema Access Strategy') ?? 'infer-schema';
  const text = strategy === 'schema-text-property' ? reader.peek('Schema Text') : undefined;
  const dialect = reader.take('CSV Format') ?? 'custom';
  const separator = dialect === 'custom' ? (reader.takeConstant('Value Separator') ?? ',') : ',';
  const delimiter = /^(tdf|mysql)$/.test(dialect)
    ? '\t'
    : dialect === 'informix-unload'
      ? '|'
      : unescaped(separator);
  const encoding = reader.take('Character Set');
  const nothing = dialect === 'mysql' ? '\\N' : reader.take('Null String');
  const [, order] =
    /^(d|M)+\W/.exec(reader.take('Date Format') ?? reader.take('Timestamp Format') ?? '') ?? [];
  if (delimiter.length !== 1)
    reader.note('missing', '"Value Separator" is not one character, and was left out.');
  const quote = dialect === 'custom' ? reader.takeConstant('Quote Character') : undefined;
  if (quote && quote.length !== 1)
    reader.note('missing', '"Quote Character" is not one character, and was left out.');
  reader.take('Escape Character');
  reader.note('changed', 'There is no "Escape Character": inside quotes, a quote is written twice.');
  return {
    format: 'csv',
    delimiter: delimiter.length === 1 ? delimiter : undefined,
    quoteChar: quote?.length === 1 && quote !== '"' ? quote : undefined,
    header: !OWN_SCHEMA.test(strategy) || reader.take('Treat First Line as Header') === 'true',
    encoding: encoding && !/^utf-?8$/i.test(encoding) ? encoding : undefined,
    nulls: nothing ? [nothing] : undefined,
    dateOrder: order === undefined ? undefined : order === 'd' ? 'dmy' : 'mdy',
    schema: text?.trimStart().startsWith('{') ? reader.take('Schema Text') : undefined,
  };
}

const unescaped = (text: string) =>
  text.replace(/^\\(?:t|u([\da-f]{4}))$/i, (_, code = '9') => String.fromCharCode(parseInt(code, 16)));

/** What reaches a folder by this path: the last converter's format, and the last merge. */
export function outputOf({ steps, connections }: Path): Writing & Pick<NifiFolder, 'merge'> {
  let writing: Writing = {};
  let merge: NifiFolder['merge'];
  let merger: Component | undefined;
  for (const step of steps) {
    const leaving = connections.find(({ source }) => source.id === step.json.identifier);
    const merges = step.type.startsWith('Merge');
    if (merges && !leaving?.selectedRelationships.includes('merged')) continue;
    if (isParquetScript(step)) writing = { format: 'ndjson' };
    if (!isConverter(step)) continue;
    if (step.type !== 'MergeContent') writing = writingOf(step.service('Record Writer') ?? step) ?? writing;
    if (!merges) continue;
    merger?.note('missing', 'Files are merged only once, as the last step that merges says.');
    [merger, merge] = [step, mergeOf(step)];
    if (merge && step.take('Merge Format') === 'Avro') writing.format ??= 'avro';
  }
  if (merge?.as && writing.format) {
    if (merge.as === 'zip')
      merger?.note(
        'missing',
        '"Merge Format" was left out: converted files become one file, not an archive.',
      );
    merge.as = undefined;
  }
  return { ...writing, merge };
}

function writingOf(writer: Component): Writing | undefined {
  const [format, property] = WRITERS.get(writer.type) ?? [];
  if (!format || !property)
    return writer.leaveOut(
      'missing',
      `${writer.type} has no counterpart. Choose parquet, orc, avro or ndjson.`,
    );
  const codec = (writer.take(property) ?? 'none').toLowerCase().replace('uncompressed', 'none');
  const known: readonly Compression[] = COMPRESSIONS[format];
  const compression = known.find((it) => it === codec);
  if (!compression) writer.note('changed', `"${property}" is ${known[0]}, not ${codec}.`);
  if (format === 'ndjson' && writer.take('Output Grouping') !== 'output-oneline')
    writer.note(
      'missing',
      '"Output Grouping" was left out. Each object is written on a line of its own, not in an array.',
    );
  writer.note('changed', "A converted file's name gets the ending of its format.");
  return {
    format,
    compression,
    stripeSize: format === 'orc' ? amountsOf(writer).size('Stripe Size') : undefined,
  };
}

function mergeOf(merger: Component): NifiFolder['merge'] {
  const packing = merger.type === 'MergeContent' ? (merger.take('Merge Format') ?? CONCATENATION) : 'Records';
  if (merger.peek('Merge Strategy') === 'Defragment' || packing.startsWith('FlowFile'))
    return merger.leaveOut(
      'missing',
      'Files are never defragmented or packed as FlowFiles. Each goes on alone.',
    );
  if (packing === 'TAR') merger.note('missing', '"Merge Format" cannot be TAR. The archive is a zip file.');
  const byLines =
    packing === CONCATENATION &&
    merger.peek('Delimiter Strategy') === 'Text' &&
    /^\r?\n$/.test(merger.peek('Demarcator') ?? '') &&
    merger.take('Demarcator');
  if (byLines)
    merger.note(
      'changed',
      'The "Demarcator" is added only where a file lacks its last line break. CSV keeps one header.',
    );
  merger.note(
    'changed',
    'Files wait until the first of "files", "size" and "age" is reached. There is no minimum.',
  );
  const { amount, size, age } = amountsOf(merger);
  const files = amount('Maximum Number of Entries', countOf);
  if (files && files > MOST_MERGED_FILES)
    merger.note('changed', `"Maximum Number of Entries" is at most ${MOST_MERGED_FILES}.`);
  return {
    files: files && Math.min(files, MOST_MERGED_FILES),
    size: size('Maximum Group Size') ?? size('Maximum Bin Size'),
    age: age('Max Bin Age'),
    as: /^(ZIP|TAR)$/.test(packing) ? 'zip' : packing === CONCATENATION && !byLines ? 'bytes' : undefined,
  };
}
