/** Gathers the facts for the decision: what each file holds now, and what it has put into the index before. */
import { posix } from 'path';
import { Problem } from '../../../common/problem';
import { mapInSlices } from '../basics/batching';
import { groupBy, sum } from '../basics/collections';
import { isSameLoad, versionsIn, type RecordedFile } from '../ledger/file_records';
import { KeyHistory } from '../ledger/key_history';
import type { LoadState } from '../ledger/load_state';
import { countDerived } from '../ledger/ownership';
import type { Version } from '../ledger/records';
import { syncedFiles } from '../ledger/sync_state';
import { NO_INDEX } from '../opensearch/index_probe';
import { allFields } from '../plan/field_tree';
import { exists, namesOf } from '../plan/target';
import type { Entry, Part } from '../sources/entry';
import { locationUnder, separatorOf } from '../stores/address';
import { pathWithin } from '../stores/names';
import type { FactsContext } from './context';
import type { Cause, Facts } from './decision';
import { Fingerprints } from './fingerprints';
import { Identifier, isStanding, placeOfPart, type IdentifiedPart } from './identify';
import { KnownRows } from './known_rows';

export interface PlannedFile {
  entry: Entry;
  partRows: number[];
  estimated?: boolean;
}

/** Earlier content whose rows, from row `from` on, are in the index. */
export interface Outdated {
  file: RecordedFile;
  version: Version;
  /** Unset where the rows came with a copy of an index, and the ledger has no record of them here. */
  load?: LoadState;
  from: number;
  rows: number;
  cause: Cause;
}

export interface Member<File> {
  file: File;
  parts: IdentifiedPart[];
  /** The decision is about it. Otherwise it only lies beside files that have changed. */
  affected: boolean;
}

/** What is decided as one: a file, a data set, or the parts that lie in a folder with no marker. */
export interface Unit<File> {
  members: Array<Member<File>>;
  outdated: Outdated[];
  /** What the other parts of its data set hold, where the run gets only some. */
  others: Array<{ file: RecordedFile; version: Version }>;
  facts: Facts;
}

/** What a workbook gives while no sheet is named may be the rows of any sheet that is named at another time. */
async function otherNames(
  known: KnownRows,
  { part, file, version }: IdentifiedPart,
): Promise<RecordedFile[]> {
  if (version.workbook) return [await known.file(version.workbook)];
  return part.read?.format === 'xlsx' ? known.filesOfSet(file.record.location) : [];
}

export class FactFinder {
  private readonly fingerprints: Fingerprints;
  private readonly identifier: Identifier;
  private synced?: ReturnType<typeof syncedFiles>;

  constructor(private readonly context: FactsContext) {
    const { thread, config, resolver, fingerprints, run } = context;
    this.fingerprints = new Fingerprints(thread, config.limits, resolver, fingerprints, run?.stop.signal);
    this.identifier = new Identifier(context, this.fingerprints);
  }

  /** The ledger and the index as they are now. */
  async look(): Promise<KnownRows> {
    const { ledger, probe, plan, target, run } = this.context;
    const now = run || exists(target) ? await probe.snapshot() : NO_INDEX;
    const history = plan.id === undefined ? undefined : await KeyHistory.of(ledger, { probe, now });
    return new KnownRows(ledger, { probe, now }, history !== undefined, run?.id);
  }

  /** A lone file that its path has always had. No rows can have moved from it, so no other file bears on it. */
  async standsAlone(known: KnownRows, { entry }: PlannedFile): Promise<boolean> {
    const [part] = entry.parts;
    const { location, set } = placeOfPart(entry, part);
    if (entry.location === undefined || set !== undefined) return false;
    const { versions } = (await known.file(location)).record;
    return versions.length > 0 && versions.every(({ stamp, departed }) => stamp === part.stamp && !departed);
  }

