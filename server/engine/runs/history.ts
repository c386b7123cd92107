/** Runs as the ledger remembers them. */
import { randomBytes } from 'crypto';
import { setImmediate as nextTurn } from 'timers/promises';
import type { Api } from '../../../common/api';
import type { Json } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import type { FileEvent, FileStatus, RunSummary } from '../../../common/report';
import { slices } from '../basics/batching';
import { DAY_MS } from '../basics/calendar';
import { digest } from '../basics/digest';
import type { Versioned, Ledger } from '../ledger/ledger';
import { ACTIVE_STATUSES, isAlive, THIS_PROCESS } from '../ledger/liveness';
import { recordId, type FileResult, type FilesRecord, type RunRecord } from '../ledger/records';
import { folded, resultOf, type RunFile } from './results';
import { addCounts, noCounts } from './tally';

const PAGE_FILES = 200;
const PAGES_AT_ONCE = 5;
const MOST_EVENTS = 30;
const MOST_MATCHES = 10_000;
const HISTORY_KINDS = ['run', 'request', 'cancel', 'command', 'files', 'plan', 'sync_rejects'];

export function newRun(user: string): RunRecord {
  const startedAt = new Date().toISOString();
  const time = startedAt.replace(/[-:]|\..*/g, '').replace('T', '-');
  return {
    kind: 'run',
    run: `${time}-${randomBytes(4).toString('hex')}`,
    user,
    status: 'queued',
    startedAt,
    totals: noCounts(),
    fileCount: 0,
    statuses: {},
    paths: [],
    indices: [],
    proofs: [],
    owner: THIS_PROCESS,
    heartbeatAt: Date.now(),
  };
}

export const summaryOf = ({ kind, owner, heartbeatAt, ...summary }: RunRecord): RunSummary => summary;

/** A record that says "running" may be of a process that has died. */
export function withLiveness(record: RunRecord): RunRecord {
  if (!ACTIVE_STATUSES.includes(record.status) || isAlive(record)) return record;
  const reason = 'The process that ran it has stopped.';
  const ending: RunOutcome =
    record.status === 'undoing' ? failedUndo(reason) : { status: 'interrupted', reason };
  return { ...record, ...ending, progress: undefined };
}

export type RunOutcome = Pick<RunRecord, 'status' | 'reason' | 'diagnostic' | 'undoFailed'>;

export function failedUndo(cause: string): RunOutcome {
  return { status: 'failed', reason: `The undo did not finish; undo again. ${cause}`, undoFailed: true };
}

export async function readRun(ledger: Ledger, run: string): Promise<Versioned<RunRecord>> {
  const stored = await ledger.read<RunRecord>(recordId.run(run));
  if (!stored) throw new Problem('not_found', `There is no run ${run}.`);
  return stored;
}

export async function readResults(ledger: Ledger, record: RunRecord): Promise<FileResult[]> {
  const pages = Array.from({ length: Math.ceil(record.fileCount / PAGE_FILES) }, (_, page) =>
    ledger.read<FilesRecord>(recordId.files(record.run, page)),
  );
  const results = (await Promise.all(pages)).flatMap((page) => page?.record.files ?? []);
  if (isAlive(record)) return results;
  for (const { report } of results)
    if (report.status === 'waiting' || report.status === 'loading') report.status = 'stopped';
  return results;
}

export function withEvent(events: FileEvent[], event: FileEvent['event'], detail?: string): FileEvent[] {
  return [...events, { event, at: new Date().toISOString(), detail }].slice(-MOST_EVENTS);
}

const ATTENTION: FileStatus[] = [
  'failed',
  'held',
  'partial',
  'loading',
  'stopped',
  'waiting',
  'loaded',
  'undone',
];

export function byAttention(a: FileResult, b: FileResult): number {
  return ATTENTION.indexOf(a.report.status) - ATTENTION.indexOf(b.report.status);
}

type Totals = Pick<RunSummary, 'totals' | 'statuses' | 'indices'>;

/** Some of a run's files. It is made anew whenever one of them has made progress. */
interface ResultPage {
  /** The list that it is a part of, and where it starts. */
  all: RunFile[];
  from: number;
  revision?: number;
  totals?: Totals;
  isSaved?: boolean;
}

/** Unset where a file has none. */
function revisionOf(files: RunFile[]): number | undefined {
  let revision = 0;
  for (const file of files) {
    const own = 'result' in file ? file.revision : undefined;
    if (own === undefined) return undefined;
    revision = folded(revision, own);
  }
  return revision;
}

const filesOf = ({ all, from }: ResultPage) => all.slice(from, from + PAGE_FILES);

function addUp(parts: Totals[]): Totals {
  const totals = noCounts();
  const statuses: Totals['statuses'] = {};
  for (const part of parts) {
    addCounts(totals, part.totals);
    for (const [status, files] of Object.entries(part.statuses) as Array<[FileStatus, number]>)
      statuses[status] = (statuses[status] ?? 0) + files;
  }
  return { totals, statuses, indices: [...new Set(parts.flatMap(({ indices }) => indices))] };
}

