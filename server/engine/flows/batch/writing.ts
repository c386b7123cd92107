/** Prepares a folder destination's output in a scratch folder, and delivers it. */
import { join } from 'path';
import type { FolderDestination } from '../../../../common/flows';
import type { Converted, Written } from '../../../../common/outputs';
import { Problem } from '../../../../common/problem';
import { plural } from '../../../../common/wording';
import { sum } from '../../basics/collections';
import { Drafts, localFile, type DraftFile } from '../../outputs/drafts';
import { NoColumns } from '../../outputs/schema';
import type { Entry } from '../../sources/entry';
import type { Scratch } from '../../stores/local/scratch';
import { convert } from '../../convert/convert';
import type { Conversion } from '../../convert/prepare';
import { publish, type Publication } from '../../convert/publish';
import type { Thread } from '../../worker/pool';
import type { CallStore } from '../../worker/store_calls';
import type { FlowTools } from '../tools';

export interface WriteContext {
  tools: FlowTools;
  scratch: Scratch;
  signal?: AbortSignal;
}

/** One file, or one for each partition, ready to be delivered. */
export interface Prepared extends Pick<Written, 'bytesAfter' | 'rows'> {
  files: DraftFile[];
}

export const discardOutput = async () => undefined;

export const isCopied = ({ format, merge }: FolderDestination) => format === 'original' && !merge;

export function conversionFor(
  destination: FolderDestination,
  thread: Thread,
  { tools, signal }: Omit<WriteContext, 'scratch'>,
): Conversion {
  // One name gives all the files of a merge one plan.
  return { output: destination, options: { index: 'rows' }, thread, limits: tools.config.limits, signal };
}

function failureOf({ reason, rejected, reasons: [commonest] }: Converted): string | undefined {
  if (reason !== undefined || rejected === 0) return reason;
  const where = commonest.lines
    ? ` (${commonest.lines.length === 1 ? 'line' : 'lines'} ${commonest.lines.join(', ')})`
    : '';
  return `${plural(rejected, 'row is', 'rows are')} rejected, so none is written${where}: ${commonest.reason}`;
}

/** Files with neither columns nor rows have nothing to deliver, and are done. */
const convertUnlessEmpty: typeof convert = (entries, conversion, write) =>
  convert(entries, conversion, write).catch(async (error) => {
    if (!(error instanceof NoColumns)) throw error;
    const counted = await convert(entries, { ...conversion, output: { format: 'ndjson' } }, discardOutput);
    if (counted.some(({ written }) => written > 0)) throw error;
    return counted;
  });

/** One rejected row fails it: an incomplete output would take the name that the mended file needs. */
export async function convertWhole(
  entries: Entry[],
  destination: FolderDestination,
  context: Omit<WriteContext, 'scratch'>,
  write: Drafts['write'],
): Promise<Converted[]> {
  const converted = await context.tools.withThread((thread) =>
    convertUnlessEmpty(entries, conversionFor(destination, thread, context), write),
  );
  const [fault] = converted.flatMap((file) => failureOf(file) ?? []);
  if (fault) throw new Problem('bad_source', fault);
  return converted;
}

export async function prepare(
  entries: Entry[],
  destination: FolderDestination,
  context: WriteContext,
): Promise<Prepared> {
  if (isCopied(destination)) {
    const [{ store, parts }] = entries;
    const [{ path, stamp, bytes }] = parts;
    return { files: [{ folder: '', file: { store, path, stamp } }], bytesAfter: bytes };
  }
  if (destination.merge?.as) return bundle(entries, destination.merge.as, context);
  const drafts = new Drafts(await context.scratch.folder(), 'rows');
  const converted = await convertWhole(entries, destination, context, drafts.write);
  const rows = destination.format === 'original' ? undefined : sum(converted, ({ written }) => written);
  return { files: await drafts.files(), bytesAfter: drafts.bytes, rows };
}

async function bundle(
  entries: Entry[],
  as: 'bytes' | 'zip',
  { scratch, tools }: WriteContext,
): Promise<Prepared> {
  const directory = await scratch.folder();
  const files = entries.map(({ store, path: name, parts: [{ path, stamp, bytes }] }) => ({
    store,
    path,
    stamp,
    bytes,
    name,
  }));
  await tools.call('bundle', files, as, join(directory, as));
  const file = await localFile(directory, as);
  return { files: [{ folder: '', file }], bytesAfter: file.bytes };
}

export const writtenOf = (
  { files, bytesAfter, rows }: Prepared,
  path: string,
  bytesBefore: number,
): Written => ({ path, files: files.length, rows, bytesBefore, bytesAfter });

type Address = Pick<Publication, 'path' | 'token' | 'origin' | 'own'> & { destination: FolderDestination };

/** `onFile` is called after each file is delivered or skipped. */
export function send(
  { files }: Prepared,
  { destination, path, token, origin, own }: Address,
  { tools: { folders }, callStore, signal }: WriteContext & { callStore: CallStore },
  onFile?: () => void,
): ReturnType<typeof publish> {
  const [to, { ifTaken }] = [folders.toChange(destination), destination];
  return publish(files, { to, path, token, ifTaken, origin, own, callStore, signal, onFile });
}
