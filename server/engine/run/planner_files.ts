/** Asks a thread about the files of entries, many to a job, and blames a failure on its own entry alone. */
import { setImmediate } from 'timers/promises';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { addToGroup, slices } from '../batching';
import { addProfiles, type Profiles } from '../plan/profile';
import type { Entry, Part } from '../stores/entry';
import type { FileAddress, Outcome } from './jobs/inspect';
import type { Thread } from './workers';

export interface PlannedEntry {
  entry: Entry;
  /** For each part. */
  partRows: number[];
  /** Why it will not load. */
  problem?: string;
}

export interface PartFile {
  owner: PlannedEntry;
  part: Part;
  rows: number;
  /** With the part's constants. Files of one schema share one array. */
  schema: Column[];
}

const FILES_IN_JOB = 250;
const SAMPLED_FILES = 8;
/** A scan is cut into jobs of about this much of its files. A glance takes one short one. */
const SCAN_BYTES = 128 * 1024 * 1024;
const GLANCE = { bytes: 8 * 1024 * 1024, rows: 200_000 };

/** It lets the host's other work run, since a run may have 200,000 files. */
export async function groupBy<Item, Key>(
  items: Item[],
  keyOf: (item: Item) => Key,
): Promise<Map<Key, Item[]>> {
  const groups = new Map<Key, Item[]>();
  for (const [at, item] of items.entries()) {
    const key = keyOf(item);
    addToGroup(groups, key, item);
    if (at % 2000 === 1999) await setImmediate();
  }
  return groups;
}

export function addressOfFile({ owner, part }: Pick<PartFile, 'owner' | 'part'>): FileAddress {
  const { path, constants, processing } = part;
  return { store: owner.entry.store, path, constants, processing };
}

export function blame({ owner, part }: Pick<PartFile, 'owner' | 'part'>, problem: string): void {
  owner.problem ??= owner.entry.dataSet ? `${part.relativePath}: ${problem}` : problem;
}

/** A few files that have rows, evenly spaced from the first to the last. */
export function spreadOf<File extends { rows: number }>(files: File[]): File[] {
  const filled = files.filter(({ rows }) => rows > 0);
  if (filled.length <= SAMPLED_FILES) return filled;
  const step = (filled.length - 1) / (SAMPLED_FILES - 1);
  return Array.from({ length: SAMPLED_FILES }, (_, at) => filled[Math.round(at * step)]);
}

export class Inspector {
  constructor(
    private readonly thread: Thread,
    private readonly limits: Limits,
    private readonly signal?: AbortSignal,
  ) {}

  /** The readable files of `entries`, whose `partRows` it fills in. */
  async open(entries: PlannedEntry[]): Promise<Map<PlannedEntry, PartFile[]>> {
    const opened = new Map(entries.map((owner): [PlannedEntry, PartFile[]] => [owner, []]));
    const parts = entries.flatMap((owner) =>
      owner.problem ? [] : owner.entry.parts.map((part) => ({ owner, part })),
    );
    const bySignature = new Map<string, Column[]>();
    const shared = new WeakMap<Column[], Column[]>();
    const share = (schema: Column[]) => {
      if (!shared.has(schema)) {
        const signature = JSON.stringify(schema);
        bySignature.set(signature, bySignature.get(signature) ?? schema);
        shared.set(schema, bySignature.get(signature) ?? schema);
      }
      return shared.get(schema) ?? schema;
    };
    for (const some of slices(parts, FILES_IN_JOB, () => 1)) {
      const outcomes = await this.isolated(some.map(addressOfFile), (files) =>
        this.thread.call('readSchemas', files, this.limits),
      );
      outcomes.forEach((outcome, at) => {
        const file = some[at];
        file.owner.partRows.push('value' in outcome ? outcome.value.rows : 0);
        if ('problem' in outcome) blame(file, outcome.problem);
        else
          opened
            .get(file.owner)
            ?.push({ ...file, rows: outcome.value.rows, schema: share(outcome.value.schema) });
      });
    }
    return opened;
  }

  /** Samples the top-level columns at `addresses`. */
  async sample(files: PartFile[], addresses: string[], profiles: Profiles): Promise<void> {
    const requests = files.map((file) => ({ ...addressOfFile(file), addresses, share: 1 / files.length }));
    const outcomes = await this.isolated(requests, (some) =>
      this.thread.call('sampleProfiles', some, this.limits),
    );
    outcomes.forEach((outcome, at) =>
      'value' in outcome ? addProfiles(profiles, outcome.value) : blame(files[at], outcome.problem),
    );
  }

  /** Reads all of the top-level columns at `addresses`, or at a `glance` only their start. */
  async scan(files: PartFile[], addresses: string[], glance: boolean): Promise<Map<PartFile, Profiles>> {
    const found = new Map(files.map((file): [PartFile, Profiles] => [file, new Map()]));
    const ranges = glance ? firstRanges(files) : files.flatMap(rangesOf);
    for (const some of slices(ranges, SCAN_BYTES, ({ bytes }) => bytes)) {
      const requests = some.map(({ file, from, to }) => ({ ...addressOfFile(file), addresses, from, to }));
      const outcomes = await this.isolated(requests, (each) =>
        this.thread.call('scanProfiles', each, this.limits),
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
      if (!(error instanceof Problem)) throw error;
      if (items.length === 1) return [{ problem: error.message }];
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
