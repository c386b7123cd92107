/**
 * The copies that wait for a merge. A merge reads them, so it gives the same bytes at each attempt whatever becomes
 * of the sources. They still hold the columns that the flow drops, so each is encrypted with a key that only its
 * record in the ledger has.
 */
import { randomBytes, randomUUID } from 'crypto';
import { stat } from 'fs/promises';
import { join } from 'path';
import { Problem } from '../../../../common/problem';
import type { MergeInput } from '../../ledger/flow_records';
import type { Entry } from '../../sources/entry';
import type { Inbox } from '../../sources/inbox';
import { fileStampOf } from '../../sources/stamps';
import { factsOf } from '../../stores/local/facts';
import type { BatchContext } from '../batch/task';
import { publicId, type VersionedFile } from '../flow_state';
import { spoolOf } from '../intake';

export async function spool(
  file: VersionedFile,
  { store, parts: [{ path, stamp, bytes }] }: Entry,
  { tools: { inbox, call }, inboxFolder }: BatchContext,
): Promise<Pick<MergeInput, 'name' | 'secret'>> {
  const [name, secret] = [`${publicId(file)}.${bytes}.${randomUUID()}`, randomBytes(32).toString('base64')];
  await inbox.add(spoolOf(inboxFolder), name, (to) =>
    call('cipherCopy', { store, path, stamp: fileStampOf({ stamp }) }, to, secret),
  );
  return { name, secret };
}

/** The copy as it can be read, in `directory`. One that an earlier release has left is not encrypted. */
export async function unspool(
  { name, secret, part, path, source = path }: MergeInput,
  directory: string,
  { tools: { inbox, call }, inboxFolder }: BatchContext,
): Promise<Entry> {
  const spooled = await inbox.part(spoolOf(inboxFolder), name);
  if (!spooled) throw new Problem('bad_source', 'A copy that waited for it is no longer in flows.directory.');
  const entry = {
    store: inbox.store,
    path: source,
    name: path,
    dataSet: false,
    parts: [{ ...spooled, ...part }],
  };
  if (!secret) return entry;
  const plain = join(directory, name);
  await call('cipherCopy', { ...spooled, store: inbox.store }, plain, secret);
  const facts = factsOf(await stat(plain, { bigint: true }));
  return {
    ...entry,
    store: { kind: 'local', directory },
    parts: [{ ...entry.parts[0], ...facts, path: name }],
  };
}

export async function deleteCopies(inputs: MergeInput[], inbox: Inbox, inboxFolder: string): Promise<void> {
  await Promise.all(inputs.map(({ name }) => inbox.remove(spoolOf(inboxFolder), name)));
}
