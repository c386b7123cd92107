/** All that a host can ask for. Routes and the command line only translate to and from it. */
import { availableParallelism, tmpdir, userInfo } from 'os';
import { join } from 'path';
import type { Api, Listing, Status } from '../../common/api';
import type { Config } from '../../common/config';
import type { IndexSummary } from '../../common/indices';
import type { LoadRequest } from '../../common/options';
import type { ConvertReport, Output } from '../../common/outputs';
import type { Preview } from '../../common/plan';
import { messageOf, Problem } from '../../common/problem';
import type {
  IndexView,
  Origin,
  RejectedRow,
  RunSummary,
  UndoReport,
  VerifyReport,
} from '../../common/report';
import { limitConcurrency } from './basics/batching';
import type { Choice } from './ledger/records';
import { targetNames, viewIndex } from './opensearch/index_view';
import { IndexProbe } from './opensearch/index_probe';
import type { OutputChunk } from './outputs/chunk';
import { expectIndexName, indexNameProblem, isExpression } from './plan/index_name';
import { Uploads } from './sources/uploads';
import type { Caller, Logger } from './runs/context';
import { convert } from './convert/convert';
import { rejectedRows, type RejectedQuery } from './runs/rejected';
import { filledIndices, summarizeIndex } from './runs/indices';
import { trace } from './runs/trace';
import { previewUndo } from './runs/undo';
import { addReports, verifyLoads } from './runs/verify';
import { SourceResolver, type Roots } from './sources/resolver';
import { namer } from './planner/index_names';
import { Loads } from './load/loads';
import { findEntries } from './planner/entries';
import { planEntries } from './planner/planner';
import { previewOf } from './planner/preview';
import { briefRetries, Runs } from './runs/runs';
import { readRun } from './runs/history';
import { Syncs, type SyncChoice } from './sync/syncs';
import { ThreadPool, type Thread } from './worker/pool';

const MOST_TARGETS = 1000;
const HOUR_MS = 3_600_000;
/** Threads for listings and previews, beside those of runs. */
const LOOKS_AT_ONCE = 2;
/** One main thread sends for all of them, and keeps up with about this many. */
const MOST_THREADS = 8;

export interface EngineOptions {
  config: Config;
  roots: Roots;
  workerFile: string;
  /** The cores to leave to the host's other work. */
  hostCores?: number;
  logger: Logger;
}

export type ResumeOptions = Choice & SyncChoice & { retry?: boolean; values?: boolean };

export class Engine {
  readonly runs: Runs;
  readonly loads: Loads;
  readonly syncs: Syncs;
  readonly uploads: Uploads;
  readonly config: Config;
  readonly workers: ThreadPool;
  readonly resolver: SourceResolver;
  private readonly logger: Logger;
  private readonly limited = limitConcurrency(LOOKS_AT_ONCE);
  private sweeper?: NodeJS.Timeout;

  constructor(readonly options: EngineOptions) {
    const { config, roots, workerFile, logger } = options;
    const { directory = defaultUploadDirectory(), quotaBytes, keepHours } = config.uploads;
    this.config = config;
    this.logger = logger;
    this.uploads = new Uploads({ directory, quotaBytes, keepMs: keepHours * HOUR_MS });
    const cores = availableParallelism() - (options.hostCores ?? 0);
    const threads = config.threads ?? Math.min(cores, MOST_THREADS);
    this.workers = new ThreadPool(workerFile, { maskKey: config.processors.maskKey }, threads);
    this.resolver = new SourceResolver(roots, this.uploads, config);
    this.runs = new Runs(config, logger);
    const tools = { config, resolver: this.resolver, workers: this.workers };
    this.loads = new Loads(this.runs, { ...tools, fingerprints: new Map() });
    this.syncs = new Syncs(this.runs, { ...tools, limited: this.limited });
  }

  /** For hosts that keep running: clears out stale uploads, now and every hour. */
  start(): void {
    const sweep = () =>
      void this.uploads.sweep().catch((error) => this.logger.error(`Uploads: ${messageOf(error)}`));
    this.sweeper = setInterval(sweep, HOUR_MS).unref();
    sweep();
  }

  /** Starts threads now, so that they are ready when the first file is. */
  warmUp(threads = 1): void {
    for (let n = 0; n < threads; n++) void this.workers.use(async () => undefined);
  }

  async stop(): Promise<void> {
    clearInterval(this.sweeper);
    await this.runs.stop();
    await this.workers.stop();
  }

  async status({ user, cluster }: Caller): Promise<Status> {
    const [{ version }, uploads] = await Promise.all([
      cluster.send<{ version: { number: string } }>({ method: 'GET', path: '/' }),
      this.uploads.usage(),
    ]);
    const { valueBytes, columns, files } = this.config.limits;
    const roots = this.resolver.rootNames;
    return { user, clusterVersion: version.number, roots, uploads, limits: { valueBytes, columns, files } };
  }

  async listFiles(input: Api['listFiles']['input']): Promise<Listing> {
    const { root, path = '', offset = 0, limit = 100, ...rest } = input;
    const store = this.resolver.store(root);
    return this.withThread((thread) => thread.call('list', { store, path, offset, limit, ...rest }));
  }

