/** Accepts a posted file: it is stored on disk, then recorded in the ledger, and only then acknowledged. */
import { randomUUID } from 'crypto';
import type { Flow, HttpSource, Receipt } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { bytesOf } from '../../../common/units';
import { postAttributes, distinguishingAttributes, type Headers } from '../transforms/attributes';
import { fileIdOf, flowRecordId, type FlowFileRecord, type FlowRecord } from '../ledger/flow_records';
import { recordId } from '../ledger/records';
import type { Caller } from '../runs/context';
import { stillLoaded } from '../runs/still_loaded';
import { truncated, type Inbox, type ReceivedFile } from '../sources/inbox';
import type { BatchContext } from './batch/task';
import { isClaimed, withoutMerges, type FlowState, type VersionedFile } from './flow_state';

/** A file in the inbox that has no record after this long was left by a crash. */
const ORPHAN_MS = 3_600_000;

/** The inbox's folder for the copies that wait for a merge. They do not count towards the queue. */
export const spoolOf = (inboxFolder: string) => `${inboxFolder}.merging`;

export const usesInbox = ({ source, destinations }: Flow) =>
  source.type === 'http' || destinations.some((each) => each.type === 'folder' && each.merge);

export interface Post {
  /** The sender, where the cluster has users. */
  user?: string;
  headers: Headers;
  body: AsyncIterable<Buffer>;
}

export async function receive(
  { user, headers, body }: Post,
  { flow, definition, inboxFolder }: FlowRecord,
  source: HttpSource,
  { flowState, caller, tools: { inbox, processors } }: Pick<BatchContext, 'flowState' | 'caller' | 'tools'>,
): Promise<Receipt> {
  if ((headers['content-encoding'] ?? 'identity') !== 'identity')
    throw new Problem('invalid', "Send the file's own bytes, with no Content-Encoding.");
  const length = headers['content-length'];
  const declaredBytes = length === undefined ? undefined : Number(length);
  const bytes = bytesOf(source.queueSize);
  const room = { files: source.queueFiles, bytes, fileBytes: Math.min(bytesOf(source.maxSize), bytes) };
  const given: Record<string, string> = {
    ...postAttributes(flow, headers),
    ...(user && { 'http.remote.user': user }),
  };
  const here = await inbox.identity();
  const sources = await processors.sourcesOf(definition.processors);
  const readers = [JSON.stringify(definition), ...sources].join('\n');

  const record = async ({ hash, bytes, keep }: ReceivedFile): Promise<Receipt> => {
    if (bytes === 0) throw new Problem('invalid', "The post is empty. Send the file's bytes as its body.");
    const id = fileIdOf(flow, [hash, distinguishingAttributes(given, readers)]);
    const isRepeat = async (stored: VersionedFile) =>
      (await isKept(stored.record, inboxFolder, here, inbox)) &&
      !(await hasLostRows(stored, flowState, caller));
    for (let posted: string | undefined; ;) {
      const stored = await flowState.file(id);
      if (stored && (await isRepeat(stored))) {
        if (posted) await inbox.remove(inboxFolder, posted);
        return { id, bytes, repeated: true };
      }
      posted ??= await keep(id, given.filename);
      const attributes = { ...given, 'file.size': String(bytes), uuid: randomUUID() };
      const file = stored ?? flowState.newFile(id, { path: given.filename, bytes, hash, attributes });
      // If this write's answer is lost it may still have succeeded, so the file stays until `sweepInbox` decides.
      const queued = { state: 'queued', posted, inbox: here, dueAt: 0, holder: undefined } as const;
      if (await flowState.save(file, { ...queued, ...withoutMerges(file.record) }))
        return { id, bytes, repeated: false };
    }
  };
  const post = { body: await unlessForm(body, headers), declaredBytes };
  const receipt = await inbox.receive(inboxFolder, post, room, record);
  await expectFlowExists(flowState, inboxFolder, receipt, inbox);
  return receipt;
}

/** Senders label plain bytes in many ways, so a post is a form only if its body starts as one too. */
async function unlessForm(body: Post['body'], headers: Headers): Promise<Post['body']> {
  const boundary = /^multipart\/.*\bboundary="?([^";]+)/i.exec(String(headers['content-type']))?.[1];
  if (boundary === undefined) return body;
  const chunks = body[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  const length = boundary.length + 4;
  while (head.length < length) {
    const next = await chunks.next().catch(() => Promise.reject(truncated()));
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  if (head.toString('latin1', 0, length).trimStart().startsWith(`--${boundary}`)) {
    await chunks.return?.();
    throw new Problem(
      'invalid',
      "The post is a form. Send the file's own bytes as its body, as curl --data-binary does.",
    );
  }
  return (async function* () {
    yield head;
    yield* { [Symbol.asyncIterator]: () => chunks };
  })();
}

/** Fails if the flow was removed during the post. `removeFlow` explains the protocol. */
async function expectFlowExists(
  flowState: FlowState,
  inboxFolder: string,
  { id }: Receipt,
  inbox: Inbox,
): Promise<void> {
  const record = (await flowState.find())?.record;
  // A removal that failed half-way has cleared its mark, and may have deleted the post's record before that.
  if (record?.inboxFolder === inboxFolder && !record.removingUntil && (await flowState.file(id))) return;
  if (record) throw new Problem('unavailable', 'The flow is being removed or replaced. Post the file again.');
  await Promise.all([inbox.remove(inboxFolder), flowState.forget(flowRecordId.file(id))]);
  throw new Problem('not_found', `The flow "${flowState.name}" was removed.`);
}

/** Whether the earlier post is safe. One that waits on another server cannot be checked, so it is accepted again. */
async function isKept(
  record: FlowFileRecord,
  inboxFolder: string,
  here: string,
  inbox: Inbox,
): Promise<boolean> {
  if (record.state === 'done' || isClaimed(record)) return true;
  if (record.state === 'discarded' || record.inbox !== here) return false;
  return (await inbox.part(inboxFolder, record.posted as string))?.bytes === record.bytes;
}

/** A post that is done is loaded again if its run was undone, or its index deleted. */
async function hasLostRows(
  { id, record }: VersionedFile,
  { ledger }: FlowState,
  { cluster }: Caller,
): Promise<boolean> {
  if (record.state !== 'done' || !record.loaded) return false;
  const { indices, files = indices.map((index) => ({ file: recordId.file(id), index })) } = record.loaded;
  // In doubt it is taken, since loading it again is harmless.
  return !(await stillLoaded(ledger, cluster)(files).catch(() => false));
}

/** Removes what a crash has left in a flow's inbox folder: half a post, or a file that no record needs. */
export async function sweepInbox(flowState: FlowState, inboxFolder: string, inbox: Inbox): Promise<void> {
  for (const folder of [inboxFolder, spoolOf(inboxFolder)]) {
    for (const { name, id } of await inbox.olderThan(folder, Date.now() - ORPHAN_MS)) {
      const record = id === undefined ? undefined : (await flowState.file(id))?.record;
      if (!(record && needs(record, name)) && (await flowState.find())?.record.inboxFolder === inboxFolder)
        await inbox.remove(folder, name);
    }
  }
}

function needs({ state, posted, sent }: FlowFileRecord, name: string): boolean {
  if (state === 'done' || state === 'discarded') return false;
  // A batch records its merge inputs only at its end.
  return (
    state === 'working' || posted === name || (sent?.mergeInputs ?? []).some((input) => input.name === name)
  );
}
