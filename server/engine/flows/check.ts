/** The check before a start. It writes nothing. */
import { isTypedFormat } from '../../../common/input_formats';
import type { Flow, FlowCheck } from '../../../common/flows';
import { ifProblem, messageOf, Problem } from '../../../common/problem';
import { compile } from '../transforms/expressions';
import { missingRights } from '../opensearch/rights';
import { describeTarget } from '../opensearch/target';
import { readPipeline } from '../opensearch/target_reads';
import { indexNameProblem } from '../plan/index_name';
import { compileFilter } from '../stores/names';
import type { Caller } from '../runs/context';
import { needsBytes } from './batch/route';
import { syncProblems } from './batch/syncing';
import type { NamedFolder } from '../ledger/flow_records';
import { expressionFaults, expressionProblems, settingFaults } from './faults';
import { outputsOf } from './folders';
import { usesInbox } from './intake';
import { scheduleProblems } from './schedule';
import type { FlowTools } from './tools';

type Check = () => Promise<string | string[] | undefined | void>;

async function problemsOf(checks: Check[]): Promise<string[]> {
  const problems: string[] = [];
  for (const check of checks) problems.push(...[(await check().catch(ifProblem(messageOf))) ?? []].flat());
  return [...new Set(problems)];
}

function mergeProblems({ destinations, read, source, processors }: Flow): string[] {
  const format = read?.format ?? (source.type === 'folder' && !source.fileFilter ? 'parquet' : undefined);
  // A processor may turn any file into lines.
  if (processors.length > 0 || !isTypedFormat(format)) return [];
  return destinations
    .filter((each) => each.type === 'folder' && each.merge && each.format === 'original' && !each.merge.as)
    .map(
      () => `The bytes of ${format} files cannot be merged. Give the destination a format, or set merge.as.`,
    );
}

/** Faults in the definition itself, which keep a flow from being saved. */
export async function definitionProblems(flow: Flow, { processors }: FlowTools): Promise<string[]> {
  const { source } = flow;
  const filters = source.type === 'folder' ? [source.fileFilter, source.pathFilter] : [];
  return problemsOf([
    async () => expressionProblems(flow),
    async () => [...mergeProblems(flow), ...syncProblems(flow), ...scheduleProblems(flow)],
    ...filters.map((filter) => async () => void compileFilter(filter)),
    () => processors.check(flow.processors, { needsBytes: needsBytes(flow) }),
  ]);
}

/** `writer` gives the account that the flow would write as. */
export async function checkFlow(
  flow: Flow,
  writer: () => Promise<Caller>,
  tools: FlowTools,
): Promise<FlowCheck[]> {
  const { folders, call, config, processors } = tools;
  const writable = (named: NamedFolder) => async () => call('writeProblem', folders.toChange(named));
  const schema = flow.read?.schema;
  const expressions = expressionProblems(flow);
  const faults = settingFaults(flow);
  const indices = flow.destinations.filter((destination) => destination.type === 'index');
  const names = (expressions.length > 0 ? [] : indices)
    .flatMap(({ index }) => (index === undefined ? [] : compile(index)))
    .flatMap((index) => (index.constant ? index.evaluate({ attributes: new Map(), now: 0 }) : []))
    .filter((name) => !indexNameProblem(name));

  const checks: Record<FlowCheck['subject'], Check[]> = {
    source: [
      async () => [...faults.source, ...scheduleProblems(flow)],
      async () => void (schema !== undefined && (await call('checkSchema', schema, config.limits))),
      ...sourceChecks(flow, writable, tools),
    ],
    cluster: [],
    rights: [],
    expressions: [async () => (expressions.length > 0 ? expressions : expressionFaults(flow))],
    processors: [() => processors.check(flow.processors, { needsBytes: needsBytes(flow) })],
    destinations: [
      async () => [...faults.destinations, ...mergeProblems(flow), ...syncProblems(flow)],
      ...flow.destinations.filter((destination) => destination.type === 'folder').map(writable),
    ],
  };
  try {
    const caller = await writer();
    const { cluster } = caller;
    checks.cluster.push(async () => void (await tools.runs.ledger(caller).read('flow')));
    for (const name of names) {
      checks.rights.push(() => missingRights(cluster, name));
      checks.destinations.push(async () => (await describeTarget(cluster, name)).problem);
    }
    for (const { pipeline } of indices.filter((destination) => destination.pipeline !== undefined)) {
      const absent = `There is no ingest pipeline "${pipeline}".`;
      checks.destinations.push(async () => ((await readPipeline(cluster, pipeline as string)) ? [] : absent));
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    checks[error.kind === 'unavailable' ? 'cluster' : 'rights'].push(async () => error.message);
  }
  const subjects = Object.keys(checks) as Array<FlowCheck['subject']>;
  return Promise.all(
    subjects.map(async (subject) => ({ subject, problems: await problemsOf(checks[subject]) })),
  );
}

function sourceChecks(flow: Flow, writable: (named: NamedFolder) => Check, tools: FlowTools): Check[] {
  const { source } = flow;
  const { folders, call, inbox } = tools;
  if (source.type === 'http') return [async () => void (await inbox.identity())];
  const locate = async (named: NamedFolder) => call('locate', folders.toRead(named));
  const isThere = async () => {
    const location = await locate(source);
    if (!location) return `The folder "${source.directory}" does not exist.`;
    const outputs = await Promise.all(outputsOf(flow).map((named) => locate(named).catch(() => undefined)));
    return outputs.includes(location) ? 'The flow would put files into the very folder that it watches.' : [];
  };
  return [
    isThere,
    async () => void [source.fileFilter, source.pathFilter].map(compileFilter),
    ...(usesInbox(flow) ? [async () => void (await inbox.identity())] : []),
    ...(source.after === 'keep' ? [] : [writable(source)]),
    ...(source.moveTo ? [writable(source.moveTo)] : []),
  ];
}
