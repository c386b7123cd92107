/** Replacing a changed file's rows: the new ones go in first, and only then do the old ones go. */
import { randomUUID } from 'crypto';
import { sum } from '../basics/collections';
import { isIn, State, type Block } from '../ledger/block';
import { LoadState } from '../ledger/load_state';
import { LeaseLost, type Versioned } from '../ledger/ledger';
import type { SourceRecord } from '../ledger/records';
import type { IndexState } from '../opensearch/probe';
import type { LoadContext } from './context';
import type { FileState } from './file_state';
import { overwritten, removeRows } from '../runs/removal';

/** The loads of a file's earlier content, in memory without its claim on them. Another path wants the shared ones. */
async function oldLoads(
  { sourceId, replacing }: FileState,
  { run }: LoadContext,
): Promise<{ own: LoadState[]; shared: LoadState[] }> {
  const loads = [...new Set(replacing.map(({ load }) => load))];
  const books = (await Promise.all(loads.map((id) => LoadState.read(run.ledger, id)))).filter(
    (book) => book !== undefined,
  );
  const mine = new Set(replacing.map(({ source = sourceId }) => source));
  for (const { record } of books) record.sources = record.sources.filter((id) => !mine.has(id));
  const isOwn = (book: LoadState) => book.record.sources.length === 0;
  return { own: books.filter(isOwn), shared: books.filter((book) => !isOwn(book)) };
}

/** With an id column, a row that was found there already is some other file's. */
function ownRows(book: LoadState, block: Block): number[] {
  const derivedIds = book.record.idField === undefined;
  return block.offsets((state) => isIn(state) && (derivedIds || state !== State.existing));
}

/**
 * With an id column, content that comes back may find its rows overwritten by the content that had followed it.
 * The ledger stops vouching for those, so they are sent again.
 */
export async function forgetOverwritten(
  load: string,
  { run, probe }: LoadContext,
  now: IndexState,
): Promise<void> {
  const book = await LoadState.read(run.ledger, load);
  if (!book?.belongsTo(now)) return;
  await removeRows(book, { run, probe, now }, async (block) => {
    const rows = block.offsets(isIn);
    return { remove: [], forget: [...(await overwritten(book, block, rows, { probe, now }, {}))] };
  });
}

/** With an id column, new rows overwrite the old ones of the same id, so those ids have to be known. */
export async function prepareReplace(
  admitted: FileState[],
  context: LoadContext,
  now: IndexState,
): Promise<void> {
  const { idThread, plan, probe } = context;
  const files = admitted.filter((file) => !file.refused && file.replacing.length > 0);
  if (!idThread || files.length === 0) return;
  const contents = files.flatMap((file) => file.contents.map(({ content }) => content));
  if (now.indices.length > 1 || now.indices.some(({ name }) => name.startsWith('.ds-'))) {
    const reason = `Rows with an id column cannot be replaced in ${plan.index}, as it rolls over. Undo the earlier run, then load again.`;
    for (const content of contents) content.problem = reason;
    return;
  }
  const old = await Promise.all(files.map((file) => oldLoads(file, context)));
  const books = old.flatMap(({ own, shared }) => [...own, ...shared]).filter((book) => book.belongsTo(now));
  const set = randomUUID();
  await idThread.call(
    'openIdSet',
    set,
    sum(books, ({ record }) => record.rows),
  );
  for (const book of books) {
    for await (const block of book.blocks()) {
      await book.settleBlock(block, probe, now);
      const offsets = ownRows(book, block);
      await idThread.call('addIds', set, book.idsAt(block, offsets), book.record.identity, offsets);
    }
  }
  for (const content of contents) content.replacesIds = set;
}

/** Call it once all of the file's new rows are proven to be in. */
export async function finishReplace(file: FileState, context: LoadContext, now: IndexState): Promise<void> {
  const { run, probe, idThread, plan } = context;
  const { own, shared } = await oldLoads(file, context);
  let [removed, kept] = [0, 0];
  for (const book of own.filter((candidate) => candidate.belongsTo(now))) {
    removed += await removeRows(book, { run, probe, now }, async (block) => {
      const old = ownRows(book, block);
      const renewed = idThread ? await idThread.call('hasIds', plan.index, book.idsAt(block, old)) : [];
      const left = old.filter((_, n) => !renewed[n]);
      const theirs = await overwritten(book, block, left, { probe, now });
      kept += theirs.size;
      return {
        remove: left.filter((offset) => !theirs.has(offset)),
        forget: block.offsets((state) => state !== State.absent),
      };
    });
  }
  for (const book of shared) {
    if (await book.isBusy(run.id)) throw new LeaseLost();
    await run.ledger.write(book.held);
  }
  await dropVersions(file, context);
  file.replaced(removed, kept);
}

async function dropVersions({ sourceId, replacing }: FileState, { run }: LoadContext): Promise<void> {
  const gone = new Set(replacing.map(({ load }) => load));
  for (let written = false; !written;) {
    const source = (await run.ledger.read(sourceId as string)) as Versioned<SourceRecord>;
    const { record } = source;
    record.versions = record.versions.filter(({ load, role }) => role !== 'replacing' || !gone.has(load));
    written = await run.ledger.tryWrite(source);
  }
}
