/** What a flow would do with the files that wait for it. Nothing is delivered, leased or moved. */
import { randomUUID } from 'crypto';
import type { DryRun, DryRunFile, Flow, FolderDestination, FolderSource } from '../../../common/flows';
import type { PlanOptions } from '../../../common/options';
import { ifProblem, Problem } from '../../../common/problem';
import { typeName } from '../../../common/values';
import { copyOf } from '../convert/prepare';
import { fileAttributes, postAttributes } from '../transforms/attributes';
import { routeEntry } from './batch/archives';
import type { Route } from './routing';
import type { Entry } from '../sources/entry';
import { Scratch } from '../stores/local/scratch';
import type { Caller } from '../runs/context';
import { planEntries } from '../planner/planner';
import { previewOf } from '../planner/preview';
import { entriesAt, planOptionsOf, rowsIn } from './batch/route';
import { postedEntry } from './batch/fetch';
import { isCopied, prepare, writtenOf } from './batch/writing';
import { FlowState } from './flow_state';
import { folderName } from './folders';
import { Watcher } from './running/watcher';
import type { FlowTools } from './tools';

const FILES_SHOWN = 10;
const COPIES_SHOWN = 100;
const DOCUMENTS_SHOWN = 3;
const MAX_BYTES_CONVERTED = 32 * 1024 * 1024;

/** `file` is the id of a file that the flow has, such as a failed one. `headers` stand for a post. */
export interface DryRunSubject {
  file?: string;
  headers?: Record<string, string>;
}

export async function dryRun(
  flow: Flow,
  { file, headers = {} }: DryRunSubject,
  caller: Caller,
  tools: FlowTools,
): Promise<DryRun> {
  if (file !== undefined) return dryRetry(flow, file, caller, tools);
  if (flow.source.type === 'folder') return dryPoll(flow, flow.source, caller, tools);
  // There is no content, so only the routing can be shown.
  const attributes = postAttributes(flow.name, headers);
  const { filename: name } = attributes;
  const entry = { store: tools.inbox.store, path: name, name, dataSet: false, parts: [] };
  const shown = await dryRunFile({ ...flow, processors: [] }, entry, attributes, caller, tools);
  return { files: [{ ...shown, path: name, bytes: 0 }], total: 1 };
}

async function dryRetry(flow: Flow, id: string, caller: Caller, tools: FlowTools): Promise<DryRun> {
  const flowState = new FlowState(tools.runs.ledger(caller), flow.name);
  const [{ record: saved }, file] = await Promise.all([flowState.read(), flowState.file(id)]);
  if (!file) throw new Problem('not_found', `The flow "${flow.name}" has no such file.`);
  const { path, attributes, posted } = file.record;
  const entry =
    flow.source.type === 'folder'
      ? (await entriesAt(flow.source, [path], tools)).get(path)
      : posted && (await postedEntry(file, saved.inboxFolder, tools.inbox));
  if (!entry) throw new Problem('not_found', `The file ${JSON.stringify(path)} is no longer there.`);
  const { bytes = 0, modifiedAt = 0 } = entry.parts[0] ?? {};
  const given = posted ? attributes : fileAttributes(path, bytes, modifiedAt);
  return { files: [{ ...(await dryRunFile(flow, entry, given, caller, tools)), path, bytes }], total: 1 };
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
    const given = fileAttributes(path, bytes, modifiedAt);
    if (entry) files.push({ ...(await dryRunFile(flow, entry, given, caller, tools)), path, bytes });
  }
  return { files, total: waiting.length };
}

async function dryRunFile(
  flow: Flow,
  entry: Entry,
  given: Record<string, string>,
  caller: Caller,
  tools: FlowTools,
): Promise<Pick<DryRunFile, 'problem' | 'copies'>> {
  const [rows] = entry.parts.length > 0 ? await rowsIn([entry], flow, tools) : [];
  const [attributes, now] = [{ ...given, uuid: randomUUID() }, Date.now()];
  const routed = await routeEntry(flow, entry, { attributes, rows, now }, tools);
  try {
    const copies: DryRunFile['copies'] = [];
    for (const copy of routed.copies.slice(0, COPIES_SHOWN)) {
      const targets = await Promise.all(
        copy.targets.map((target) => show(target, copy.entry, Number(given['file.size']), caller, tools)),
      );
      copies.push({ attributes: Object.fromEntries(copy.attributes), targets });
    }
    return { problem: entry.problem ?? routed.failure?.reason, copies };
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
  const folder = destination.type === 'folder' ? folderName(destination) : undefined;
  const shown = { destination: position, target: name, folder, problem };
  if (problem || entry.parts.length === 0) return shown;
  const sample = async (options: PlanOptions, of?: Caller['cluster']) => {
    const { limits } = tools.config;
    const asked = { entries: [copyOf(entry)], request: { sources: [], options }, limits, glance: true };
    const { plans } = await tools.withThread(async (thread) =>
      previewOf(await planEntries({ ...asked, cluster: of, thread }), thread, limits),
    );
    const [{ plan, documents, problems, files }] = plans;
    return {
      plan,
      documents: documents.slice(0, DOCUMENTS_SHOWN),
      problem: problems[0]?.message ?? files[0].problem,
    };
  };
  if (destination.type === 'index') {
    const { plan, ...rows } = await sample(planOptionsOf(destination, name), cluster);
    return { ...shown, ...rows };
  }
  const written = await tryWriting(entry, destination, name, bytes, tools);
  if (destination.format === 'original') return { ...shown, ...written };
  const { plan, documents } = await sample({ index: 'rows' });
  const columns = plan?.fields.map(({ column, type }) => ({ name: column, type: typeName(type) }));
  return { ...shown, ...written, documents, columns };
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
  return prepare([entry], destination, { tools, scratch })
    .then((prepared) => ({ written: writtenOf(prepared, path, bytes) }))
    .catch(ifProblem(({ message }) => ({ problem: message })))
    .finally(() => scratch.remove());
}
