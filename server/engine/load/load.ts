/** The work of a run: scan, plan, and load each plan's index. Done again, it goes on where it stopped. */
import type { Config } from '../../../common/config';
import type { LoadRequest } from '../../../common/options';
import { Problem } from '../../../common/problem';
import type { RunStatus } from '../../../common/report';
import { sum } from '../basics/collections';
import { recordId, type Choice, type FileResult, type PlanRecord } from '../ledger/records';
import { IndexProbe } from '../opensearch/index_probe';
import type { Entry } from '../sources/entry';
import type { SourceRef, SourceResolver } from '../sources/resolver';
import { findRunEntries } from '../planner/entries';
import { planEntries, stopperOf, type PlannedGroup } from '../planner/planner';
import { resultKey, resultOf } from '../runs/results';
import type { Run } from '../runs/run';
import type { Thread, ThreadPool } from '../worker/pool';
import { FileState, type Choices } from './file_state';
import { hashEarly, type FingerprintCache } from './fingerprints';
import { loadIndex } from './index_load';

export interface LoadTools {
  config: Config;
  resolver: SourceResolver;
  workers: ThreadPool;
  fingerprints: FingerprintCache;
}

interface LoadJob extends LoadTools {
  run: Run;
  /** Only the run's own files are looked at, and their rejected rows are sent again. */
  retry: boolean;
  values?: boolean;
  /** Set when the run is resumed. */
  resumed?: Omit<Choices, 'requested'>;
}

/** Entries that share their options. */
export interface LoadGroup extends Pick<LoadRequest, 'options' | 'onChange' | 'allowShrink'> {
  entries: Entry[];
}

type Group = PlannedGroup & { choice: Choice };

export function load(sources: SourceRef[], request: LoadRequest, job: LoadJob): Promise<RunStatus> {
  const { resolver, workers, config } = job;
  const ended = new AbortController();
  job.run.stop.signal.addEventListener('abort', () => ended.abort());
  return workers
    .use(async (thread) => {
      const entries = await findRunEntries(sources, request, resolver, config.limits, thread);
      job.run.record.passedOver = entries.passedOver;
      const [first] = entries.keys();
      if (first) hashEarly(first, request.read, job, ended.signal);
      const groups = await plan([...entries.keys()], request, thread, job);
      const status = await loadPlans(groups, entries, thread, job);
      // Until then, an upload is needed for a retry, and to show its rejected rows.
      if (status === 'succeeded')
        for (const upload of entries.values()) if (upload) await resolver.uploads.release(upload);
      return status;
    })
    .finally(() => ended.abort());
}

/** For a flow, which has found its files itself, and has chosen the index of each. */
export function loadGroups(requests: LoadGroup[], job: LoadJob): Promise<RunStatus> {
  return job.workers.use(async (thread) => {
    const groups: Group[] = [];
    for (const [n, { entries, ...request }] of requests.entries()) {
      const planned = await plan(entries, { ...request, sources: [] }, thread, job);
      groups.push(...planned.map((group) => ({ ...group, key: `${n} ${group.key}` })));
    }
    return loadPlans(groups, new Map(), thread, job);
  });
}

async function plan(
  entries: Entry[],
  request: LoadRequest,
  thread: Thread,
  { run, config }: LoadJob,
): Promise<Group[]> {
  run.stage = 'planning';
  const groups = await planEntries({
    entries,
    request,
    thread,
    limits: config.limits,
    cluster: run.caller.cluster.withRetries(run.retries),
    signal: run.stop.signal,
    occasion: { id: run.id, now: Date.parse(run.record.startedAt) },
  });
  return groups.map((group) => ({
    ...group,
    choice: { onChange: request.onChange, allowShrink: request.allowShrink },
  }));
}

async function loadPlans(
  groups: Group[],
  uploads: Map<Entry, string | undefined>,
  thread: Thread,
  job: LoadJob,
): Promise<RunStatus> {
  const { run } = job;
  const work = listFiles(groups, uploads, job);
  run.record.proofs = [];
  for (const [group, files] of work) {
    run.stage = 'loading';
    await loadPlan(group, files, thread, job);
  }
  return run.files.every((file) => resultOf(file).report.status === 'loaded') ? 'succeeded' : 'incomplete';
}

/** Sets the run's files. What an earlier attempt loaded keeps its result, even if the source has gone since. */
function listFiles(
  groups: Group[],
  uploads: Map<Entry, string | undefined>,
  { run, retry, resumed }: LoadJob,
): Map<Group, FileState[]> {
  const earlier = new Map(run.results().map((result) => [result.key, result]));
  // A run that died early has not listed its files.
  const wasListed = earlier.size > 0;
  const work = new Map<Group, FileState[]>();
  const files: Array<FileState | FileResult> = [];
  for (const group of groups) {
    const { index } = group;
    const stopper = stopperOf(group);
    const planId = recordId.plan(run.id, group.key);
    const [asRequested, asUnseen] = [group.choice, {}].map((requested) => ({ requested, ...resumed }));
    const loadable: FileState[] = [];
    for (const { entry, partRows, notices, ...planned } of group.entries) {
      const problem = planned.diagnostic ?? planned.problem ?? stopper;
      const key = resultKey(entry, index);
      const result = earlier.get(key);
      if (result ? problem && result.report.status === 'loaded' : retry && wasListed) continue;
      earlier.delete(key);
      const about = {
        index,
        planId,
        upload: uploads.get(entry),
        notices,
        suggestions: planned.suggestions && [...planned.suggestions.values()],
        choices: result || !wasListed || resumed?.renewed ? asRequested : asUnseen,
      };
      const file = new FileState(entry, partRows, about, result);
      if (problem) file.refuse('failed', problem);
      else loadable.push(file);
      files.push(file);
    }
    if (loadable.length > 0) work.set(group, loadable);
  }
  const gone = [...earlier.values()].map((result): FileResult => {
    if (result.report.status === 'loaded') return result;
    return {
      ...result,
      report: { ...result.report, status: 'failed', reason: 'The file is no longer there.' },
    };
  });
  run.files = [...files, ...gone];
  return work;
}

async function loadPlan(group: Group, files: FileState[], thread: Thread, job: LoadJob): Promise<void> {
  const { run, workers } = job;
  const { plan, target, shaping } = group as Required<Group>;
  const probe = new IndexProbe(run.caller.cluster, plan.index, run.retries);
  const context = { ...job, ledger: run.ledger, plan, target, shaping, probe, thread };
  const withIds = async (idThread: Thread) => {
    const rows = sum(files, (file) => sum(file.partRows, (count) => count));
    await idThread.call('openIdSet', plan.index, rows);
    return loadIndex(files, { ...context, idThread }).finally(() => idThread.call('closeIdSets'));
  };
  try {
    const proof = await (plan.id === undefined ? loadIndex(files, context) : workers.use(withIds));
    if (proof) run.record.proofs.push(proof);
  } catch (error) {
    // The index could not be made to fit. That stops this plan, and no other.
    if (run.stop.signal.aborted || !(error instanceof Problem)) throw error;
    if (error.kind !== 'bad_source' && error.kind !== 'invalid') throw error;
    for (const file of files) if (!file.refused) file.refuse('failed', error.diagnostic);
  } finally {
    if (files.some((file) => file.result(false).rejects.length > 0)) {
      const record: PlanRecord = { kind: 'plan', run: run.id, fields: plan.fields };
      await run.ledger.put(recordId.plan(run.id, group.key), record);
    }
  }
}
