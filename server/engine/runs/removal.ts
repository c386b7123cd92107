/** Takes a load's rows out of the index again, for a replace or an undo. */
import { Problem } from '../../../common/problem';
import { State, type Block } from '../ledger/block';
import type { LoadState } from '../ledger/load_state';
import type { Hit, ProbedIndex } from '../opensearch/index_probe';
import type { Run } from './run';

const BLOCKS_AT_ONCE = 3;

export interface Removal {
  documents: Hit[];
  /** The offsets of rows that no longer count as loaded. */
  forget: number[];
  /** The block was changed in some other way. */
  changed?: boolean;
}

export interface RemovalPlan {
  /** The first row that it may touch. */
  from?: number;
  /** With `countOnly`, nothing will be removed, and `documents` may be left empty. */
  choose(block: Block, options?: { countOnly: boolean }): Promise<Removal>;
  /** Called with the rows that are about to be forgotten. */
  forgetting?(block: Block, offsets: number[]): Promise<void>;
  /** Changes the load's record, once the rows have gone. */
  finish?(): void;
}

function busyProblem({ record }: LoadState): Problem {
  return new Problem('conflict', `Another run is at work on ${record.path}. Try again when it has ended.`);
}

/** Keeps other runs from loading these rows, or counting on them. */
export async function leaseToRemove(load: LoadState, run: Run, index: ProbedIndex): Promise<void> {
  if (await load.isBusy(run.id)) throw busyProblem(load);
  await load.settle(index);
  delete load.record.provenAt;
  if (!(await load.lease(run.id, index.now.seqNos, 0))) throw busyProblem(load);
}

/** Returns how many documents were deleted. Stopped halfway, it can be run again. */
export async function removeRows(
  load: LoadState,
  run: Run,
  index: ProbedIndex,
  plan: RemovalPlan,
): Promise<number> {
  await leaseToRemove(load, run, index);

  let removed = 0;
  const removeFrom = async (block: Block) => {
    const { documents, forget, changed } = await plan.choose(block);
    const deleted = await index.probe.remove(documents);
    removed += deleted;
    await plan.forgetting?.(block, forget);
    for (const offset of forget) block.set(offset, State.absent, 0);
    if (changed || forget.length > 0) await load.save(block);
  };
  let working: Block[] = [];
  for await (const block of load.blocks(undefined, plan.from)) {
    run.stop.signal.throwIfAborted();
    if (working.push(block) < BLOCKS_AT_ONCE) continue;
    await Promise.all(working.map(removeFrom));
    working = [];
  }
  await Promise.all(working.map(removeFrom));
  plan.finish?.();
  await load.release();
  return removed;
}
