/** Takes back exactly the documents that a run created. */
import type { RunStatus, UndoReport } from '../../../common/report';
import { slices } from '../basics/batching';
import { sum } from '../basics/collections';
import { isIn, State, type Block } from '../ledger/block';
import { LoadState, ROWS_AT_ONCE } from '../ledger/load_state';
import type { Ledger } from '../ledger/ledger';
import type { FileResult, LoadRecord } from '../ledger/records';
import type { Cluster } from '../opensearch/cluster';
import { restoreSettings } from '../opensearch/load_settings';
import type { RetryPolicy } from '../opensearch/retry';
import { IndexProbe, type IdLookup, type IndexState } from '../opensearch/probe';
import { withEvent } from './history';
import { overwritten, removeRows, type Choice } from './removal';
import type { Run } from './run';

interface Scope {
  id: string;
  ledger: Ledger;
  cluster: Cluster;
  retries: RetryPolicy;
  lines: FileResult[];
}

interface Index {
  probe: IndexProbe;
  now: IndexState;
  presence: IdLookup;
}

type Visit = (book: LoadState, index: Index, choose: (block: Block) => Promise<Choice>) => Promise<unknown>;

/** Goes through the run's loads, and counts what `visit` is told to remove and to leave. */
async function survey(
  scope: Scope,
  visit: Visit,
  done?: (probe: IndexProbe) => Promise<void>,
): Promise<UndoReport> {
  const { id, ledger, cluster, retries, lines } = scope;
  const replaced = sum(lines, ({ report }) => report.removed ?? 0);
  const report = { documents: 0, overwritten: 0, changedSince: 0, replaced };

  const choose = async (book: LoadState, { probe, now, presence }: Index, block: Block): Promise<Choice> => {
    const me = book.record.runs.indexOf(id);
    const mine = (test: (state: number) => boolean) =>
      block.offsets((state, writer) => writer === me && test(state));
    const created = mine((state) => state === State.created);
    const ids = book.idsAt(block, created);
    const changed = await overwritten(book, block, created, { probe, now });
    const present = await presence(ids);
    const remove = created.filter((offset, n) => present.has(ids[n]) && !changed.has(offset));
    report.documents += remove.length;
    report.changedSince += changed.size;
    report.overwritten += mine((state) => state === State.updated).length;
    return { remove, forget: mine((state) => state !== State.absent) };
  };

  const books = (await ledger.all<LoadRecord>('load', 'runs', id)).map((held) => new LoadState(ledger, held));
  for (const name of new Set(books.map(({ record }) => record.index))) {
    const probe = new IndexProbe(cluster, name, retries);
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
  const { id, ledger, retries, caller } = run;
  const lines = run.lines();
  run.record.undo = await survey(
    { id, ledger, retries, cluster: caller.cluster, lines },
    async (book, index, choose) => {
      const me = book.record.runs.indexOf(id);
      let othersRows = 0;
      await removeRows(book, { run, ...index }, (block) => {
        othersRows += block.offsets((state, writer) => isIn(state) && writer !== me).length;
        return choose(block);
      });
      if (othersRows > 0) return;
      // No path has these rows any more, so none may keep them from being replaced when a copy brings them back.
      book.record.sources = [];
      await ledger.tryWrite(book.held);
    },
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
