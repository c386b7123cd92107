/**
 * Runs one merge. Each step is recorded before the next begins, and can be repeated by an instance that takes over:
 * claim the inputs, record the output names, write the outputs, record the result, release the files.
 */
import type { FlowOutput } from '../../../../common/flows';
import { Problem, type ProblemKind } from '../../../../common/problem';
import { sum } from '../../basics/collections';
import { type MergeRecord, type Deliveries } from '../../ledger/flow_records';
import { LeaseLost, type Versioned } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { Scratch } from '../../stores/local/scratch';
import { groupMergeable } from '../../convert/mergeable';
import { waitAfter, type BatchContext } from '../batch/task';
import { conversionFor, prepare, send, writtenOf, type Prepared, type WriteContext } from '../batch/writing';
import type { FlowState, VersionedFile } from '../flow_state';
import type { Waiting } from './bins';
import { folderName } from '../folders';
import { editWaiting, releaseAll } from './release';
import { unspool } from './spool';

type MergeMember = Waiting & { entry: Entry };
type MergeGroup = { members: MergeMember[]; prepared: Prepared };

/** After one of these errors the store has written nothing. After any other, it may have. */
const REFUSALS: ProblemKind[] = ['conflict', 'forbidden', 'not_found'];

export async function runMerge(merge: Versioned<MergeRecord>, context: BatchContext): Promise<void> {
  const { flowState, activity } = context;
  const { record } = merge;
  const scratch = new Scratch();
  try {
    if (!record.result) {
      const claimed = await claim(merge, context);
      record.result = await write(merge, claimed, { ...context, scratch });
      await flowState.ledger.write(merge);
      for (const output of record.result.outputs) {
        activity.wrote(output, claimed[0].input.destination);
        context.onOutput?.(output);
      }
    }
    await releaseAll(merge, { flowState, inbox: context.tools.inbox, inboxFolder: context.inboxFolder });
  } catch (error) {
    if (error instanceof LeaseLost) return;
    if (!(error instanceof Problem)) throw error;
    Object.assign(record, { holder: undefined, dueAt: Date.now() + waitAfter(record.attempts) });
    record.error = {
      at: record.error?.at ?? new Date().toISOString(),
      message: `A merge waits to be tried again. ${error.message}`,
    };
    await flowState.ledger.tryWrite(merge);
    await explainWait(merge, error.message, flowState);
  } finally {
    await scratch.remove();
  }
}

/** Records on each of the merge's files why it waits, and how to give it up. */
async function explainWait(
  { id, record }: Versioned<MergeRecord>,
  cause: string,
  flowState: FlowState,
): Promise<void> {
  const reason = `Its merge waits to be tried again. ${cause} To give the merge up, discard one of its files.`;
  const explain = (sent: Deliveries, { record: file }: VersionedFile) => {
    const changed =
      file.reason !== reason && sent.resume && sent.mergeInputs.some(({ merge }) => merge === id);
    if (changed) file.reason = reason;
    return Boolean(changed);
  };
  await Promise.all(record.members.map(({ file }) => editWaiting(flowState, file, explain)));
}

/** An input belongs to the first merge that marks it. */
async function claim(
  { id, record }: Versioned<MergeRecord>,
  { flowState }: BatchContext,
): Promise<Waiting[]> {
  const claimOne = async ({ file, key }: MergeRecord['members'][number]) => {
    const find = (sent?: Deliveries) => sent?.mergeInputs.find((input) => input.key === key);
    const stored = await editWaiting(flowState, file, (sent) => {
      const input = find(sent);
      if (!input || input.merge) return false;
      input.merge = id;
      return true;
    });
    const input = find(stored?.record.sent);
    return stored && input?.merge === id ? [{ file, bytes: stored.record.bytes, input }] : [];
  };
  return (await Promise.all(record.members.map(claimOne))).flat();
}

const entriesOf = (members: MergeMember[]) => members.map(({ entry }) => entry);
const prepareAll = async (members: MergeMember[], context: WriteContext): Promise<MergeGroup> => ({
  members,
  prepared: await prepare(entriesOf(members), members[0].input.destination, context),
});

/** Splits the group when values cannot share a column, such as a long integer beside fractions. */
async function prepareOrSplit(members: MergeMember[], context: WriteContext): Promise<MergeGroup[]> {
  try {
    return [await prepareAll(members, context)];
  } catch (error) {
    if (members.length === 1 || !(error instanceof Problem) || error.kind === 'unavailable') throw error;
    const half = Math.ceil(members.length / 2);
    return [
      ...(await prepareOrSplit(members.slice(0, half), context)),
      ...(await prepareOrSplit(members.slice(half), context)),
    ];
  }
}

/** Reuses the groups of an earlier attempt that has begun to write. */
async function prepareGroups(
  { groups }: MergeRecord,
  members: MergeMember[],
  context: WriteContext,
): Promise<MergeGroup[]> {
  const ready: MergeGroup[] = [];
  const byKey = new Map(members.map((member) => [member.input.key, member]));
  const withKeys = (keys: string[]) => keys.flatMap((key) => byKey.get(key) ?? []);
  for (const { keys } of groups ?? []) ready.push(await prepareAll(withKeys(keys), context));
  if (groups) return ready;
  if (members[0].input.destination.merge?.as) return prepareOrSplit(members, context);
  const apart = await context.tools.withThread((thread) =>
    groupMergeable(entriesOf(members), conversionFor(members[0].input.destination, thread, context)),
  );
  for (const some of apart.map((positions) => positions.map((at) => members[at])))
    ready.push(...(await prepareOrSplit(some, context)));
  return ready;
}

/** Returns a failure only if nothing can have been written. Otherwise it throws, and the merge is retried. */
async function write(
  merge: Versioned<MergeRecord>,
  claimed: Waiting[],
  context: BatchContext & WriteContext,
): Promise<MergeRecord['result'] & object> {
  const { record } = merge;
  const outputs: FlowOutput[] = [];
  if (claimed.length === 0) return { outputs };
  let untouched = record.groups === undefined;
  try {
    const folder = await context.scratch.folder();
    const members: MergeMember[] = [];
    for (const one of claimed) members.push({ ...one, entry: await unspool(one.input, folder, context) });
    const ready = await prepareGroups(record, members, context);
    record.members = members.map(({ file, input }) => ({ file, key: input.key }));
    record.groups = ready.map(({ members: some }) => ({
      path: some[0].input.path,
      keys: some.map(({ input }) => input.key),
    }));
    await context.flowState.ledger.write(merge);
    for (const { members: some, prepared } of ready) {
      const { destination, position, path, key } = some[0].input;
      const onFile = () => (untouched = false);
      const { skipped } = await send(prepared, { destination, path, token: key }, context, onFile);
      const bytesBefore = sum(some, ({ bytes }) => bytes);
      const written = { folder: folderName(destination), ...writtenOf(prepared, path, bytesBefore) };
      outputs.push({ destination: position, ...written, merged: some.length, skipped });
    }
    return { outputs };
  } catch (error) {
    if (!untouched || !(error instanceof Problem) || error instanceof LeaseLost) throw error;
    if (record.groups ? !REFUSALS.includes(error.kind) : error.kind === 'unavailable') throw error;
    return { outputs: [], failure: error.message };
  }
}
