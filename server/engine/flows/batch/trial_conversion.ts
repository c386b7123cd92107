/** A file that cannot be converted must fail alone, before it waits for a merge. So each is converted on trial. */
import type { FolderDestination } from '../../../../common/flows';
import { Problem } from '../../../../common/problem';
import { groupBy } from '../../basics/collections';
import type { Route } from '../routing';
import type { Entry } from '../../sources/entry';
import { copyOf } from '../../convert/convert';
import { Inspector } from '../../planner/inspector';
import type { BatchContext, Task } from './task';
import { convertWhole, nowhere } from './writing';

/** Larger files gain nothing from sharing a trial, and would be converted twice if it failed. */
const SMALL_BYTES = 1024 * 1024;

export const rehearse = (entries: Entry[], destination: FolderDestination, shift: BatchContext) =>
  convertWhole(entries, destination, shift, nowhere);

/** Small files with the same columns share one trial. Gives the targets of those that need none of their own. */
export async function rehearseTogether(tasks: Task[], shift: BatchContext): Promise<Set<Route>> {
  const passed = new Set<Route>();
  const small = tasks
    .flatMap(({ passage }) => passage?.copies ?? [])
    .filter(({ entry }) => entry.parts[0].bytes <= SMALL_BYTES)
    .flatMap(({ entry, targets }) => targets.map((target) => ({ entry, target })));
  for (const [destination, all] of await groupBy(small, ({ target }) => target.destination)) {
    if (destination.type !== 'folder' || !destination.merge || all.length === 1) continue;
    const schemas = destination.format === 'original' ? undefined : await schemasOf(all, shift);
    for (const alike of (await groupBy(all, ({ entry }) => schemas?.get(entry))).values()) {
      try {
        await rehearse(
          alike.map(({ entry }) => entry),
          destination,
          shift,
        );
        for (const { target } of alike) passed.add(target);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
      }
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
