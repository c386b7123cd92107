/** A flow takes an archive as one file, and routes each member as if it lay in the watched folder. */
import { posix } from 'path';
import type { Flow } from '../../../../common/flows';
import type { Entry } from '../../sources/entry';
import { passedOverNotice } from '../../sources/passed_over';
import { asSent, type Scan, withPaths } from '../../sources/scan';
import { isArchive } from '../../stores/names';
import { fileAttributes } from '../../transforms/attributes';
import { derivedUuid } from '../../transforms/expressions';
import type { FlowTools } from '../tools';
import { getsBytes, needsBytes, routeFile, rowsIn, type Arrival, type Routed } from './route';
import type { Task } from './task';

const HAS_TABLE = 'It holds a Delta table, of which only the live rows are taken.';

/** An archive stays closed for a processor that works on bytes, and where every destination wants it as it is. */
export async function routeEntry(...routing: Parameters<typeof routeFile>): Promise<Routed> {
  const [flow, { parts }, , { processors }] = routing;
  const mayOpen = isArchive(parts[0]?.path ?? '') && !flow.destinations.every(getsBytes);
  return (mayOpen && !(await processors.takeBytes(flow.processors)) ? routeArchive : routeFile)(...routing);
}

/** One entry for each file, also for the parts of a data set. */
async function membersOf(archive: Entry, { read, source }: Flow, tools: FlowTools): Promise<Scan> {
  const [{ path }] = archive.parts;
  const options = { store: archive.store, label: '', recursive: true, limits: tools.config.limits };
  const scan = await tools.withThread(async (thread) => {
    const { entries, passedOver } = await thread.call('scan', { ...options, path, format: read?.format });
    const files = entries.flatMap(({ parts }) => parts.map((part) => part.path));
    const failed = entries.filter(({ problem }) => problem);
    return {
      passedOver,
      entries: failed.length > 0 ? failed : await thread.call('scanFiles', options, files),
    };
  });
  return source.type === 'folder'
    ? withPaths(scan, (inner) => archive.path + inner.slice(path.length))
    : asSent(scan, archive, archive.location as string);
}

async function routeArchive(
  flow: Flow,
  archive: Entry,
  { attributes, now }: Arrival,
  tools: FlowTools,
  signal?: AbortSignal,
): Promise<Routed> {
  const { entries, passedOver } = await membersOf(archive, flow, tools);
  const leftOver =
    passedOverNotice(passedOver, false)?.message ??
    (entries.some(({ inTable }) => inTable) ? HAS_TABLE : undefined);
  const all: Routed[] = [];
  const release = () => Promise.all(all.map((each) => each.release()));
  const routed: Routed = { made: 0, copies: [], release, leftOver, isArchive: true };
  if (entries.length === 0)
    return {
      ...routed,
      failure: { stage: 'source', reason: `It holds no file to read. ${leftOver ?? ''}`.trim() },
    };

  /** Destinations of original bytes get the archive, and the others its members. */
  async function add(entry: Entry, given: Record<string, string>, rows?: number): Promise<void> {
    const one = await routeFile(flow, entry, { attributes: given, rows, now }, tools, signal);
    const inner = entry.path.slice(archive.path.length + 1);
    all.push(one);
    routed.made += one.made;
    routed.leftOver ??= one.leftOver && `${inner}: ${one.leftOver}`;
    routed.failure ??= one.failure && {
      ...one.failure,
      reason: [inner, one.failure.reason].filter(Boolean).join(': '),
    };
    for (const copy of one.copies) {
      const targets = copy.targets.filter(
        ({ destination }) => getsBytes(destination) === (entry === archive),
      );
      // A member that goes nowhere makes the archive unmatched.
      if (targets.length > 0 || (entry !== archive && copy.targets.length === 0))
        routed.copies.push({ ...copy, targets, member: entry === archive ? undefined : entry });
    }
  }

  try {
    if (needsBytes(flow)) await add(archive, attributes);
    const rows = await rowsIn(entries, flow, tools, signal);
    const scope = { attributes: new Map([['uuid', attributes.uuid]]), now };
    for (const [n, entry] of entries.entries()) {
      const inner = entry.path.slice(archive.path.length + 1);
      const { bytes = 0, modifiedAt = now } = entry.parts[0] ?? {};
      const whole = posix.join(attributes.path, attributes.filename, inner);
      const { filename, path } = fileAttributes(whole, bytes, modifiedAt);
      const own = { filename, path, 'file.size': String(bytes), uuid: derivedUuid(scope, inner) };
      if (!routed.failure) await add(entry, { ...attributes, ...own }, rows[n]);
    }
    return routed;
  } catch (error) {
    await release();
    throw error;
  }
}

/** A finished post is deleted, so one with members left over waits for an operator instead. */
export function keepIfLeftOver(task: Task): void {
  const { leftOver, posted } = task.file.record;
  if (leftOver) task.outcome = { state: posted ? 'unmatched' : 'done', reason: `${leftOver} It is kept.` };
}