  /** With no caller, no cluster is asked. */
  preview(request: LoadRequest, caller?: Caller): Promise<Preview> {
    const { limits } = this.config;
    return this.withThread(async (thread) => {
      const { entries, passedOver } = await this.find(caller?.user ?? '', request, thread);
      const groups = await planEntries({
        entries,
        request,
        thread,
        limits,
        cluster: caller?.cluster,
        glance: true,
      });
      if (caller) await this.loads.foresee(caller, groups, request, thread);
      return { ...(await previewOf(groups, thread, limits)), passedOver };
    });
  }

  convert(
    request: LoadRequest,
    output: Output,
    write: (outflow: OutputChunk) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<Omit<ConvertReport, 'output'>> {
    const { read, options } = request;
    return this.withThread(async (thread) => {
      const conversion = { output, read, options, thread, limits: this.config.limits, signal };
      const { entries, passedOver } = await this.find('', request, thread);
      return { files: await convert(entries, conversion, write), passedOver };
    });
  }

  async listIndices(caller: Caller, { search, offset = 0, limit = 10 }: Api['listIndices']['input']) {
    const { names, more } = await filledIndices(this.runs.ledger(caller), search);
    const page = names.slice(offset, offset + limit).map((name) => this.summarizeIndex(caller, name));
    return { indices: await Promise.all(page), total: names.length, more };
  }

  async summarizeIndex(caller: Caller, index: string): Promise<IndexSummary> {
    return summarizeIndex(this.runs.ledger(caller), probeOf(caller, index));
  }

  async listTargets(caller: Caller): Promise<string[]> {
    const names =
      (await targetNames(caller.cluster)) ?? (await filledIndices(this.runs.ledger(caller))).names;
    return names
      .filter((name) => !indexNameProblem(name))
      .sort()
      .slice(0, MOST_TARGETS);
  }

  async viewIndex({ cluster }: Caller, index: string, brief = false): Promise<IndexView> {
    // What an expression gives depends on the files, so only a preview can tell more than that it is valid.
    const problem = isExpression(index)
      ? await namer(index).then(() => undefined, messageOf)
      : indexNameProblem(index);
    return problem || isExpression(index)
      ? { exists: false, problem, count: 0, mappings: {}, documents: [] }
      : viewIndex(cluster, index, brief);
  }

  async verify(caller: Caller, index: string, values = false): Promise<VerifyReport> {
    const probe = probeOf(caller, index);
    const synced = await this.syncs.verify(caller, index, values);
    const verify = (thread?: Thread) =>
      verifyLoads(this.runs.ledger(caller), probe, synced !== undefined, thread);
    const loaded = await (values ? this.withThread(verify) : verify());
    const reports = [
      ...(loaded ? [loaded] : []),
      // An index that was synced, deleted, and then loaded answers for its loads alone.
      ...(synced && (synced.here || !loaded) ? [synced.report] : []),
    ];
    if (reports.length === 0)
      throw new Problem('not_found', `The ledger knows of no load into ${index}, and of no sync.`);
    return reports.reduce(addReports);
  }

  async trace(caller: Caller, id: string, index?: string): Promise<Origin[]> {
    const probe = index === undefined ? undefined : probeOf(caller, index);
    const synced = await this.syncs.trace(caller, id, index);
    return synced.length > 0 ? synced : trace(this.runs.ledger(caller), id, probe);
  }

  /** Goes on with a stopped run. A sync always sends what is rejected or missing, so a retry is the same. */
  async resume(caller: Caller, id: string, how: ResumeOptions = {}): Promise<RunSummary> {
    return ((await this.isSync(caller, id)) ? this.syncs : this.loads).resume(caller, id, how);
  }

  async undo(caller: Caller, id: string): Promise<RunSummary> {
    return (await this.isSync(caller, id)) ? this.syncs.undo(caller, id) : this.runs.undo(caller, id);
  }

  async previewUndo(caller: Caller, id: string): Promise<UndoReport> {
    if (await this.isSync(caller, id)) return this.syncs.previewUndo(caller, id);
    const { results } = await this.runs.readStopped(caller, id);
    const ledger = this.runs.ledger(caller);
    return previewUndo({ id, results, ledger, cluster: caller.cluster, retries: briefRetries() });
  }

  async rejected(caller: Caller, id: string, query: RejectedQuery = {}): Promise<AsyncIterable<RejectedRow>> {
    const { results } = await this.runs.read(caller, id);
    const { resolver, config } = this;
    const ledger = this.runs.ledger(caller);
    return rejectedRows(results, query, {
      run: id,
      ledger,
      resolver,
      limits: config.limits,
      withThread: (work) => this.withThread(work),
    });
  }

  private async isSync(caller: Caller, id: string): Promise<boolean> {
    return (await readRun(this.runs.ledger(caller), id)).record.sync !== undefined;
  }

  private withThread<T>(work: (thread: Thread) => Promise<T>): Promise<T> {
    return this.limited(() => this.workers.use(work));
  }

  async find(user: string, request: LoadRequest, thread: Thread) {
    const resolver = await this.resolver.refsOf(request.sources, user);
    const found = await findEntries(resolver, request, this.resolver, this.config.limits, thread);
    return { entries: [...found.keys()], passedOver: found.passedOver };
  }
}

function probeOf({ cluster }: Caller, index: string): IndexProbe {
  expectIndexName(index);
  return new IndexProbe(cluster, index, briefRetries());
}

function defaultUploadDirectory(): string {
  return join(tmpdir(), `parquet-ingest-uploads-${process.getuid?.() ?? userInfo().username}`);
}
