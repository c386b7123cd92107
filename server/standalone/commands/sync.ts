/** The command that makes an index equal its files. It returns whether all went well. */
import { parse } from '../../../common/parse';
import { Problem } from '../../../common/problem';
import { syncRequest } from '../../../common/sync';
import { print } from '../output';
import { requestOf, type RequestOptions } from '../request';
import { connect, withEngine, type CommonOptions } from '../session';
import { differenceLines } from '../sync_output';
import { runToEnd } from './load';

type Options = CommonOptions & RequestOptions & { swap?: boolean; removeOthers?: boolean; dryRun?: boolean };

export async function sync(paths: string[], options: Options): Promise<boolean> {
  const { index, swap, removeOthers, dryRun } = options;
  if (index === undefined) throw new Problem('invalid', 'A sync needs --index.');
  const asked = JSON.parse(JSON.stringify(await requestOf(paths, options)));
  const request = parse(syncRequest, { ...asked, swap, removeOthers });
  if (!dryRun) return runToEnd(options, (engine, caller) => engine.syncs.startOrResume(caller, request), 2);
  return withEngine(options, async (engine) => {
    engine.warmUp(2);
    const difference = await engine.syncs.preview(await connect(options), request);
    print(options.json, difference, () => differenceLines(difference));
    return !difference.held && difference.problems.length === 0;
  });
}
