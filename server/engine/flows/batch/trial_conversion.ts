/** A file that cannot be converted must fail alone, before it waits for a merge. So each is converted on trial. */
import type { FolderDestination } from '../../../../common/flows';
import { ifProblem } from '../../../../common/problem';
import { groupBy } from '../../basics/collections';
import type { Route } from '../routing';
import type { Entry } from '../../sources/entry';
import { copyOf } from '../../convert/prepare';
import { Inspector } from '../../planner/inspector';
import type { BatchContext, Task } from './task';
import { convertWhole, discardOutput } from './writing';

/** Larger files gain nothing from sharing a trial, and would be converted twice if it failed. */
const SMALL_BYTES = 1024 * 1024;

export const tryConverting = (entries: Entry[], destination: FolderDestination, context: BatchContext) =>
  convertWhole(entries, destination, context, discardOutput);

/** Small files with the same columns share one trial. Returns the routes that passed, and need no trial of their own. */
export async function tryTogether(tasks: Task[], context: BatchContext): Promise<Set<Route>> {
  const passed = new Set<Route>();
  const small = tasks
    .flatMap(({ routed }) => routed?.copies ?? [])
    .filter(({ entry }) => entry.parts[0].bytes <= SMALL_BYTES)
    .flatMap(({ entry, targets }) => targets.map((target) => ({ entry, target })));
  for (const [destination, all] of await groupBy(small, ({ target }) => target.destination)) {
    if (destination.type !== 'folder' || !destination.merge || destination.merge.as || all.length === 1)
      continue;
    const schemas = destination.format === 'original' ? undefined : await schemasOf(all, context);
    for (const alike of (await groupBy(all, ({ entry }) => schemas?.get(entry))).values()) {
      const entries = alike.map(({ entry }) => entry);
      const converted = await tryConverting(entries, destination, context).catch(ifProblem(() => undefined));
      if (converted) for (const { target } of alike) passed.add(target);
    }
  }
  return passed;
}

async function schemasOf(files: Array<{ entry: Entry }>, { tools, signal }: BatchContext) {
  const planned = files.map(({ entry }) => ({ entry: copyOf(entry), partRows: [] }));
  const opened = await tools.withThread((thread) =>
    new Inspector(thread, tools.config.limits, signal).open(planned),
  );
  return new Map(files.map(({ entry }, at) => [entry, opened.get(planned[at])?.[0]?.schema]));
}
