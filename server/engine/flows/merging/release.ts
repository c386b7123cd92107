/** The end of a merge: its files go on, or fail. That is also how an operator gets out of one that cannot finish. */
import { Problem } from '../../../../common/problem';
import { RELEASED, type MergeRecord, type Piece, type Sent } from '../../ledger/flow_records';
import type { Versioned } from '../../ledger/ledger';
import type { Inbox } from '../../sources/inbox';
import { livingInstances, type FlowState, type VersionedFile } from '../flow_state';
import { spoolOf } from '../intake';

interface Keeping {
  book: FlowState;
  inbox: Inbox;
  tray: string;
}

const GIVEN_UP = 'Its merge was given up.';

const mayBeIn = (path: string) =>
  `Some or all of its rows may be in ${path}, in any partition. ` +
  'Delete what is there under that name, then retry with append. Or discard the file, if all its rows are there.';

/** Edits a file that waits, until that is stored. `edit` gives false where there is nothing to store. */
export async function editWaiting(
  book: FlowState,
  id: string,
  edit: (sent: Sent, file: VersionedFile) => boolean,
) {
  for (;;) {
    const file = await book.file(id);
    if (file?.record.state !== 'merging' || !file.record.sent) return undefined;
    if (!edit(file.record.sent, file) || (await book.save(file, {}))) return file;
  }
}

/** For a merge that has its result. */
export async function releaseAll({ id, record }: Versioned<MergeRecord>, keeping: Keeping): Promise<void> {
  const groupOf = new Map(record.groups?.flatMap(({ keys }, at) => keys.map((key) => [key, at])));
  await Promise.all(
    record.members.map((member) => release(member, { id, record }, groupOf.get(member.key), keeping)),
  );
  await keeping.book.forget(id);
}

/** With its last piece gone, a file goes back to the queue to be moved or deleted, or else has failed. */
async function release(
  { file, key }: MergeRecord['members'][number],
  { id, record: { result, groups = [] } }: Versioned<MergeRecord>,
  group: number | undefined,
  { book, inbox, tray }: Keeping,
): Promise<void> {
  const { outputs = [], failure, unsure } = result ?? {};
  const isOurs = (piece: Piece) => piece.key === key && piece.merge === id;
  // The copy goes first, since a file that is released may be set aside again under the same name.
  const name = (await book.file(file))?.record.sent?.pieces.find(isOurs)?.name;
  if (name === undefined) return;
  await inbox.remove(spoolOf(tray), name);
  await editWaiting(book, file, (sent, { record }) => {
    if (!sent.pieces.some(isOurs)) return false;
    sent.pieces = sent.pieces.filter((piece) => !isOurs(piece));
    if (failure || group === undefined) {
      if (unsure && group !== undefined)
        Object.assign(sent, {
          merged: 'this',
          doubt: `${sent.doubt ?? failure} ${mayBeIn(groups[group].path)}`,
        });
      const held = sent.doubt !== undefined || undefined;
      Object.assign(record, { stage: 'destinations', reason: sent.doubt ?? failure, held });
      sent.rest = undefined;
    } else {
      sent.keys.push(key);
      sent.merged = 'this';
      record.outputs = [...(record.outputs ?? []), outputs[group]];
    }
    if (sent.pieces.length === 0)
      Object.assign(record, { state: sent.rest ? 'queued' : 'failed', dueAt: RELEASED });
    return true;
  });
}

/** Ends the merges that have claimed these files. Nothing is deleted but the copies: all their files fail. */
export async function giveUpMerges(files: VersionedFile[], keeping: Keeping): Promise<void> {
  const { book } = keeping;
  const pieces = files.flatMap(({ record }) => record.sent?.pieces ?? []);
  for (const id of new Set(pieces.flatMap(({ merge }) => merge ?? []))) {
    const merge = await book.ledger.read<MergeRecord>(id);
    if (!merge) continue;
    const { record } = merge;
    const living = livingInstances((await book.activity()).record);
    record.result ??= { outputs: [], failure: GIVEN_UP, unsure: true };
    if ((record.holder ?? '') in living || !(await book.ledger.tryWrite(merge)))
      throw new Problem(
        'conflict',
        'A merge is writing these files now. Let it end, or stop the flow first.',
      );
    await releaseAll(merge, keeping);
  }
}
