/** Taking a load's rows out of the index again, for a replace or an undo. */
import { Problem } from '../../../common/problem';
import { State, type Block } from '../ledger/block';
import type { LoadState } from '../ledger/load_state';
import type { IndexState, IndexProbe } from '../opensearch/probe';
import type { Run } from './run';

const BLOCKS_AT_ONCE = 3;

export interface Choice {
  /** Rows whose documents are deleted. */
  remove: number[];
  /** Rows that the ledger stops vouching for. It includes those to remove. */
  forget: number[];
}

/**
 * Which of these rows have been written again since the run that put them in finished with the file. An id from
 * a column may by now stand for somebody else's document. `unfinished` is the moment for a run that never did.
 */
export async function overwritten(
  book: LoadState,
  block: Block,
  offsets: number[],
  { probe, now }: { probe: IndexProbe; now: IndexState },
  unfinished = now.marks,
): Promise<Set<number>> {
  const { idField, runs, finished } = book.record;
  const found = new Set<number>();
  if (idField === undefined) return found;
  for (const writer of new Set(offsets.map((offset) => block.writers[offset]))) {
    const rows = offsets.filter((offset) => block.writers[offset] === writer);
    const ids = await probe.writtenSince(book.idsAt(block, rows), finished[runs[writer]] ?? unfinished, now);
    for (const offset of rows) if (ids.has(book.idAt(block, offset))) found.add(offset);
  }
  return found;
}

/** Before a run takes a file up again, and so moves its finish: what others have overwritten is no longer its own. */
export async function disownOverwritten(
  book: LoadState,
  run: string,
  index: { probe: IndexProbe; now: IndexState },
): Promise<void> {
  const { idField, runs, finished } = book.record;
  if (idField === undefined || !finished[run]) return;
  const me = runs.indexOf(run);
  for await (const block of book.blocks()) {
    const written = block.offsets(
      (state, writer) => writer === me && (state === State.created || state === State.updated),
    );
    const lost = await overwritten(book, block, written, index);
    for (const offset of lost) block.set(offset, State.existing, me);
    if (lost.size > 0) await book.save(block);
  }
}

function busyProblem(book: LoadState): Problem {
  return new Problem(
    'conflict',
    `Another run is at work on ${book.record.path}. Try again when it has ended.`,
  );
}

/** Returns how many documents were deleted. Stopped halfway, it can be run again. */
export async function removeRows(
  book: LoadState,
  { run, probe, now }: { run: Run; probe: IndexProbe; now: IndexState },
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
