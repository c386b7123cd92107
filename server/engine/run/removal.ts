/** Taking a load's rows out of the index again, for a replace or an undo. */
import { Problem } from '../../../common/problem';
import { State, type Block } from '../ledger/block';
import type { Book } from '../ledger/book';
import type { Snapshot, Probe } from '../opensearch/probe';
import type { Run } from './run';

const BLOCKS_AT_ONCE = 3;

export interface Choice {
  /** Rows whose documents are deleted. */
  remove: number[];
  /** Rows that the ledger stops vouching for. It includes those to remove. */
  forget: number[];
}

export function busyProblem(book: Book): Problem {
  return new Problem(
    'conflict',
    `Another run is at work on ${book.record.path}. Try again when it has ended.`,
  );
}

/** Returns how many documents were deleted. Stopped halfway, it can be run again. */
export async function removeRows(
  book: Book,
  { run, probe, now }: { run: Run; probe: Probe; now: Snapshot },
  choose: (block: Block) => Promise<Choice>,
): Promise<number> {
  if (await book.isBusy(run.id)) throw busyProblem(book);
  await book.settle(probe, now);
  delete book.record.provenAt;
  if (!(await book.lease(run.id, now.marks, 0))) throw busyProblem(book);

  let removed = 0;
  const removeFrom = async (block: Block) => {
    const { remove, forget } = await choose(block);
    if (forget.length === 0) return;
    await probe.remove(book.idsAt(block, remove), now);
    for (const offset of forget) block.set(offset, State.absent, 0);
    await book.save(block);
    removed += remove.length;
  };
  let working: Block[] = [];
  for await (const block of book.blocks()) {
    run.stop.signal.throwIfAborted();
    if (working.push(block) < BLOCKS_AT_ONCE) continue;
    await Promise.all(working.map(removeFrom));
    working = [];
  }
  await Promise.all(working.map(removeFrom));
  await book.release();
  return removed;
}
