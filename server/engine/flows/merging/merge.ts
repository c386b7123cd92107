/**
 * Carries out one merge. Each step is in the ledger before the next begins, and can be done again by whoever takes
 * the merge over: claim the pieces, record which go under which name, write them, record that, release their files.
 */
import type { FlowOutput } from '../../../../common/flows';
import { Problem, type ProblemKind } from '../../../../common/problem';
import { sum } from '../../basics/collections';
import { type MergeRecord, type Sent } from '../../ledger/flow_records';
import { LeaseLost, type Versioned } from '../../ledger/ledger';
import type { Entry } from '../../sources/entry';
import { Scratch } from '../../stores/local/scratch';
import { sortApart } from '../../convert/mergeable';
import { waitAfter, type BatchContext } from '../batch/task';
import { conversionFor, pack, send, writtenOf, type Parcel, type WriteContext } from '../batch/writing';
import type { FlowState, VersionedFile } from '../flow_state';
import { spoolOf } from '../intake';
import type { Waiting } from './bins';
import { editWaiting, releaseAll } from './release';

type Member = Waiting & { entry: Entry };
type Packed = { members: Member[]; parcel: Parcel };

/** A store that gives one of these has written nothing. After any other failure, it may have. */
const REFUSALS: ProblemKind[] = ['conflict', 'forbidden', 'not_found'];

export async function carryOut(merge: Versioned<MergeRecord>, shift: BatchContext): Promise<void> {
  const { book, presence } = shift;
  const { record } = merge;
  const scratch = new Scratch();
  try {
    if (!record.result) {
      record.result = await write(merge, await claim(merge, shift), { ...shift, scratch });
      await book.ledger.write(merge);
      for (const output of record.result.outputs) {
        presence.wrote(output);
        shift.onOutput?.(output);
      }
    }
    await releaseAll(merge, { book, inbox: shift.tools.inbox, tray: shift.tray });
    if (record.result.failure) presence.failed(`A merge failed. ${record.result.failure}`);
  } catch (error) {
    if (error instanceof LeaseLost) return;
    if (!(error instanceof Problem)) throw error;
    Object.assign(record, { holder: undefined, dueAt: Date.now() + waitAfter(record.attempts) });
    await book.ledger.tryWrite(merge);
    presence.failed(`A merge waits to be tried again. ${error.message}`);
    await explainWait(merge, error.message, book);
  } finally {
    await scratch.remove();
  }
}

/** Its files show why they wait, and the way out. */
async function explainWait(
  { id, record }: Versioned<MergeRecord>,
  cause: string,
  book: FlowState,
): Promise<void> {
  const reason = `Its merge waits to be tried again. ${cause} To give the merge up, discard one of its files.`;
  const explain = (sent: Sent, { record: file }: VersionedFile) => {
    const isNews = file.reason !== reason && sent.rest && sent.pieces.some(({ merge }) => merge === id);
    if (isNews) file.reason = reason;
    return Boolean(isNews);
  };
  await Promise.all(record.members.map(({ file }) => editWaiting(book, file, explain)));
}

/** A piece belongs to the first merge that marks it. */
async function claim({ id, record }: Versioned<MergeRecord>, { book }: BatchContext): Promise<Waiting[]> {
  const claimOne = async ({ file, key }: MergeRecord['members'][number]) => {
    const find = (sent?: Sent) => sent?.pieces.find((piece) => piece.key === key);
    const held = await editWaiting(book, file, (sent) => {
      const piece = find(sent);
      if (!piece || piece.merge) return false;
      piece.merge = id;
      return true;
    });
    const piece = find(held?.record.sent);
    return held && piece?.merge === id ? [{ file, bytes: held.record.bytes, piece }] : [];
  };
  return (await Promise.all(record.members.map(claimOne))).flat();
}

async function memberOf(waiting: Waiting, { tools: { inbox }, tray }: BatchContext): Promise<Member> {
  const { name, part, path } = waiting.piece;
  const spooled = await inbox.part(spoolOf(tray), name);
  if (!spooled) throw new Problem('bad_source', 'A copy that waited for it is no longer in flows.directory.');
  return {
    ...waiting,
    entry: { store: inbox.store, path, name: path, dataSet: false, parts: [{ ...spooled, ...part }] },
  };
}

const entriesOf = (members: Member[]) => members.map(({ entry }) => entry);
const packAll = async (members: Member[], workshop: WriteContext): Promise<Packed> => ({
  members,
  parcel: await pack(entriesOf(members), members[0].piece.destination, workshop),
});

/** Only their values show that some files do not go together, such as a long number beside fractions. */
async function packOrHalve(members: Member[], workshop: WriteContext): Promise<Packed[]> {
  try {
    return [await packAll(members, workshop)];
  } catch (error) {
    if (members.length === 1 || !(error instanceof Problem) || error.kind === 'unavailable') throw error;
    const half = Math.ceil(members.length / 2);
    return [
      ...(await packOrHalve(members.slice(0, half), workshop)),
      ...(await packOrHalve(members.slice(half), workshop)),
    ];
  }
}

/** In the groups of an earlier attempt, where one has begun to write. */
async function packGroups(
  { groups }: MergeRecord,
  members: Member[],
  workshop: WriteContext,
): Promise<Packed[]> {
  const packed: Packed[] = [];
  const byKey = new Map(members.map((member) => [member.piece.key, member]));
  for (const { keys } of groups ?? [])
    packed.push(
      await packAll(
        keys.flatMap((key) => byKey.get(key) ?? []),
        workshop,
      ),
    );
  if (groups) return packed;
  const apart = await workshop.tools.withThread((thread) =>
    sortApart(entriesOf(members), conversionFor(members[0].piece.destination, thread, workshop)),
  );
  for (const some of apart)
    packed.push(
      ...(await packOrHalve(
        some.map((at) => members[at]),
        workshop,
      )),
    );
  return packed;
}

/** It gives up, and so fails its files, only while nothing of it can be at the destination. Else it throws. */
async function write(
  merge: Versioned<MergeRecord>,
  claimed: Waiting[],
  shift: BatchContext & WriteContext,
): Promise<MergeRecord['result'] & object> {
  const { record } = merge;
  const outputs: FlowOutput[] = [];
  if (claimed.length === 0) return { outputs };
  let untouched = record.groups === undefined;
  try {
    const members = await Promise.all(claimed.map((one) => memberOf(one, shift)));
    const packed = await packGroups(record, members, shift);
    record.members = members.map(({ file, piece }) => ({ file, key: piece.key }));
    record.groups = packed.map(({ members: some }) => ({
      path: some[0].piece.path,
      keys: some.map(({ piece }) => piece.key),
    }));
    await shift.book.ledger.write(merge);
    for (const { members: some, parcel } of packed) {
      const { destination, position, path, key } = some[0].piece;
      const fate = await send(parcel, { destination, path, token: key }, shift, () => (untouched = false));
      const written = writtenOf(
        parcel,
        path,
        sum(some, ({ bytes }) => bytes),
      );
      outputs.push({ destination: position, ...written, merged: some.length, ...fate });
    }
    return { outputs };
  } catch (error) {
    if (!untouched || !(error instanceof Problem) || error instanceof LeaseLost) throw error;
    if (record.groups ? !REFUSALS.includes(error.kind) : error.kind === 'unavailable') throw error;
    return { outputs: [], failure: error.message };
  }
}
