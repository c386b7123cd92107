/**
 * Says which load a file's rows belong to, and so which ids they get. Mostly that follows from its content alone.
 * But text that has grown, or has been rotated or compressed, goes on with the load of what it was.
 */
import { getOrCreate } from '../basics/collections';
import { digest } from '../basics/digest';
import { fileIdentity } from '../documents/ids';
import {
  isSameLoad,
  isSameVersion,
  placeOf,
  uploadLocation,
  versionsIn,
  type RecordedFile,
} from '../ledger/file_records';
import { growthKey, latestOf, standsFor, type Growth } from '../ledger/growth';
import type { LoadState } from '../ledger/load_state';
import type { FileRecord, TextVersion, Version } from '../ledger/records';
import { namesOf } from '../plan/target';
import type { Entry, Part } from '../sources/entry';
import type { FactsContext } from './context';
import { isText, type Fingerprint, type Fingerprints } from './fingerprints';
import type { KnownRows } from './known_rows';

/** So many other paths of the same content are looked at, to tell a move from a copy. */
const MOST_TWINS = 20;

export interface IdentifiedPart {
  part: Part;
  file: RecordedFile;
  /** Its content as it is now. */
  version: Version;
  /** Unset if that content was never loaded here. */
  load?: LoadState;
  growth?: Growth;
  /** The file records of the paths that had these rows, and no longer have them. */
  movedFrom: string[];
  /** One of those paths has new content, as when numbered log files each move up by one. */
  rotated: boolean;
}

interface Candidate {
  file: RecordedFile;
  version: Version & { text: TextVersion };
}

/** Each sheet that the user names counts as a file of its own, however many others its workbook has today. */
export function placeOfPart(entry: Entry, part: Part): ReturnType<typeof placeOf> & { workbook?: string } {
  const base = entry.whole?.location ?? entry.location;
  const { location, set } =
    base === undefined
      ? { location: uploadLocation(entry.path), set: undefined }
      : placeOf(base, part.relativePath);
  const sheet = part.read?.format === 'xlsx' ? part.read.options?.sheet?.toLowerCase() : undefined;
  return sheet === undefined
    ? { location, set }
    : { location: `${location}\0${sheet}`, set, workbook: location };
}

/** Its path has had this very content for good, and still counts on its rows. */
export function isStanding({ file, version, load }: IdentifiedPart): boolean {
  const stored = file.record.versions.find((old) => isSameVersion(old, version));
  const counts =
    version.rows === 0 || load?.record.sources.some((source) => source.file === file.id) === true;
  return stored !== undefined && !stored.provisional && !stored.departed && counts;
}

const isCountedOn = ({ load }: IdentifiedPart) => Boolean(load?.record.sources.length);
const suffixOf = ({ record }: RecordedFile) => record.location.split('\0')[1];

export class Identifier {
  /** Of this run: the part that each text was first met in, and the content that each load is growing to. */
  private readonly byText = new Map<string, Pick<IdentifiedPart, 'version' | 'load' | 'growth'>>();
  private readonly growing = new Map<string, string>();
  /** Resolves once every part that was asked about so far is identified. */
  private identified = Promise.resolve();
  /** So that files that are read alike share one string. */
  private readonly readings = new Map<string, string>();

  constructor(
    private readonly context: FactsContext,
    private readonly fingerprints: Fingerprints,
  ) {}

  /** `estimated`: the preview has read only the start of the file, so `rows` is a guess. */
  identify(known: KnownRows, entry: Entry, part: Part, rows: number, estimated = false) {
    const earlier = this.identified;
    const found = this.find(known, entry, part, rows, estimated, earlier);
    this.identified = found.then(
      () => earlier,
      () => earlier,
    );
    return found;
  }

