/** Reads schemas and samples in a thread, many files to a job. A bad file fails only its own entry. */
import { posix } from 'path';
import type { Limits } from '../../../common/limits';
import type { PlanOptions } from '../../../common/options';
import { type Diagnostic, type Notice, Problem, textOf } from '../../../common/problem';
import type { Outlook } from '../../../common/plan';
import type { Column } from '../../../common/values';
import { slices } from '../basics/batching';
import { getOrCreate } from '../basics/collections';
import { addProfiles, type Profiles } from '../plan/profile';
import type { Entry, Part, ReadSettings } from '../sources/entry';
import { isOutage } from '../stores/problems';
import type { FileAddress, Outcome, readSchemas } from '../worker/thread/inspect';
import type { Thread } from '../worker/pool';
import { differingHeaders } from './headers';

export interface PlannedEntry {
  entry: Entry;
  /** For each part. */
  partRows: number[];
  /** Some of `partRows` come from a glance. */
  estimated?: boolean;
  /** Set in a preview that has asked the cluster. */
  outlook?: Outlook;
  notices?: string[];
  /** The `notices` that have remedies, as data, by their text. */
  suggestions?: Map<string, Diagnostic>;
  /** Why it will not load, in words and as data. */
  problem?: string;
  diagnostic?: Diagnostic;
}

export interface PartFile {
  owner: PlannedEntry;
  part: Part;
  rows: number;
  /** With the part's constants. Files of one schema share one array. */
  schema: Column[];
  /** What its reader said of it. */
  notices?: Notice[];
}

const FILES_IN_JOB = 250;
const MOST_NOTICES = 20;
const SAMPLED_FILES = 8;
/** With those that are added for a column that the others lack. */
export const MOST_SAMPLED_FILES = 24;
/** A scan is cut into jobs of about this much of its files. A glance takes one short one. */
const SCAN_BYTES = 128 * 1024 * 1024;
const GLANCE = { bytes: 8 * 1024 * 1024, rows: 200_000 };

export function addressOfFile({ owner, part }: Pick<PartFile, 'owner' | 'part'>): FileAddress {
  const { path, constants, processing, read } = part;
  return { store: owner.entry.store, path, constants, processing, read };
}

export function blame({ owner, part }: Pick<PartFile, 'owner' | 'part'>, cause: Notice): void {
  if (owner.problem !== undefined) return;
  const problem = typeof cause === 'string' ? { code: 'bad_source', message: cause } : cause;
  const where = owner.entry.dataSet ? `${part.relativePath}: ` : '';
  owner.diagnostic = { ...problem, message: where + problem.message };
  owner.problem = textOf(owner.diagnostic);
}

export function addNotice(owner: PlannedEntry, notice: Notice): void {
  const text = textOf(notice);
  const notices = (owner.notices ??= []);
  if (notices.length >= MOST_NOTICES || notices.includes(text)) return;
  notices.push(text);
  if (typeof notice !== 'string') (owner.suggestions ??= new Map()).set(text, notice);
}

/** The keys of the fields that are left out. Unset where there are none. */
export function excludedBy({ fields = {} }: PlanOptions = {}): string[] | undefined {
  const keys = Object.keys(fields).filter((key) => fields[key].include === false);
  return keys.length > 0 ? keys : undefined;
}

/** A few files that have rows, evenly spaced from the first to the last. */
export function spreadOf<File extends { rows: number }>(files: File[]): File[] {
  const filled = files.filter(({ rows }) => rows > 0);
  if (filled.length <= SAMPLED_FILES) return filled;
  const step = (filled.length - 1) / (SAMPLED_FILES - 1);
  return Array.from({ length: SAMPLED_FILES }, (_, at) => filled[Math.round(at * step)]);
}

export class Inspector {
  private readonly bySignature = new Map<string, Column[]>();
  private readonly layouts = new Map<string, string>();
  private readonly interned = new WeakMap<Column[], Column[]>();

  constructor(
    private readonly thread: Thread,
    private readonly limits: Limits,
    private readonly signal?: AbortSignal,
  ) {}

  /** The readable files of `entries`. It fills in their `partRows`, and how each part is `read`. */
  async open(entries: PlannedEntry[], options?: PlanOptions): Promise<Map<PlannedEntry, PartFile[]>> {
    const excluded = excludedBy(options);
    const opened = new Map(entries.map((owner): [PlannedEntry, PartFile[]] => [owner, []]));
    const parts = entries.flatMap((owner) =>
      owner.problem ? [] : owner.entry.parts.map((part) => ({ owner, part })),
    );
    for (const { owner, part } of parts) {
      const { dataSet, name } = owner.entry;
      part.read = Object.assign({ name: dataSet ? posix.basename(part.relativePath) : name }, part.read, {
        excluded,
      });
    }
    await this.readSchemas(parts, ({ owner, part }, outcome) => {
      owner.partRows.push('value' in outcome ? outcome.value.rows : 0);
      if ('problem' in outcome) return blame({ owner, part }, outcome.problem);
      const {
        rows,
        schema,
        partial,
        divisible,
        notices = [],
        identityOptions,
        format,
        layout,
      } = outcome.value;
      // Unlike a spread, this lets the settings of all parts share one shape in memory.
      part.read = Object.assign({}, part.read, { format, rows, divisible, identityOptions });
      part.read.layout = layout && getOrCreate(this.layouts, layout, () => layout);
      owner.estimated ||= partial;
      notices.forEach((notice) => addNotice(owner, notice));
      opened.get(owner)?.push({ owner, part, rows, schema, notices });
    });
    // A list that has grown keeps room for more.
    for (const owner of entries) owner.partRows = owner.partRows.slice();
    for (const [file, problem] of differingHeaders([...opened.values()].flat())) blame(file, problem);
    return opened;
  }

