/** Takes back exactly the documents that a run created. */
import { Problem } from '../../../common/problem';
import type { RunStatus, UndoReport } from '../../../common/report';
import { slices } from '../basics/batching';
import { groupBy, sum } from '../basics/collections';
import { State, type Block } from '../ledger/block';
import { changeVersions } from '../ledger/file_records';
import type { Ledger } from '../ledger/ledger';
import { LoadState, ROWS_AT_ONCE } from '../ledger/load_state';
import { findRows } from '../ledger/ownership';
import type { FileRecord, FileResult } from '../ledger/records';
import type { Cluster } from '../opensearch/cluster';
import { restoreSettings } from '../opensearch/load_settings';
import { IndexProbe, type ProbedIndex } from '../opensearch/index_probe';
import type { RetryPolicy } from '../opensearch/retry';
import { withEvent } from './history';
import { removeRows, type RemovalPlan } from './removal';
import type { Run } from './run';

interface UndoScope {
  id: string;
  ledger: Ledger;
  cluster: Cluster;
  retries: RetryPolicy;
  results: FileResult[];
}

/** A deletion whose answer was lost has happened if the document has gone. */
async function countDeleted(
  load: LoadState,
  block: Block,
  offsets: number[],
  { probe, now }: ProbedIndex,
): Promise<number> {
  const inState = (state: number) => offsets.filter((offset) => block.states[offset] === state);
  const unanswered = load.idsAt(block, inState(State.deleting));
  return inState(State.deleted).length + unanswered.length - (await probe.present(unanswered, now)).size;
}

/** In a copy of the index, a document with no checksum may be the run's own although it seems `changed`. */
function expectRecognisable(
  load: LoadState,
  block: Block,
  changed: number[],
  { probe, now }: ProbedIndex,
): void {
  const { runs, finished, path } = load.record;
  const isCopied = (offset: number) => {
    const then = finished[runs[block.writers[offset]]];
    return then ? !Object.keys(then).some((shard) => shard in now.seqNos) : !load.belongsTo(now);
  };
  if (!changed.some((offset) => !block.checksums.at(offset) && isCopied(offset))) return;
  throw new Problem('conflict', {
    code: 'undo_refused',
    message: `The documents of ${path} cannot be told from others with their ids: ${probe.index} changed them as they went in, as a pipeline does, and has been copied or made anew since. Delete them by their ids.`,
  });
}

/** What to remove of one load. It adds to `report` as it goes. */
function removalOf(
  load: LoadState,
  run: string,
  index: ProbedIndex,
  report: UndoReport & { shared: number; missing: number },
): RemovalPlan {
  const { record } = load;
  const me = record.runs.indexOf(run);
  // Rows that a copy at another path counts on stay, and become those of the copy's run.
  const heirs = record.sources.filter(({ runs }) => !runs.includes(run));
  // So rows can outlive the path that they were loaded from. They go with the last run that counts on them.
  const counting = new Set(record.sources.flatMap(({ runs }) => runs));
  const isMine = (writer: number) =>
    writer === me || (counting.has(run) && !counting.has(record.runs[writer]));
  const heirAt = (row: number) => heirs.find(({ rows }) => row < rows)?.runs[0];
  const writers = new Map(heirs.map(({ runs: [heir] }) => [heir, load.enrol(heir)]));
  for (const heir of writers.keys()) if (record.finished[run]) record.finished[heir] ??= record.finished[run];

  return {
    async choose(block, options) {
      const forget: number[] = [];
      const mine = block.offsets((state, writer) => state !== State.absent && isMine(writer));
      // The heir may have finished later, and would take an equal row that was written in between for its own.
      const inherited = mine.filter(
        (offset) => block.states[offset] === State.created && heirAt(block.first + offset),
      );
      if (record.idField !== undefined)
        for (const offset of (await findRows(load, block, inherited, index)).changed)
          if (block.checksums.at(offset)) block.states[offset] = State.updated;
      for (const offset of mine) {
        const heir = heirAt(block.first + offset);
        if (heir === undefined) forget.push(offset);
        else block.writers[offset] = writers.get(heir) as number;
        if (heir !== undefined && block.states[offset] === State.created) report.shared++;
      }
      const created = forget.filter((offset) => block.states[offset] === State.created);
      const { own, changed } = await findRows(load, block, created, index, options);
      expectRecognisable(load, block, changed, index);
      report.documents += own.size;
      report.changedSince += changed.length;
      report.missing += created.length - own.size - changed.length;
      report.overwritten += forget.filter((offset) => block.states[offset] === State.updated).length;
      const deleted = await countDeleted(load, block, forget, index);
      if (deleted > 0) report.deleted = (report.deleted ?? 0) + deleted;
      return { documents: [...own.values()].flat(), forget, changed: mine.length > 0 };
    },
    forgetting: (block, offsets) => load.forgetChanges(block, offsets, index),
    finish() {
      for (const source of record.sources) source.runs = source.runs.filter((other) => other !== run);
      record.sources = record.sources.filter(({ runs }) => runs.length > 0);
      record.path = record.sources[0]?.path ?? record.path;
    },
  };
}

