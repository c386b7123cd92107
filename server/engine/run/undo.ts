/** Takes back exactly the documents that a run created. */
import type { RunStatus, UndoReport } from '../../../common/report';
import { slices, sum } from '../batching';
import { State, type Block } from '../ledger/block';
import { Book } from '../ledger/book';
import type { Ledger } from '../ledger/ledger';
import type { FileLine, LoadRecord } from '../ledger/records';
import type { Cluster } from '../opensearch/cluster';
import { restoreSettings } from '../opensearch/load_settings';
import type { Patience } from '../opensearch/patience';
import { Probe, type Presence, type Snapshot } from '../opensearch/probe';
import { withEvent } from './file_state';
import { removeRows, type Choice } from './removal';
import { ROWS_AT_ONCE } from './round';
import type { Run } from './run';

interface Scope {
  id: string;
  ledger: Ledger;
  cluster: Cluster;
  patience: Patience;
  lines: FileLine[];
}

interface Index {
  probe: Probe;
  now: Snapshot;
  presence: Presence;
}

type Visit = (book: Book, index: Index, choose: (block: Block) => Promise<Choice>) => Promise<unknown>;

/** Goes through the run's loads, and counts what `visit` is told to remove and to leave. */
async function survey(
  scope: Scope,
  visit: Visit,
  done?: (probe: Probe) => Promise<void>,
): Promise<UndoReport> {
  const { id, ledger, cluster, patience, lines } = scope;
  const replaced = sum(lines, ({ report }) => report.removed ?? 0);
  const report = { documents: 0, overwritten: 0, changedSince: 0, replaced };

  const choose = async (book: Book, { probe, now, presence }: Index, block: Block): Promise<Choice> => {
    const { runs, idField, finished } = book.record;
    const me = runs.indexOf(id);
    const mine = (test: (state: number) => boolean) =>
      block.offsets((state, writer) => writer === me && test(state));
    const created = mine((state) => state === State.created);
    const ids = book.idsAt(block, created);
    // An id from a column may by now stand for somebody else's document.
    const changed =
      idField !== undefined && finished[id] && (await probe.writtenSince(ids, finished[id], now));
    const present = await presence(ids);
    const remove = created.filter((_, n) => present.has(ids[n]) && !(changed && changed.has(ids[n])));
    report.documents += remove.length;
    report.changedSince += changed ? changed.size : 0;
    report.overwritten += mine((state) => state === State.updated).length;
    return { remove, forget: mine((state) => state !== State.absent) };
  };

  const books = (await ledger.all<LoadRecord>('load', 'runs', id)).map((held) => new Book(ledger, held));
  for (const name of new Set(books.map(({ record }) => record.index))) {
    const probe = new Probe(cluster, name, patience);
    const now = await probe.snapshot();
    const index = { probe, now, presence: probe.presence(now) };
    const here = books.filter((book) => book.record.index === name && book.belongsTo(now));
    for (const some of slices(here, ROWS_AT_ONCE, ({ record }) => record.rows)) {
      await Promise.all(some.map((book) => visit(book, index, (block) => choose(book, index, block))));
    }
    await done?.(probe);
  }
  return report;
}

export function previewUndo(scope: Scope): Promise<UndoReport> {
  return survey(scope, async (book, { probe, now }, choose) => {
    for await (const block of book.blocks()) {
      await book.settleBlock(block, probe, now);
      await choose(block);
    }
  });
}

export async function undo(run: Run): Promise<RunStatus> {
  const { id, ledger, patience, caller } = run;
  const lines = run.lines();
  run.record.undo = await survey(
    { id, ledger, patience, cluster: caller.cluster, lines },
    (book, index, choose) => removeRows(book, { run, ...index }, choose),
    async (probe) => {
      await restoreSettings(probe.cluster, probe.index);
      await probe.snapshot();
    },
  );
  run.files = lines.map(({ key, report }) => ({
    key,
    report: { ...report, status: 'undone', reason: undefined, events: withEvent(report.events, 'undone') },
    rejects: [],
  }));
  return 'undone';
}
