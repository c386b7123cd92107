/** The command that makes an index equal its files. It returns whether all went well. */
import { parse } from '../../../common/parse';
import { Problem } from '../../../common/problem';
import { syncRequest } from '../../../common/sync';
import { Engine } from '../../engine/engine';
import type { Caller } from '../../engine/runs/context';
import { print } from '../output';
import { requestOf, type RequestOptions } from '../request';
import { withCluster, type CommonOptions } from '../session';
import { differenceLines } from '../sync_output';
import { printRun } from './load';

type SyncOptions = CommonOptions &
  RequestOptions & { swap?: boolean; removeOthers?: boolean; dryRun?: boolean };

export async function sync(paths: string[], options: SyncOptions): Promise<boolean> {
  const { index, swap, removeOthers, dryRun } = options;
  if (index === undefined) throw new Problem('invalid', 'A sync needs --index.');
  const asked = JSON.parse(JSON.stringify(await requestOf(paths, options)));
  const request = parse(syncRequest, { ...asked, swap, removeOthers });
  const start = async (engine: Engine, caller: Caller) => {
    if (!dryRun) return printRun(options, engine, caller, await engine.syncs.startOrResume(caller, request));
    const difference = await engine.syncs.preview(caller, request);
    print(options.json, difference, () => differenceLines(difference));
    return !difference.held && difference.problems.length === 0;
  };
  return withCluster(options, start, 2);
}