type Visit = (load: LoadState, index: ProbedIndex, removal: RemovalPlan) => Promise<unknown>;

/** Goes through the run's loads, and counts what `visit` is told to remove and to leave. */
async function eachLoad(
  scope: UndoScope,
  visit: Visit,
  done?: (probe: IndexProbe) => Promise<void>,
): Promise<UndoReport> {
  const { id, ledger, cluster, retries, results } = scope;
  const replaced = sum(results, ({ report }) => report.removed ?? 0);
  const report = { documents: 0, overwritten: 0, changedSince: 0, replaced, shared: 0, missing: 0 };
  const loads = await LoadState.all(ledger, 'runs', id);
  for (const [name, here] of await groupBy(loads, ({ record }) => record.index)) {
    const probe = new IndexProbe(cluster, name, retries);
    const index = { probe, now: await probe.snapshot() };
    for (const some of slices(here, ROWS_AT_ONCE, ({ record }) => record.rows))
      await Promise.all(some.map((load) => visit(load, index, removalOf(load, id, index, report))));
    await done?.(probe);
  }
  return report;
}

export function previewUndo(scope: UndoScope): Promise<UndoReport> {
  return eachLoad(scope, async (load, index, { choose }) => {
    for await (const block of load.blocks()) {
      await load.settleBlock(block, index);
      await choose(block, { countOnly: true });
    }
  });
}

export async function undo(run: Run): Promise<RunStatus> {
  const { id, ledger, retries, caller } = run;
  const results = run.results();
  const scope = { id, ledger, retries, cluster: caller.cluster, results };
  // The counts are stored first, because an undo that is interrupted cannot count what it has removed.
  if (!run.record.undo) {
    run.record.undo = await previewUndo(scope);
    await run.save();
  }
  await eachLoad(
    scope,
    (load, index, removal) => removeRows(load, run, index, removal),
    async (probe) => {
      await restoreSettings(probe.cluster, probe.index);
      await probe.snapshot();
    },
  );
  const appendedTo = await ledger.all<FileRecord>('file', 'runs', id);
  await Promise.all(
    appendedTo.map((file) =>
      changeVersions(ledger, file.id, (version) => {
        if (version.keptBy === id) delete version.keptBy;
      }),
    ),
  );
  return markUndone(run);
}

export function markUndone(run: Run): RunStatus {
  run.files = run.results().map(({ key, report }) => ({
    key,
    report: {
      ...report,
      status: 'undone',
      reason: undefined,
      diagnostic: undefined,
      events: withEvent(report.events, 'undone'),
    },
    rejects: [],
  }));
  return 'undone';
}
