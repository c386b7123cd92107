/** Which files a flow watches, in a form that another flow or host can test without reaching its folder. */
import { posix } from 'path';
import { defaultFileFilter } from '../../../common/flow_defaults';
import type { Flow } from '../../../common/flows';
import { bytesOf, millisecondsOf } from '../../../common/units';
import type { FlowRecord, WatchedArea } from '../ledger/flow_records';
import { locationOf, separatorOf } from '../stores/address';
import { compileFilter, isHidden, pathWithin } from '../stores/names';
import type { FileFacts, Folder } from '../stores/store';
import { outputsOf } from './folders';
import type { FlowTools } from './tools';

export type Watching = Pick<FlowRecord, 'definition' | 'formerOutputs'>;

/** The folders that the flow writes to or once wrote to. Its poll passes over them. */
export const skippedFolders = (
  { definition, formerOutputs = [] }: Watching,
  { folders }: FlowTools,
): Folder[] =>
  [...outputsOf(definition), ...formerOutputs].flatMap((named) => folders.ifReadable(named) ?? []);

/** Unset for a flow that takes posts, or whose root this host does not have. */
export async function watchedArea(flow: Watching, tools: FlowTools): Promise<WatchedArea | undefined> {
  const { source } = flow.definition;
  const top = source.type === 'folder' && tools.folders.ifReadable(source);
  if (!top) return undefined;
  // Links are resolved only on this machine, so that saving a flow never waits for a server.
  const locate = async (folder: Folder) =>
    (folder.store.kind === 'local' && (await tools.call('locate', folder).catch(() => undefined))) ||
    locationOf(folder.store, folder.path);
  return { folder: await locate(top), skipped: await Promise.all(skippedFolders(flow, tools).map(locate)) };
}

/** Whether the flow's poll finds this file, now or once it is old enough. */
export function watches(
  { source, read }: Flow,
  { folder, skipped }: WatchedArea,
  { location, bytes, modifiedAt }: FileFacts & { location: string },
): boolean {
  const within = (top: string, inner = location) => pathWithin(top, inner, separatorOf(inner));
  const path = within(folder);
  if (source.type !== 'folder' || !path) return false;
  if (skipped.some((output) => within(folder, output) && within(output))) return false;
  const { dir, base } = posix.parse(path);
  const { minSize = '0', maxSize, maxAge } = source;
  return (
    (source.hiddenFiles || !path.split('/').some(isHidden)) &&
    (dir === '' || (source.recursive && compileFilter(source.pathFilter)?.(dir) !== false)) &&
    compileFilter(source.fileFilter ?? defaultFileFilter(read))?.(base) === true &&
    bytes >= bytesOf(minSize) &&
    (maxSize === undefined || bytes <= bytesOf(maxSize)) &&
    (maxAge === undefined || Date.now() - modifiedAt <= millisecondsOf(maxAge))
  );
}
