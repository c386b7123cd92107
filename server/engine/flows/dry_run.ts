/** What a flow would do with the files that wait for it. Nothing is delivered, leased or moved. */
import { randomUUID } from 'crypto';
import type { DryRun, DryRunFile, Flow, FolderDestination, FolderSource } from '../../../common/flows';
import { Problem } from '../../../common/problem';
import { fileAttributes, postAttributes } from '../transforms/attributes';
import type { Route } from './routing';
import type { Entry } from '../sources/entry';
import { Scratch } from '../stores/local/scratch';
import type { Caller } from '../runs/context';
import { planEntries } from '../planner/planner';
import { previewOf } from '../planner/preview';
import { entriesAt, routeFile, planOptionsOf, rowsIn, scopeOf } from './batch/route';
import { isCopied, prepare, writtenOf } from './batch/writing';
import { FlowState } from './flow_state';
import { Watcher } from './running/watcher';
import type { FlowTools } from './tools';

const FILES_SHOWN = 10;
const DOCUMENTS_SHOWN = 3;
const MAX_BYTES_CONVERTED = 32 * 1024 * 1024;

export async function dryRun(
  flow: Flow,
  headers: Record<string, string>,
  caller: Caller,
  tools: FlowTools,
): Promise<DryRun> {
  if (flow.source.type === 'folder') return dryPoll(flow, flow.source, caller, tools);
  // There is no content, so only the routing can be shown.
  const attributes = postAttributes(flow.name, headers);
  const entry = {
    store: tools.inbox.store,
    path: attributes.filename,
    name: attributes.filename,
    dataSet: false,
    parts: [],
  };
  return {
    files: [await dryRunFile({ ...flow, processors: [] }, entry, attributes, caller, tools)],
    total: 1,
  };
}

async function dryPoll(flow: Flow, source: FolderSource, caller: Caller, tools: FlowTools): Promise<DryRun> {
  const flowState = new FlowState(tools.runs.ledger(caller), flow.name);
  const { formerOutputs } = (await flowState.find())?.record ?? {};
  const waiting = await new Watcher({ definition: flow, formerOutputs }, source, tools).peek(flowState);
  const first = waiting.slice(0, FILES_SHOWN);
  const paths = first.map(({ path }) => path);
  const entries = await entriesAt(source, paths, tools);
  const files: DryRunFile[] = [];
  for (const { path, bytes, modifiedAt } of first) {
    const entry = entries.get(path);
    if (entry)
      files.push({
        ...(await dryRunFile(flow, entry, fileAttributes(path, bytes, modifiedAt), caller, tools)),
        path,
        bytes,
      });
  }
  return { files, total: waiting.length };
}

async function dryRunFile(
  flow: Flow,
  entry: Entry,
  given: Record<string, string>,
  caller: Caller,
  tools: FlowTools,
): Promise<DryRunFile> {
  const [rows] = entry.parts.length > 0 ? await rowsIn([entry], flow, tools) : [];
  const scope = scopeOf(entry, { ...given, uuid: randomUUID() }, rows, Date.now());
  const routed = await routeFile(flow, entry, scope, tools);
  try {
    const copies: DryRunFile['copies'] = [];
    for (const copy of routed.copies) {
      const targets = await Promise.all(
        copy.targets.map((target) => show(target, copy.entry, Number(given['file.size']), caller, tools)),
      );
      copies.push({ attributes: Object.fromEntries(copy.attributes), targets });
    }
    return { path: entry.path, bytes: 0, problem: entry.problem ?? routed.failure?.reason, copies };
  } finally {
    await routed.release();
  }
}

async function show(
  { position, destination, name, problem }: Route,
  entry: Entry,
  bytes: number,
  { cluster }: Caller,
  tools: FlowTools,
) {
  const { limits } = tools.config;
  const shown = { destination: position, target: name, problem };
  if (problem || entry.parts.length === 0) return shown;
  if (destination.type === 'folder')
    return { ...shown, ...(await tryWriting(entry, destination, name, bytes, tools)) };
  const request = { sources: [], options: planOptionsOf(destination, name) };
  const {
    plans: [plan],
  } = await tools.withThread(async (thread) =>
    previewOf(
      await planEntries({ entries: [entry], request, thread, limits, cluster, glance: true }),
      thread,
      limits,
    ),
  );
  const documents = plan.documents.slice(0, DOCUMENTS_SHOWN);
  return { ...shown, problem: plan.problems[0]?.message ?? plan.files[0].problem, documents };
}

async function tryWriting(
  entry: Entry,
  destination: FolderDestination,
  path: string,
  bytes: number,
  tools: FlowTools,
) {
  if (bytes > MAX_BYTES_CONVERTED && !isCopied(destination)) return {};
  const scratch = new Scratch();
  try {
    return { written: writtenOf(await prepare([entry], destination, { tools, scratch }), path, bytes) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { problem: error.message };
  } finally {
    await scratch.remove();
  }
}