  /** A file that cannot be read is handed to `fail`, and is in no unit. */
  async gather<File extends PlannedFile>(
    known: KnownRows,
    files: File[],
    fail: (file: File, part: Part, problem: string) => void,
  ): Promise<Array<Unit<File>>> {
    const failed = new Set<File>();
    const byFile = new Map(files.map((file): [File, IdentifiedPart[]] => [file, []]));
    const all = files.flatMap((file) =>
      file.entry.parts.map((part, n) => ({ file, part, rows: file.partRows[n] })),
    );
    const found = await mapInSlices(all, ({ file, part, rows }) =>
      this.identifier.identify(known, file.entry, part, rows, file.estimated).catch((error) => {
        if (!(error instanceof Problem) || error.kind !== 'bad_source') throw error;
        failed.add(file);
        fail(file, part, error.message);
      }),
    );
    found.forEach((part, n) => part && byFile.get(all[n].file)?.push(part));
    const members = [...byFile]
      .filter(([file]) => !failed.has(file))
      .map(([file, parts]) => ({ file, parts, affected: false }));
    const parts = members.flatMap((member) => member.parts);
    this.identifier.shareTexts(parts);
    const moved = new Set(
      parts.flatMap(({ movedFrom, version }) => movedFrom.map((id) => id + version.identity)),
    );

    const groups = await groupBy(members, ({ file, parts: [first] }) =>
      first.part.relativePath && !file.entry.whole?.others ? file : (first.version.set ?? first.file.id),
    );
    return mapInSlices([...groups.values()], (group) => this.unitOf(known, group, moved));
  }

  private async unitOf<File extends PlannedFile>(
    known: KnownRows,
    members: Array<Member<File>>,
    moved: Set<string>,
  ): Promise<Unit<File>> {
    const { plan, run } = this.context;
    const parts = members.flatMap((member) => member.parts);
    const byFile = await groupBy(parts, ({ file }) => file);
    const { whole } = members[0].file.entry;
    const absent = await this.lostParts(known, members[0].file.entry, parts[0].version.set, byFile);
    const live = new Set(whole?.others?.paths.map((path) => locationUnder(whole.location, path)));
    const lost = absent.filter(({ record }) => !live.has(record.location));
    const others = absent.flatMap((file) => {
      const version = file.record.versions.filter(({ index }) => index === plan.index).at(-1);
      return version && live.has(file.record.location) ? [{ file, version }] : [];
    });
    const outdatedOf = (file: RecordedFile) => this.outdatedAt(known, file, byFile.get(file) ?? [], moved);
    const outdated = (await mapInSlices([...byFile.keys(), ...lost], outdatedOf)).flat();
    for (const current of byFile.values())
      for (const other of await otherNames(known, current[0]))
        outdated.push(...(await this.outdatedAt(known, other, current, moved)));

    const isSettled = (part: IdentifiedPart) =>
      part.growth !== undefined || part.movedFrom.length > 0 || isStanding(part);
    const changed = await groupBy(outdated, ({ file }) => file);
    for (const member of members)
      member.affected =
        members.length === 1 || member.parts.some((part) => !isSettled(part) || changed.has(part.file));
    if (!members.some(({ affected }) => affected)) for (const member of members) member.affected = true;

    // With an id column, the contents that one path has had mostly have the same ids.
    const lengthOf = ({ from, rows }: Outdated) => from + rows;
    const rowsOf = (old: Outdated[]) =>
      plan.id === undefined ? sum(old, lengthOf) : Math.max(...old.map(lengthOf));
    const isCounted = ({ file }: IdentifiedPart) =>
      changed.get(file)?.some(({ from }) => plan.id !== undefined || from > 0);
    const unchanged = parts.filter((part) => isSettled(part) && !isCounted(part));
    const included = new Set(allFields(plan.fields).flatMap(({ key, include }) => (include ? key : [])));
    const excludedFrom = (part: IdentifiedPart) =>
      part.load?.record.excluded?.filter((key) => included.has(key)) ?? [];
    const leftOut = new Set<string>();
    for (const part of parts)
      if (excludedFrom(part).length > 0 && (await known.hasRows(part.load as LoadState)))
        for (const key of excludedFrom(part)) leftOut.add(key);

    const facts: Facts = {
      rows: sum(parts, ({ version }) => version.rows),
      present: !run || leftOut.size > 0 ? await this.countPresent(known, parts) : undefined,
      grown: parts.some(({ growth }) => growth),
      outdated: outdated.map(({ rows, version, cause }) => ({
        rows,
        kept: version.keptBy !== undefined,
        cause,
      })),
      rowsBefore:
        sum([...changed.values()], rowsOf) +
        sum(
          [...unchanged, ...others.filter(({ version }) => !version.provisional)],
          ({ version }) => version.rows,
        ),
      otherRows: whole?.others?.awaited ? Infinity : sum(others, ({ version }) => version.rows),
      leftOut: [...leftOut],
      synced: await this.isSynced(known, parts),
      sameName: [...byFile.values()].some((same) =>
        same.some(({ version }) => version.hash !== same[0].version.hash),
      ),
      operation: plan.id === undefined ? undefined : plan.operation,
    };
    return { members, outdated, others, facts };
  }