  private async find(
    known: KnownRows,
    entry: Entry,
    part: Part,
    rows: number,
    estimated: boolean,
    earlier: Promise<void>,
  ): Promise<IdentifiedPart> {
    const { location, set, workbook } = placeOfPart(entry, part);
    const file = await known.file(location);
    const fingerprint = this.remembered(file.record, part) ?? (await this.fingerprints.of(entry.store, part));
    const version = Object.assign(this.versionOf(part, fingerprint, rows), { set, workbook });
    const found: IdentifiedPart = { part, file, version, movedFrom: [], rotated: false };
    if (estimated)
      version.rows = file.record.versions.find(({ hash }) => hash === version.hash)?.rows ?? rows;

    await this.findOwnLoad(known, found, estimated);
    const isLoaded = async () =>
      found.load !== undefined && standsFor(found.load.record, version) && known.hasRows(found.load);
    if (version.text && !known.isEmpty && !(await isLoaded()))
      await this.findEarlierText(known, found, entry, fingerprint, earlier);
    await this.findMoves(known, found);
    return found;
  }

  /** Equal texts of one run share their rows, as equal files do: those of one that has some in the index, if any has. */
  shareTexts(parts: IdentifiedPart[]): void {
    for (const part of parts) if (isCountedOn(part)) this.shareText(part);
    for (const part of parts) if (!isCountedOn(part)) this.shareText(part);
  }

  private shareText(found: IdentifiedPart): void {
    const key = found.version.text?.identity;
    if (key === undefined) return;
    const first = this.byText.get(key);
    if (!first) this.byText.set(key, { version: found.version, load: found.load, growth: found.growth });
    else if (!isCountedOn(found)) {
      found.version.identity = first.version.identity;
      Object.assign(found, { load: first.load, growth: first.growth });
    }
  }

  private remembered({ versions }: FileRecord, part: Part): Fingerprint | undefined {
    const same = versions.filter(({ stamp, departed }) => stamp === part.stamp && !departed);
    if (!isText(part)) return same[0] && { hash: same[0].hash };
    const { hash, text } = same.find((version) => version.text?.reading === readingOf(part)) ?? {};
    return hash && text ? { hash, text: { ...text, heads: text.head ? [text.head] : [] } } : undefined;
  }

  private versionOf(part: Part, { hash, text }: Fingerprint, rows: number): Version {
    const { index, id } = this.context.plan;
    const { stamp, processing, read } = part;
    const identity = fileIdentity(hash, part);
    const isPlain = text?.hash === hash;
    const reading = text && readingOf(part);
    return {
      index,
      identity,
      idField: id,
      rows,
      stamp,
      hash,
      origin: (processing || read?.identityOptions) && (processing?.origin ?? hash),
      recipe: processing?.recipe,
      text: text && {
        bytes: text.bytes,
        hash: isPlain ? hash : text.hash,
        head: text.heads.at(-1),
        identity: isPlain ? identity : fileIdentity(text.hash, part),
        reading: reading && getOrCreate(this.readings, reading, () => reading),
      },
    };
  }

  /** Its ids are taken if their rows are no longer this content's, as after a half-written row was corrected. */
  private async findOwnLoad(known: KnownRows, found: IdentifiedPart, estimated: boolean): Promise<void> {
    const { version, part } = found;
    for (let attempt = 1; ; attempt++) {
      const load = (found.load = known.isEmpty ? undefined : await known.load(version));
      if (load && estimated && !load.record.growth) version.rows = load.record.rows;
      if (!load || standsFor(load.record, version) || !(await known.hasRows(load))) return;
      version.identity = fileIdentity(`${version.hash}#${attempt}`, part);
    }
  }

