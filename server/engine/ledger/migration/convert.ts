/** Turns the records of format 1 into those of format 2. */
import type { Json } from '../../../../common/plan';
import { addToGroup, getOrCreate } from '../../basics/collections';
import { placeOf, uploadLocation } from '../file_records';
import { flowRecordId, type LoadedFile } from '../flow_records';
import {
  recordId,
  type LoadRecord,
  type LoadSource,
  type RequestRecord,
  type RunRecord,
  type Version,
} from '../records';
import type { SealedLedger } from './sealed';

/** What one path, or one whole data set, had given to one index. */
export interface OldSource {
  index: string;
  location: string;
  versions: Array<
    Pick<Version, 'stamp' | 'hash' | 'origin' | 'recipe'> & {
      relativePath: string;
      load: string;
      role: 'current' | 'appended' | 'replacing' | 'departed';
    }
  >;
}

type OldLoad = Omit<LoadRecord, 'sources'> & { sources: string[] };

export interface PlacedVersion {
  location: string;
  version: Version;
}

/** Stood for all uploads among a load's sources. */
const UPLOAD = 'upload';
const LOCAL_STAMP = /^(\d+)-\d+-\d+-\d+$/;
const ANSWERED = /^\w+(exception|error): |^The request is larger/;
const MOST_CACHED = 1000;

function rename(object: unknown, names: Record<string, string>): void {
  const fields = object as Json | undefined;
  for (const [from, to] of Object.entries(names)) {
    if (!fields || !(from in fields)) continue;
    fields[to] = fields[from];
    delete fields[from];
  }
}

const listAt = (value: unknown) => (value ?? []) as Json[];
const renamePart = ({ part }: Json) => rename((part as Json).read, { bearing: 'identityOptions' });

export class Converter {
  /** A data set's record is needed once for each of its parts. */
  private readonly sources = new Map<
    string,
    Promise<{ source?: OldSource; byLoad: Map<string, string[]> }>
  >();

  constructor(private readonly old: SealedLedger) {}

  /** The versions that a record adds to file records. */
  async versionsOf(record: Json): Promise<PlacedVersion[]> {
    if (record.kind === 'source') return this.versionsOfSource(record as unknown as OldSource);
    if (record.kind !== 'load') return [];
    const { sources, path, index, identity, idField, rows } = record as unknown as OldLoad;
    const version = { index, identity, idField, rows, stamp: '', hash: '' };
    return sources.includes(UPLOAD) ? [{ location: uploadLocation(path), version }] : [];
  }

  /** Changes the record in place. */
  async convert(id: string, record: Json): Promise<void> {
    if (record.kind === 'load') await this.convertLoad(id, record as unknown as OldLoad);
    if (record.kind === 'block')
      record.answered = (record.reasons as string[]).flatMap((reason, at) =>
        ANSWERED.test(reason) ? at : [],
      );
    if (record.kind === 'files') await this.convertFiles(record);
    if (record.kind === 'flow') rename(record, { recipe: 'definition', tray: 'inboxFolder' });
    if (record.kind === 'flow_activity')
      for (const instance of Object.values(record.instances as Json))
        rename(instance, { standing: 'continuous' });
    if (record.kind === 'flow_file') await this.convertFlowFile(record);
  }

  private async versionsOfSource({ index, location: base, versions }: OldSource): Promise<PlacedVersion[]> {
    const loads = await Promise.all(versions.map(({ load }) => this.old.read<OldLoad>(load)));
    const newest = loads.filter((_, n) => versions[n].role === 'current').at(-1);
    const lastOld = loads.reduce(
      (at, load, n) => Math.max(at, versions[n].role === 'replacing' ? (load?.at ?? 0) : 0),
      0,
    );
    return versions.flatMap(({ relativePath, stamp, hash, origin, recipe, role }, n) => {
      const load = loads[n];
      // The run stopped before it sent any of this content.
      if (!load) return [];
      const { location, set } = placeOf(base, relativePath);
      const bytes = (origin ?? hash) === hash && LOCAL_STAMP.exec(stamp)?.[1];
      const { identity, idField, rows } = load;
      const version: Version = { index, identity, idField, rows, stamp, hash, origin, recipe };
      if (bytes) version.text = { bytes: Number(bytes), hash };
      if (role === 'departed') version.departed = true;
      else version.set = set;
      if (role === 'appended') version.keptBy = newest?.runs[0] ?? load.runs[0];
      if (role === 'current' && lastOld > 0 && load.at > lastOld) version.provisional = true;
      return { location, version };
    });
  }

  /** Format 1 did not say which run came from which path, so every run counts for each. */
  private async convertLoad(id: string, load: OldLoad): Promise<void> {
    const { path, rows, runs, idField } = load;
    const locations = await Promise.all(
      load.sources.map(async (source) =>
        source === UPLOAD ? uploadLocation(path) : ((await this.source(source)).byLoad.get(id) ?? []),
      ),
    );
    const sources = [...new Set(locations.flat())].map((location, n): LoadSource => ({
      file: recordId.file(location),
      path: n === 0 ? path : location,
      rows,
      runs,
    }));
    const { request } = (await this.old.read<RequestRecord>(recordId.request(runs[0]))) ?? {};
    const fields = { ...request?.options?.fields, ...request?.plans?.[load.index]?.fields };
    const excluded = Object.keys(fields).filter((key) => fields[key].include === false);
    Object.assign(load, { sources, excluded, finished: idField === undefined ? {} : load.finished });
  }

  /** Notices could quote the values of columns that were left out, so those of such a run are dropped. */
  private async convertFiles({ run, files }: Json): Promise<void> {
    const [asked, summary] = await Promise.all([
      this.old.read<RequestRecord>(recordId.request(run as string)),
      this.old.read<RunRecord>(recordId.run(run as string)),
    ]);
    const flow = summary?.flow && (await this.old.read<Json>(flowRecordId.flow(summary.flow)));
    const options = JSON.stringify([asked?.request, flow]);
    const leftOut =
      /"include":false|"processors":\[\{/.test(options) || (summary?.flow !== undefined && !flow);
    for (const { rejects, report } of listAt(files)) {
      listAt(rejects).forEach(renamePart);
      if (leftOut) delete (report as Json).notices;
    }
  }

  private async convertFlowFile(record: Json): Promise<void> {
    const sent = record.sent as Json | undefined;
    rename(record, { leaving: 'finalizing' });
    rename(sent, { pieces: 'mergeInputs', begun: 'reserved', doubt: 'holdReason', rest: 'resume' });
    listAt(sent?.mergeInputs).forEach(renamePart);
    const resume = sent?.resume as Json | undefined;
    rename(resume, { lines: 'results' });
    if (record.finalizing) record.finalizing = await this.loadedFiles(record.finalizing);
    if (resume) resume.sources = await this.loadedFiles(resume.sources);
  }

  private async loadedFiles(parts: unknown): Promise<LoadedFile[]> {
    const files = (parts as Array<{ source: string; relativePath: string }>).map(async (part) => {
      const { source } = await this.source(part.source);
      return source
        ? { file: recordId.file(placeOf(source.location, part.relativePath).location), index: source.index }
        : [];
    });
    return (await Promise.all(files)).flat();
  }

  private source(id: string) {
    if (this.sources.size > MOST_CACHED) this.sources.clear();
    return getOrCreate(this.sources, id, async () => {
      const source = await this.old.read<OldSource>(id);
      const byLoad = new Map<string, string[]>();
      for (const { load, relativePath } of source?.versions ?? [])
        addToGroup(byLoad, load, placeOf(source?.location as string, relativePath).location);
      return { source, byLoad };
    });
  }
}
