/** Ends a merge, or gives up one that cannot finish: its files are queued again or fail. */
import { Problem } from '../../../../common/problem';
import { RELEASED, type MergeRecord, type MergeInput, type Deliveries } from '../../ledger/flow_records';
import type { Versioned } from '../../ledger/ledger';
import type { Inbox } from '../../sources/inbox';
import { publicId, type FlowState, type VersionedFile } from '../flow_state';
import { deleteCopies } from './spool';

export interface ReleaseContext {
  flowState: FlowState;
  inbox: Inbox;
  inboxFolder: string;
}

const GIVEN_UP = 'Its merge was given up.';

const mayBeIn = (path: string) =>
  `Some or all of its rows may be in ${path}, in any partition. ` +
  'Delete what is there under that name, then retry with append. Or discard the file, if all its rows are there.';

/** Edits a merging file, retrying on conflict. `edit` returns false if there is nothing to save. */
export async function editWaiting(
  flowState: FlowState,
  id: string,
  edit: (sent: Deliveries, file: VersionedFile) => boolean,
) {
  for (;;) {
    const file = await flowState.file(id);
    if (file?.record.state !== 'merging' || !file.record.sent) return undefined;
    if (!edit(file.record.sent, file) || (await flowState.save(file, {}))) return file;
  }
}

/**
 * An instance that was thought dead can wake up and claim an input for a merge that has ended meanwhile. That merge
 * never wrote the input, since it releases what it wrote before its record goes. So the claim is withdrawn.
 */
export async function dropStaleClaims(file: VersionedFile, flowState: FlowState): Promise<void> {
  let stale = false;
  for (const input of file.record.sent?.mergeInputs ?? []) {
    if (!input.merge || (await flowState.ledger.read(input.merge))) continue;
    input.merge = undefined;
    stale = true;
  }
  // If the file has changed since it was read, the claim may have been released instead.
  if (stale && !(await flowState.save(file, {}))) Object.assign(file, await flowState.file(publicId(file)));
}

/** For a merge that has its result. */
export async function releaseAll(
  { id, record }: Versioned<MergeRecord>,
  context: ReleaseContext,
): Promise<void> {
  const groupOf = new Map(record.groups?.flatMap(({ keys }, at) => keys.map((key) => [key, at])));
  await Promise.all(
    record.members.map((member) => release(member, { id, record }, groupOf.get(member.key), context)),
  );
  await context.flowState.forget(id);
}

/** Once its last input is merged, a file is queued again to be finalized, or fails. */
async function release(
  { file, key }: MergeRecord['members'][number],
  { id, record: { result, groups = [] } }: Versioned<MergeRecord>,
  group: number | undefined,
  { flowState, inbox, inboxFolder }: ReleaseContext,
): Promise<void> {
  const { outputs = [], failure, unsure } = result ?? {};
  const isOurs = (input: MergeInput) => input.key === key && input.merge === id;
  const copies = (await flowState.file(file))?.record.sent?.mergeInputs.filter(isOurs) ?? [];
  if (copies.length === 0) return;
  await deleteCopies(copies, inbox, inboxFolder);
  await editWaiting(flowState, file, (sent, { record }) => {
    if (!sent.mergeInputs.some(isOurs)) return false;
    sent.mergeInputs = sent.mergeInputs.filter((input) => !isOurs(input));
    if (failure || group === undefined) {
      if (unsure && group !== undefined)
        Object.assign(sent, {
          merged: 'this',
          holdReason: `${sent.holdReason ?? failure} ${mayBeIn(groups[group].path)}`,
        });
      const held = sent.holdReason !== undefined || undefined;
      Object.assign(record, { stage: 'destinations', reason: sent.holdReason ?? failure, held });
      sent.resume = undefined;
    } else {
      sent.keys.push(key);
      sent.merged = 'this';
      record.outputs = [...(record.outputs ?? []), outputs[group]];
    }
    if (sent.mergeInputs.length === 0)
      Object.assign(record, { state: sent.resume ? 'queued' : 'failed', dueAt: RELEASED });
    return true;
  });
}

/** Ends the merges that have claimed these files. Nothing is deleted but the copies: all their files fail. */
export async function giveUpMerges(files: VersionedFile[], context: ReleaseContext): Promise<void> {
  const { flowState } = context;
  await Promise.all(files.map((file) => dropStaleClaims(file, flowState)));
  const mergeInputs = files.flatMap(({ record }) => record.sent?.mergeInputs ?? []);
  for (const id of new Set(mergeInputs.flatMap(({ merge }) => merge ?? []))) {
    const merge = await flowState.ledger.read<MergeRecord>(id);
    if (!merge) continue;
    const { record } = merge;
    const living = await flowState.livingIds();
    record.result ??= { outputs: [], failure: GIVEN_UP, unsure: true };
    if (living.includes(record.holder ?? '') || !(await flowState.ledger.tryWrite(merge)))
      throw new Problem(
        'conflict',
        'A merge is writing these files now. Let it end, or stop the flow first.',
      );
    await releaseAll(merge, context);
  }
}
