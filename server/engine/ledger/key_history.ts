/**
 * What change files have done to the ids of one index: each id's latest order, and whether it is deleted. An id has a
 * record of its own, so work and memory follow the size of the changes and not that of the index.
 */
import { randomUUID } from 'crypto';
import { getOrCreate } from '../basics/collections';
import { digest } from '../basics/digest';
import type { IndexState, ProbedIndex } from '../opensearch/index_probe';
import type { Ledger, Versioned } from './ledger';

/** An undo steps back to the change before, so a few are kept. */
const CHANGES_KEPT = 5;

export interface KeyChange {
  /** See `changeBy`. Empty for the document that was there before any change. */
  by: string;
  /** An `orderKey`, and the column and kind that it came from. */
  order?: { key: string; of: string };
  deleted?: true;
}

interface KeyRecord {
  kind: 'key';
  /** Oldest first. */
  changes: KeyChange[];
}

/** Stored under the index's uuid, where it is also the lease, and under each name that was loaded into. */
export interface HistoryRecord {
  kind: 'key_history';
  history: string;
  /** The run that is applying changes. */
  lease?: string;
}

export type Key = Versioned<KeyRecord>;

export const changeBy = (load: string, row: number) => digest(load, row).slice(0, 12);

export const historyIds = ({ probe, now: { indices } }: ProbedIndex) => ({
  own: `key_history:${indices[0]?.uuid}`,
  names: [...new Set([probe.index, indices[0]?.name])].map((name) => `key_history:name:${digest(name)}`),
});

/** A restored or reindexed copy takes over the history of its name. An index that starts empty has none. */
export async function readHistory(
  ledger: Ledger,
  index: ProbedIndex,
): Promise<Versioned<HistoryRecord> | undefined> {
  if (index.now.indices.length === 0) return undefined;
  const { own, names } = historyIds(index);
  const [found, ...named] = await Promise.all([own, ...names].map((id) => ledger.read<HistoryRecord>(id)));
  const history = named.find(Boolean)?.record.history;
  if (found || history === undefined) return found;
  return { id: own, record: { kind: 'key_history', history: index.now.count > 0 ? history : randomUUID() } };
}

const found = new WeakMap<IndexState, Promise<KeyHistory | undefined>>();

export class KeyHistory {
  constructor(
    private readonly ledger: Ledger,
    private readonly id: string,
  ) {}

  /** Unset if no change file has ordered or deleted anything there. */
  static of(ledger: Ledger, index: ProbedIndex): Promise<KeyHistory | undefined> {
    return getOrCreate(found, index.now, async () => {
      const stored = await readHistory(ledger, index);
      return stored && new KeyHistory(ledger, stored.record.history);
    });
  }

  /** An id with no record gets one that has no `version`. */
  read(ids: string[]): Promise<Key[]> {
    return Promise.all(
      ids.map(async (each): Promise<Key> => {
        const id = `key:${digest(this.id, each)}`;
        return (await this.ledger.read<KeyRecord>(id)) ?? { id, record: { kind: 'key', changes: [] } };
      }),
    );
  }

  async add(key: Key, change: KeyChange): Promise<void> {
    const others = key.record.changes.filter(({ by }) => by !== change.by);
    key.record.changes = [...others, change].slice(-CHANGES_KEPT);
    await this.ledger.write(key);
  }

  async forget(id: string, by: string): Promise<void> {
    for (;;) {
      const [key] = await this.read([id]);
      const { changes } = key.record;
      key.record.changes = changes.filter((change) => change.by !== by);
      if (key.record.changes.length === changes.length || (await this.ledger.tryWrite(key))) return;
    }
  }
}