  private async findEarlierText(
    known: KnownRows,
    found: IdentifiedPart,
    entry: Entry,
    fingerprint: Fingerprint,
    earlier: Promise<void>,
  ): Promise<void> {
    const { part, file, version } = found;
    const text = version.text as Required<TextVersion>;
    const others = part.relativePath ? [] : await known.filesStartingWith(fingerprint.text?.heads ?? []);
    const readsAlike = (old: Candidate['version']) =>
      !old.departed &&
      (old.text.reading ? old.text.reading === text.reading : fileIdentity(old.hash, part) === old.identity);
    const candidates = [...new Set([file, ...others])]
      .filter((other) => suffixOf(other) === suffixOf(file))
      .flatMap((other) => other.record.versions.map((old) => ({ file: other, version: old })))
      .filter(
        (each): each is Candidate =>
          each.version.text !== undefined && each.version.idField === version.idField,
      )
      .filter(({ version: old }) => old.text.identity === text.identity || readsAlike(old));
    // Format 1 recorded no heads, but a plain file's load is named after its text.
    if (text.identity !== version.identity)
      candidates.push({ file, version: { ...version, identity: text.identity, text } });
    candidates.sort((a, b) => b.version.text.bytes - a.version.text.bytes);

    const shorter = candidates.map((each) => each.version.text.bytes).filter((bytes) => bytes < text.bytes);
    let prefixes: ReturnType<Fingerprints['prefixes']> | undefined;
    for (const { file: other, version: old } of candidates) {
      if (old.text.bytes > text.bytes) {
        // A load that has grown past this very text has its rows.
        const longer = await known.load(old);
        if (!longer?.record.growth || !standsFor(longer.record, version) || !(await known.hasRows(longer)))
          continue;
        found.load = longer;
        version.identity = old.identity;
        return;
      }
      const isSame = old.text.hash === text.hash;
      const prefix =
        isSame || old.text.bytes === text.bytes
          ? undefined
          : (await (prefixes ??= this.fingerprints.prefixes(entry.store, part, version.hash, shorter))).get(
              old.text.bytes,
            );
      if (!isSame && prefix?.hash !== old.text.hash) continue;
      const load = await known.load(old);
      if (!load || !standsFor(load.record, old) || !(await known.hasRows(load))) continue;
      const countsOn = ({ id }: RecordedFile) => load.record.sources.some((source) => source.file === id);
      if (old.text.identity !== text.identity) {
        if (!countsOn(other)) continue;
        // Another file that only starts alike has rows of its own, unless this is what has become of it.
        if (!countsOn(file) && (await this.fingerprints.fateOf(other.record.location, old, part)) === 'there')
          continue;
      }
      const growth = isSame
        ? undefined
        : { from: old, keep: old.rows - Number(!prefix?.whole), latest: latestOf(load.record) };
      const own = countsOn(file) ? file : other;
      if (growth && !(await this.mayGrow(known, load, growth, own))) continue;
      if (growth && !(await this.claimGrowth(load, version, earlier))) continue;
      Object.assign(found, { load, growth });
      version.identity = old.identity;
      version.rows = isSame ? old.rows : Math.max(version.rows, growth?.keep ?? 0);
      return;
    }
  }

  /** A load grows in one way only. A copy that has grown in another way has simply changed. */
  private async mayGrow(
    known: KnownRows,
    load: LoadState,
    { from, keep }: Growth,
    own: RecordedFile,
  ): Promise<boolean> {
    const { sources, rows } = load.record;
    if (keep < from.rows && sources.some((source) => source.file !== own.id && source.rows > keep))
      return false;
    return rows <= from.rows || !(await known.hasRows(load, from.rows));
  }

  /** Of the copies that have grown differently in one run, the first in its order goes on with the load. */
  private async claimGrowth(load: LoadState, to: Version, earlier: Promise<void>): Promise<boolean> {
    await earlier;
    return getOrCreate(this.growing, load.stored.id, () => growthKey(to)) === growthKey(to);
  }

  /** Rows that come to a new path have moved if their old path no longer has them. Otherwise they are a copy. */
  private async findMoves(known: KnownRows, found: IdentifiedPart): Promise<void> {
    const { load, file, part, version } = found;
    const sources = load?.record.sources ?? [];
    if (part.relativePath || sources.some((source) => source.file === file.id)) return;
    if (!load || !(await known.hasRows(load))) return;
    for (const { file: id } of sources.slice(0, MOST_TWINS)) {
      const other = (await this.context.ledger.read<FileRecord>(id))?.record;
      const old =
        other &&
        versionsIn(other, namesOf(this.context.target))
          .filter((each) => isSameLoad(each, version))
          .at(-1);
      if (!other || !old || old.departed || old.rows > version.rows) continue;
      const fate = await this.fingerprints.fateOf(other.location, old, part);
      if (fate !== 'there') found.movedFrom.push(id);
      found.rotated ||= fate === 'overwritten';
    }
  }
}

/** What decides which rows a text gives, beside the text. Values that a flow adds may differ from day to day. */
const readingOf = ({ constants, processing, read }: Part) =>
  digest(
    constants.map(({ name, json }) => [name, json]),
    processing?.recipe,
    read?.identityOptions,
    read?.layout,
  );