  private async isSynced({ index: { now } }: KnownRows, parts: IdentifiedPart[]): Promise<boolean> {
    const { ledger, plan } = this.context;
    if (now.count === 0) return false;
    const { key, has } = await (this.synced ??= syncedFiles(ledger, plan.index, now));
    if (key !== undefined && key === plan.id) return false;
    return parts.some(({ file, part, version }) => has(file.record.location, part.bytes, version.rows));
  }

  /** Members of the set that have gone. Parts that were not picked, or were filtered out, have not. */
  private async lostParts(
    known: KnownRows,
    entry: Entry,
    set: string | undefined,
    found: Map<RecordedFile, unknown>,
  ): Promise<RecordedFile[]> {
    const { whole, parts } = entry;
    const { relativePath } = parts[0];
    if (set === undefined || (relativePath && whole?.within === relativePath)) return [];
    const others = (await known.filesOfSet(set)).filter((file) => !found.has(file));
    const locations = others.map(({ record }) => record.location);
    if (!relativePath) {
      const gone = await Promise.all(locations.map((location) => this.fingerprints.isGone(location)));
      return others.filter((_, n) => gone[n]);
    }
    const picked = locationUnder(set, whole?.within ?? '');
    const paths = locations.map((location) => pathWithin(picked, location, separatorOf(picked)));
    const names = paths.map((path) => posix.basename(path ?? ''));
    const matches =
      whole?.filter && others.length > 0
        ? await this.context.thread.call('matchFilter', whole.filter, names)
        : undefined;
    return others.filter((_, n) => paths[n] !== undefined && matches?.[n] !== false);
  }

  /** The earlier contents of a path whose rows are in the index. `current` is empty for a part that has gone. */
  private async outdatedAt(
    known: KnownRows,
    file: RecordedFile,
    current: IdentifiedPart[],
    moved: Set<string>,
  ): Promise<Outdated[]> {
    if (current.some(({ rotated }) => rotated)) return [];
    const originOf = ({ origin, hash }: Version) => origin ?? hash;
    const isReprocessed = (old: Version) =>
      current.some(
        ({ version }) =>
          (old.origin ?? version.origin) &&
          originOf(old) === originOf(version) &&
          old.identity !== version.identity,
      );
    // What a flow took away has no bearing on the next file, unless it is put back after the flow was edited.
    const counts = (old: Version) =>
      !moved.has(file.id + old.identity) &&
      (!old.departed || (isReprocessed(old) && current[0].version.recipe !== old.recipe));
    // Of the versions of one load, the longest stands for all, and of those the latest.
    const sorted = versionsIn(file.record, namesOf(this.context.target))
      .filter(counts)
      .reverse()
      .sort((a, b) => b.rows - a.rows);
    const earlier = sorted.filter((old, at) => sorted.findIndex((other) => isSameLoad(old, other)) === at);

    const found = await Promise.all(
      earlier.map(async (old): Promise<Outdated[]> => {
        const same = current.filter(({ version }) => isSameLoad(version, old));
        if (same.some(({ growth }) => growth)) return [];
        const from = Math.max(0, ...same.map(({ version }) => version.rows));
        if (from >= old.rows) return [];
        const load = await known.load(old);
        const rows = await this.countOld(known, file, old, load, from);
        const otherIds = current.some(
          ({ version }) => version.idField !== old.idField || version.hash === old.hash,
        );
        const cause =
          current.length === 0
            ? 'lost_parts'
            : isReprocessed(old)
              ? 'reprocessed'
              : otherIds
                ? 'other_ids'
                : 'changed';
        return rows > 0 ? [{ file, version: old, load, from, rows, cause }] : [];
      }),
    );
    return found.flat();
  }

  /** Rows that the path no longer counts on are not its own, unless no other path does either. */
  private async countOld(
    known: KnownRows,
    file: RecordedFile,
    old: Version,
    load: LoadState | undefined,
    from: number,
  ): Promise<number> {
    const sources = load?.record.sources ?? [];
    const own = sources.find((source) => source.file === file.id);
    if (load && own) return own.rows > from ? known.count(load, { from, to: own.rows }) : 0;
    if (sources.length > 0 || !(await known.seemsPresent(old))) return 0;
    return countDerived(old.identity, known.index, { from, to: old.rows });
  }

  async countPresent(known: KnownRows, parts: IdentifiedPart[]): Promise<number> {
    const counts = await mapInSlices(parts, ({ load, version, growth }) =>
      load ? known.count(load, { to: growth?.keep ?? version.rows }) : 0,
    );
    return sum(counts, (count) => count);
  }
}