function totalsOf(file: RunFile): Totals {
  const { report } = resultOf(file);
  return { totals: report, statuses: { [report.status]: 1 }, indices: [report.index] };
}

/** A run's file results, in pages. Only the pages that have changed are added up again, or written. */
export class FilePages {
  private pages: ResultPage[] = [];
  /** A digest of each page as it is stored. */
  private readonly saved: string[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly run: string,
  ) {}

  totalsOf(files: RunFile[]): Totals {
    return addUp(this.paged(files).map((page) => (page.totals ??= addUp(filesOf(page).map(totalsOf)))));
  }

  async save(files: RunFile[]): Promise<void> {
    const unsaved = [...this.paged(files).entries()].filter(([, { isSaved }]) => !isSaved);
    for (const some of slices(unsaved, PAGES_AT_ONCE, () => 1))
      await Promise.all([...some.map(([number, page]) => this.savePage(number, page)), nextTurn()]);
  }

  private async savePage(number: number, page: ResultPage): Promise<void> {
    const files = filesOf(page).map((file) => resultOf(file));
    const version = digest(files);
    if (version !== this.saved[number]) {
      const paths = files.flatMap(({ report, parts = [] }) => [report.path, ...parts]);
      const record: FilesRecord = { kind: 'files', run: this.run, paths, files };
      await this.ledger.put(recordId.files(this.run, number), record);
      this.saved[number] = version;
    }
    // Two saves may overlap, and the older may end last.
    const current = this.pages[number];
    if (current) current.isSaved = current === page;
  }

  private paged(all: RunFile[]): ResultPage[] {
    return (this.pages = Array.from({ length: Math.ceil(all.length / PAGE_FILES) }, (_, number) => {
      const page: ResultPage = { all, from: number * PAGE_FILES };
      const known = this.pages[number];
      page.revision = revisionOf(filesOf(page));
      return page.revision !== undefined && known?.revision === page.revision && known.all === all
        ? known
        : page;
    }));
  }
}

export const containing = (field: string, text: string): Json => ({
  wildcard: { [field]: { value: `*${text.replace(/[\\*?]/g, '\\$&')}*`, case_insensitive: true } },
});

/** The picker shows a path behind its root's name, and a data set is recorded without its parts. */
function matchingPath(text: string): Json {
  const names = text.split('/').filter(Boolean);
  const paths = [names, names.slice(1)].filter((some) => some.length > 0);
  const folders = paths.flatMap((some) => some.map((_, at) => some.slice(0, at + 1).join('/')));
  const within = paths.map((some) => ({ prefix: { paths: `${some.join('/')}/` } }));
  return { bool: { should: [containing('paths', text), { terms: { paths: folders } }, ...within] } };
}

export async function listRuns(
  ledger: Ledger,
  { status, offset = 0, limit = 50, ...sought }: Api['listRuns']['input'],
  current: (record: RunRecord) => RunSummary,
): Promise<Api['listRuns']['output']> {
  await ledger.refresh();
  const [file, index, user] = [sought.file, sought.index, sought.user].map((text) => text?.trim());
  const filter: Json[] = [{ term: { kind: 'run' } }];
  if (index) filter.push(containing('indices', index));
  if (user) filter.push(containing('user', user));
  if (file) {
    filter.push({ terms: { run: await ledger.runsOf([matchingPath(file)], MOST_MATCHES) } });
  }
  if (status) {
    // What a run that is stored as active has come to is known only by looking at it.
    const active = await ledger.search<RunRecord>([{ terms: { status: ACTIVE_STATUSES } }], {
      size: MOST_MATCHES,
    });
    const matches = active.records.flatMap(({ record }) =>
      current(record).status === status ? record.run : [],
    );
    const stored = ACTIVE_STATUSES.includes(status) ? [] : [{ term: { status } }];
    filter.push({ bool: { should: [{ terms: { run: matches } }, ...stored] } });
  }
  const page = { from: offset, size: limit, sort: [{ startedAt: 'desc' }] };
  const { records, total } = await ledger.search<RunRecord>(filter, page);
  return { runs: records.map(({ record }) => current(record)), total };
}

/** Forgets old runs and their events. Which rows are in which index is never forgotten. */
export async function trimHistory(ledger: Ledger, retentionDays: number): Promise<void> {
  const old = { range: { heartbeatAt: { lt: Math.floor(Date.now() - retentionDays * DAY_MS) } } };
  const { records } = await ledger.search<RunRecord>([old], { size: 1000 });
  const runs = records.filter(({ record }) => !isAlive(record)).map(({ record }) => record.run);
  if (runs.length > 0) await ledger.remove([{ terms: { kind: HISTORY_KINDS } }, { terms: { run: runs } }]);
}
