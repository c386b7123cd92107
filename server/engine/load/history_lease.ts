/** Runs that apply changes to one index take turns, since each decides by what those before it have recorded. */
import { randomUUID } from 'crypto';
import { historyIds, KeyHistory, readHistory, type HistoryRecord } from '../ledger/key_history';
import { livingRun } from '../ledger/liveness';
import type { IndexState } from '../opensearch/index_probe';
import { waitWhile } from '../runs/waiting';
import type { LoadContext } from './context';

export interface HistoryLease {
  history: KeyHistory;
  release(): Promise<unknown>;
}

/** Unset if the index has no history, and this plan starts none. Take it before any file's lease. */
export async function leaseHistory(context: LoadContext, now: IndexState): Promise<HistoryLease | undefined> {
  const { ledger, probe, plan, run } = context;
  const index = { probe, now };
  const { own, names } = historyIds(index);
  const isTaken = async (record?: HistoryRecord) => Boolean(await livingRun(ledger, record?.lease, run.id));
  for (;;) {
    const found = await readHistory(ledger, index);
    if (!found && !plan.changes) return undefined;
    const stored = found ?? {
      id: own,
      record: { kind: 'key_history', history: randomUUID() } as HistoryRecord,
    };
    if (await isTaken(stored.record)) {
      const isBusy = async () => isTaken((await readHistory(ledger, index))?.record);
      await waitWhile(run, `Another run is applying changes to ${plan.index}.`, isBusy);
      continue;
    }
    const record = { ...stored.record, lease: undefined };
    stored.record.lease = run.id;
    if (!(await ledger.tryWrite(stored))) continue;
    await Promise.all(names.map((id) => ledger.put(id, record)));
    return {
      history: new KeyHistory(ledger, record.history),
      release: () => ledger.tryWrite({ ...stored, record }),
    };
  }
}
