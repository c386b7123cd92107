/** What a sync would do. It makes the same comparison, and writes nothing. */
import { membersOf } from '../../../common/json_text';
import type { Difference, DifferenceExamples } from '../../../common/sync';
import { plainId } from '../ledger/sync_block';
import { readSource } from '../opensearch/index_view';
import { describeTarget } from '../opensearch/target';
import { shardsFor } from '../planner/shards';
import { newRun } from '../runs/history';
import { addCounts, noCounts } from '../runs/tally';
import { compare } from './comparison';
import type { SourceScope } from './context';
import { selectedIds } from './inventory';
import { doublingHold, mayDouble, noticesOf, removalOf, rowsAtStake, shrinkHold } from './safety';
import { openSource } from './source';
import { builtName } from './swap';
import { findIndex, type SyncedIndex } from './synced_index';

const REMOVED_EXAMPLES = 5;
const EXAMPLE_CHARACTERS = 256 * 1024;
const MOST_PROBLEMS = 100;

export async function differenceOf(scope: SourceScope): Promise<Difference> {
  const { thread } = scope;
  const { swap } = scope.request;
  // A swap's readers are left with the source's rows alone.
  const request = swap ? { ...scope.request, removeOthers: true } : scope.request;
  const index = await findIndex(scope, request.options.index);
  const source = await openSource(scope, index);
  const examples: DifferenceExamples = { added: [], changed: [], removed: [] };
  let twins = 0;
  for await (const rows of compare(scope, source)) {
    const { path } = rows.part;
    twins += rows.twins;
    for (const { row, id, document } of rows.examples) {
      if (id === undefined) examples.added.push({ path, row: row + 1, document });
      else
        examples.changed.push({
          path,
          row: row + 1,
          id: plainId(id),
          fields: changedFields(await documentAt(index, id), document),
        });
    }
  }

  const held =
    (mayDouble(source, request) ? doublingHold(source, twins) : undefined) ??
    shrinkHold(source, rowsAtStake(source, request), request);
  const removal = removalOf(source, request, false);
  const { removed, kept, others } = await thread.call('countLeftOver', removal);
  for await (const { ids } of selectedIds(scope, removal)) {
    for (const id of ids.slice(0, REMOVED_EXAMPLES)) {
      const document = await documentAt(index, id);
      if (document.length <= EXAMPLE_CHARACTERS) examples.removed.push({ id: plainId(id), document });
    }
    break;
  }
  const reports = source.files.map((file) => file.result(false).report);
  const { created, updated, existing, filtered, rejected } = reports.reduce(addCounts, noCounts());
  const problems = reports.filter((report) => report.status === 'failed' || report.rejected > 0);
  return {
    index: request.options.index,
    ...{ added: created, changed: updated, removed, unchanged: existing, filtered, rejected, kept, others },
    drifted: source.stock.all.missing + source.stock.all.edited,
    unread: source.unread.length,
    examples,
    shards: await shardsOf(scope, index),
    held,
    notices: noticesOf(source, { kept, others }).concat(scope.entries.passedOver ?? []),
    problems: problems
      .slice(0, MOST_PROBLEMS)
      .map(({ path, reason, diagnostic, reasons }) => ({ path, reason, diagnostic, reasons })),
  };
}

/** Of the index that it would create, from all files: a swap reads also those that have not changed. */
async function shardsOf(scope: SourceScope, { target }: SyncedIndex): Promise<Difference['shards']> {
  const { swap, options } = scope.request;
  const cluster = scope.cluster.withRetries(scope.retries);
  const created = swap ? await describeTarget(cluster, builtName(options.index, newRun('').run)) : target;
  return shardsFor([...scope.entries.keys()], created, { options, limits: scope.config.limits, cluster });
}

async function documentAt({ probe, name }: SyncedIndex, id: string): Promise<string> {
  const { _id, routing } = JSON.parse(`{"_id":"${id}"}`);
  return (await readSource(probe.cluster, { _index: name, _id, _routing: routing })) ?? '{}';
}

function changedFields(old: string, document: string): DifferenceExamples['changed'][number]['fields'] {
  const [before, after] = [old.length <= EXAMPLE_CHARACTERS ? old : '{}', document].map(membersOf);
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((name) => ({ name, before: before.get(name), after: after.get(name) }))
    .filter((field) => field.before !== field.after);
}
