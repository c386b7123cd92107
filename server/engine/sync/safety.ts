/** When a sync is held, and what it may remove. The preview asks the same functions. */
import type { Diagnostic, Remedy } from '../../../common/problem';
import type { SyncRequest } from '../../../common/sync';
import { formatCount, plural } from '../../../common/wording';
import { sum } from '../basics/collections';
import type { SyncRemoval } from '../worker/thread/sync';
import { partsOf, type SyncSource } from './source';

const REMOVE_OTHERS: Remedy = { label: 'Remove the other documents', option: 'removeOthers', value: true };

/** How many rows the index has to lose. What an unfinished pass has added is not yet among them. */
export function rowsAtStake({ stock }: SyncSource, { removeOthers }: SyncRequest): number {
  return stock.all.own - stock.all.claimedNew + (removeOthers ? stock.all.others : 0);
}

/** Ask it before the rows are read, and again afterwards, when it is known how many were filtered out. */
export function shrinkHold(
  source: SyncSource,
  before: number,
  { allowShrink }: SyncRequest,
): Diagnostic | undefined {
  const after = sum(partsOf(source), ({ tally: { counts } }) => counts.rows - counts.filtered);
  if (allowShrink || after * 2 >= before || source.files.some(({ failed }) => failed)) return undefined;
  return {
    code: 'shrinks',
    message: `The sync would leave ${formatCount(after)} of the index's ${plural(before, 'row')}, which is under half.`,
    remedies: [{ label: 'Sync anyway', option: 'allowShrink', value: true }],
  };
}

/** All documents of the index are others', and may be these same rows under other ids. */
export function mayDouble({ stock: { all } }: SyncSource, { removeOthers }: SyncRequest): boolean {
  return all.others > 0 && all.own === all.claimedNew && !removeOthers;
}

/** `twins` counts the new rows that equal such a document. Behind a pipeline, none can be recognised. */
export function doublingHold({ stock, key, transforms }: SyncSource, twins: number): Diagnostic | undefined {
  const blind = transforms && key.length === 0;
  if (twins === 0 && !blind) return undefined;
  const message = blind
    ? `The index has ${plural(stock.all.others, 'document')} that no sync wrote. It changes what it is sent, so with no key they cannot be matched with rows, which might go in twice.`
    : `The index has ${plural(twins, 'row')} of the source under other ids, which would go in twice.`;
  return { code: 'would_double', message, remedies: [REMOVE_OTHERS] };
}

/** Why a document that no row stands for may belong to a row all the same. Ask it once all rows are answered. */
function doubtOf(source: SyncSource): string | undefined {
  if (source.files.some(({ failed }) => failed)) return 'a part of the source could not be read';
  const isUnclear = source.toRead.some(
    ({ unidentified, rejects }) => unidentified || (source.key.length === 0 && rejects.size > 0),
  );
  return isUnclear ? 'a rejected row does not show which document is its own' : undefined;
}

export function removalOf(source: SyncSource, request: SyncRequest, held: boolean): SyncRemoval {
  const own = !held && doubtOf(source) === undefined;
  return { own, others: own && request.removeOthers === true };
}

export function noticesOf(
  source: SyncSource,
  { kept, others }: { kept: number; others: number },
): Diagnostic[] {
  const cause =
    doubtOf(source) ?? (source.files.some(({ held }) => held) ? 'the sync is held' : 'of rejected rows');
  const notices: Diagnostic[] = [];
  if (kept > 0)
    notices.push({
      code: 'kept',
      message: `${plural(kept, 'old document stays', 'old documents stay')}, because ${cause}.`,
    });
  if (others === 0) return notices;
  const message = `${plural(others, 'document that no sync wrote stays', 'documents that no sync wrote stay')} in the index.`;
  return [...notices, { code: 'others', message, remedies: [REMOVE_OTHERS] }];
}