  /** From now on these columns are read as they were written, or as the type that is chosen for them. */
  async readAs(files: PartFile[], how: Pick<ReadSettings, 'asText' | 'asTypes'>): Promise<void> {
    const changing = files.filter(({ schema }) => how.asTypes ?? schema.some(({ inferred }) => inferred));
    for (const { owner, part, notices = [] } of changing) {
      part.read = { ...part.read, ...how };
      owner.notices &&= owner.notices.filter((text) => !notices.some((notice) => textOf(notice) === text));
    }
    await this.readSchemas(changing, (file, outcome) => {
      if ('problem' in outcome) return blame(file, outcome.problem);
      file.schema = outcome.value.schema;
      file.notices = outcome.value.notices;
      file.notices?.forEach((notice) => addNotice(file.owner, notice));
    });
  }

  private async readSchemas<File extends Pick<PartFile, 'owner' | 'part'>>(
    files: File[],
    take: (file: File, outcome: Awaited<ReturnType<typeof readSchemas>>[number]) => void,
  ): Promise<void> {
    for (const some of slices(files, FILES_IN_JOB, () => 1)) {
      const outcomes = await this.isolated(some.map(addressOfFile), (each) =>
        this.thread.callUntil(this.signal, 'readSchemas', each, this.limits),
      );
      outcomes.forEach((outcome, at) => {
        if ('value' in outcome) outcome.value.schema = this.shared(outcome.value.schema);
        take(some[at], outcome);
      });
    }
  }

  /** Equal schemas share one array. */
  private shared(schema: Column[]): Column[] {
    return getOrCreate(this.interned, schema, () =>
      getOrCreate(this.bySignature, JSON.stringify(schema), () => schema),
    );
  }

  /** Samples the top-level columns at `addresses`. */
  async sample(files: PartFile[], addresses: string[]): Promise<Map<PartFile, Profiles>> {
    const found = new Map<PartFile, Profiles>();
    const share = 1 / Math.min(files.length, MOST_SAMPLED_FILES);
    for (const some of slices(files, MOST_SAMPLED_FILES, () => 1)) {
      const requests = some.map((file) => ({ ...addressOfFile(file), addresses, share }));
      const outcomes = await this.isolated(requests, (each) =>
        this.thread.callUntil(this.signal, 'sampleProfiles', each, this.limits),
      );
      outcomes.forEach((outcome, at) =>
        'value' in outcome ? found.set(some[at], outcome.value) : blame(some[at], outcome.problem),
      );
    }
    return found;
  }

  /** Reads all of the top-level columns at `addresses`, or at a `glance` only their start. */
  async scan(files: PartFile[], addresses: string[], glance: boolean): Promise<Map<PartFile, Profiles>> {
    const found = new Map(files.map((file): [PartFile, Profiles] => [file, new Map()]));
    const ranges = glance ? firstRanges(files) : files.flatMap(rangesOf);
    for (const some of slices(ranges, SCAN_BYTES, ({ bytes }) => bytes)) {
      const requests = some.map(({ file, from, to }) => ({ ...addressOfFile(file), addresses, from, to }));
      const outcomes = await this.isolated(requests, (each) =>
        this.thread.callUntil(this.signal, 'scanProfiles', each, this.limits),
      );
      outcomes.forEach((outcome, at) => {
        const { file } = some[at];
        if ('problem' in outcome) blame(file, outcome.problem);
        else addProfiles(found.get(file) ?? new Map(), outcome.value);
      });
    }
    return found;
  }

  /** A file that traps the thread takes its whole job down, so a failed job is halved until that file is alone. */
  private async isolated<Item, Value>(
    items: Item[],
    job: (items: Item[]) => Promise<Array<Outcome<Value>>>,
  ): Promise<Array<Outcome<Value>>> {
    this.signal?.throwIfAborted();
    if (items.length === 0) return [];
    try {
      return await job(items);
    } catch (error) {
      if (this.signal?.aborted || !(error instanceof Problem) || isOutage(error)) throw error;
      if (items.length === 1) return [{ problem: error.diagnostic }];
      const half = Math.ceil(items.length / 2);
      return [
        ...(await this.isolated(items.slice(0, half), job)),
        ...(await this.isolated(items.slice(half), job)),
      ];
    }
  }
}

function rangeOf(file: PartFile, from: number, rows: number) {
  const to = Math.min(file.rows, from + rows);
  return { file, from, to, bytes: (file.part.bytes * (to - from)) / file.rows };
}

const rowsIn = (file: PartFile, bytes: number) => Math.ceil((file.rows * bytes) / file.part.bytes);

function rangesOf(file: PartFile) {
  const step = Math.min(rowsIn(file, SCAN_BYTES), 20_000_000);
  return Array.from({ length: Math.ceil(file.rows / step) || 0 }, (_, at) => rangeOf(file, at * step, step));
}

function firstRanges(files: PartFile[]) {
  const some = spreadOf(files);
  return some.map((file) =>
    rangeOf(file, 0, Math.ceil(Math.min(rowsIn(file, GLANCE.bytes), GLANCE.rows) / some.length)),
  );
}
