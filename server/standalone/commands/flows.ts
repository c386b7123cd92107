/** `flows`: the flows of a ledger, and their health. */
import { formatCount } from '../../../common/wording';
import { Flows } from '../../engine/flows/flows';
import { print, table } from '../output';
import { withCluster, type CommonOptions } from '../session';

export function flows(options: CommonOptions & { remove?: string }): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    const all = new Flows(engine);
    if (options.remove !== undefined) await all.remove(caller, options.remove);
    const views = await all.list(caller);
    const rows = views.map(({ flow, status: { state, queue, lastArrivalAt, attention } }) => [
      flow.name,
      state,
      ...[queue.done, queue.queued + queue.working + queue.merging, queue.failed].map(formatCount),
      lastArrivalAt ?? 'never',
      attention.map(({ message }) => message).join(' ') || 'fine',
    ]);
    const heading = ['Flow', 'State', 'Done', 'Waiting', 'Failed', 'Last arrival', 'Health'];
    print(options.json, { flows: views }, () =>
      views.length > 0 ? table([heading, ...rows]) : ['There are no flows.'],
    );
    return options.remove !== undefined || views.every(({ status }) => status.attention.length === 0);
  });
}
