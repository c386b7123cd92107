/** Replacing a changed file's rows: the new ones go in first, and only then do the old ones go. */
import { sum } from '../batching';
import { isIn, State, type Block } from '../ledger/block';
import { Book } from '../ledger/book';
import { TakenOver } from '../ledger/ledger';
import type { Snapshot } from '../opensearch/probe';
import type { LoadContext } from './context';
import type { FileState } from './file_state';
import { removeRows } from './removal';

/** The loads of a file's earlier content, except those whose rows another path wants too. */
async function oldLoads(
  { source }: FileState,
  { run }: LoadContext,
): Promise<{ own: Book[]; shared: Book[] }> {
  const found = await Promise.all(source?.record.replacing.map((id) => Book.read(run.ledger, id)) ?? []);
  const books = found.filter((book) => book !== undefined);
  const isOwn = (book: Book) => book.record.sources.every((id) => id === source?.id);
  return { own: books.filter(isOwn), shared: books.filter((book) => !isOwn(book)) };
}

/** With an id column, a row that was found there already is some other file's. */
function ownRows(book: Book, block: Block): number[] {
  const derivedIds = book.record.idField === undefined;
  return block.offsets((state) => isIn(state) && (derivedIds || state !== State.existing));
}

/** With an id column, new rows overwrite the old ones of the same id, so those ids have to be known. */
export async function prepareReplace(file: FileState, context: LoadContext, now: Snapshot): Promise<void> {
  const { idThread, plan, probe } = context;
  if (!idThread || !file.source?.record.replacing.length) return;
  if (now.indices.length > 1 || now.indices.some(({ name }) => name.startsWith('.ds-'))) {
    const reason = `Rows with an id column cannot be replaced in ${plan.index}, as it rolls over. Undo the earlier run, then load again.`;
    for (const { content } of file.contents) content.problem = reason;
    return;
  }
  const { own, shared } = await oldLoads(file, context);
  const books = [...own, ...shared];
  const set = `${plan.index} ${file.source.id}`;
  await idThread.call(
    'openIdSet',
    set,
    sum(books, ({ record }) => record.rows),
  );
  for (const book of books) {
    for await (const block of book.blocks()) {
      if (book.belongsTo(now)) await book.settleBlock(block, probe, now);
      const offsets = ownRows(book, block);
      await idThread.call('addIds', set, book.idsAt(block, offsets), book.record.identity, offsets);
    }
  }
  for (const { content } of file.contents) content.replacesIds = set;
}

/** Call it once all of the file's new rows are proven to be in. */
export async function finishReplace(file: FileState, context: LoadContext, now: Snapshot): Promise<void> {
  const { run, probe, idThread, plan } = context;
  const { source } = file;
  if (!source?.record.replacing.length) return;
  const { own, shared } = await oldLoads(file, context);
  for (const book of [...own, ...shared])
    book.record.sources = book.record.sources.filter((id) => id !== source.id);

  let removed = 0;
  for (const book of own) {
    removed += await removeRows(book, { run, probe, now }, async (block) => {
      const old = ownRows(book, block);
      const stays = idThread ? await idThread.call('hasIds', plan.index, book.idsAt(block, old)) : [];
      return {
        remove: old.filter((_, n) => !stays[n]),
        forget: block.offsets((state) => state !== State.absent),
      };
    });
  }
  for (const book of shared) {
    if (await book.isBusy(run.id)) throw new TakenOver();
    await run.ledger.write(book.held);
  }
  source.record.replacing = [];
  await run.ledger.tryWrite(source);
  file.replaced(removed);
}
