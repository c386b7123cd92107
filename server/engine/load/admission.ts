/** Lets files in: gives each its identity, and holds a known path whose content is new. */
import { posix } from 'path';
import { addToGroup } from '../basics/collections';
import { fileIdentity } from '../documents/ids';
import { isIn } from '../ledger/block';
import { LoadState } from '../ledger/load_state';
import type { Versioned } from '../ledger/ledger';
import { recordId, type SourceRecord, type Version } from '../ledger/records';
import type { IndexState } from '../opensearch/probe';
import type { Entry, Part } from '../sources/entry';
import type { LoadContext } from './context';
import { Tally } from '../runs/tally';
import type { Content, FileState } from './file_state';
import { readFiles } from '../worker/read_files';
import { Regrouping } from './regrouping';
import { forgetOverwritten } from './replace';

/** Stands for all uploads among a load's sources. Their rows are never replaced. */
const UPLOAD = 'upload';

/** The content is the same and only its processing differs, so appending would put each row in twice. */
function isReprocessed(gone: Version[], current: Version[]): boolean {
  const before = new Map(gone.map((version) => [version.relativePath, version]));
  return current.some(({ relativePath, origin, hash }) => {
    const old = before.get(relativePath);
    return old && (old.origin ?? origin) && (old.origin ?? old.hash) === (origin ?? hash);
  });
}

/** What was moved away has no bearing on the next file, unless it is put back after the processors were edited. */
function recalled(version: Version, current: Version[]): Version[] {
  if (version.role !== 'departed') return [version];
  const edited = current.some(({ recipe }) => recipe !== version.recipe);
  return edited && isReprocessed([version], current) ? [{ ...version, role: 'current' }] : [];
}

export class Admission {
  readonly contents = new Map<string, Content>();
  private readonly welcomed = new Set<string>();
  private readonly regrouping: Regrouping;
  private snapshot?: Promise<IndexState>;

  constructor(private readonly context: LoadContext) {
    this.regrouping = new Regrouping(context);
  }

  /** Returns the contents that this run has not met before. */
  async admit(files: FileState[]): Promise<Content[]> {
    const { index } = this.context.plan;
    const byLocation = new Map<string, FileState[]>();
    for (const file of files) {
      const location = file.entry.whole?.location ?? file.entry.location;
      if (location === undefined) continue;
      file.sourceId = recordId.source(index, location);
      addToGroup(byLocation, location, file);
    }
    const sources = await Promise.all([...byLocation.keys()].map((location) => this.readSource(location)));
    const hashes = await this.hash(files, sources);
    await Promise.all([...byLocation.values()].map((sharing, n) => this.record(sharing, sources[n], hashes)));
    return files.filter((file) => !file.refused).flatMap((file) => this.enrol(file, hashes));
  }

  private async readSource(location: string): Promise<Versioned<SourceRecord>> {
    const { plan, run } = this.context;
    const id = recordId.source(plan.index, location);
    const record: SourceRecord = { kind: 'source', index: plan.index, location, versions: [] };
    return (await run.ledger.read<SourceRecord>(id)) ?? { id, record };
  }

  /** Only parts whose stamp is new are read. */
  private async hash(
    files: FileState[],
    sources: Array<Versioned<SourceRecord>>,
  ): Promise<Map<Part, string>> {
    const { thread, config, run } = this.context;
    const keyOf = (source: string | undefined, { relativePath, stamp }: Part | Version) =>
      JSON.stringify([source, relativePath, stamp]);
    const seen = new Map<string, string>();
    for (const { id, record } of sources)
      for (const version of record.versions)
        if (version.role === 'current') seen.set(keyOf(id, version), version.hash);

    const hashes = new Map<Part, string>();
    const unknown: Array<{ file: FileState; part: Part }> = [];
    for (const file of files) {
      for (const part of file.entry.parts) {
        const hash = part.hash ?? seen.get(keyOf(file.sourceId, part));
        if (hash) hashes.set(part, hash);
        else unknown.push({ file, part });
      }
    }
    const tasks = unknown.map(({ file, part }) => ({ store: file.entry.store, part }));
    for await (const event of readFiles(thread, { files: tasks, fields: [], limits: config.limits })) {
      run.stop.signal.throwIfAborted();
      const { file, part } = unknown[event.file];
      if (event.hash) hashes.set(part, event.hash);
      if (event.end?.problem) file.refuse('failed', file.blame(part, event.end.problem));
    }
    return hashes;
  }

  private loadOf(part: Part, hashes: Map<Part, string>): { id: string; identity: string } {
    const { index, id } = this.context.plan;
    const identity = fileIdentity(hashes.get(part) as string, part);
    return { id: recordId.load(index, identity, id), identity };
  }

  /** Records what the files hold now, before any of it is written. */
  private async record(
    files: FileState[],
    source: Versioned<SourceRecord>,
    hashes: Map<Part, string>,
  ): Promise<void> {
    const { record } = source;
    const before = JSON.stringify(record);
    const elsewhere = await Promise.all(
      files.map(({ entry }) => this.regrouping.loadedElsewhere(entry, record)),
    );
    for (const [n, file] of files.entries())
      if (!file.refused) await this.decide(file, record, elsewhere[n], hashes);
    if (JSON.stringify(record) === before || (await this.context.run.ledger.tryWrite(source))) return;
    await this.record(files, await this.readSource(record.location), hashes);
  }

  /** Holds the file, or makes its content the current one in `record`. */
  private async decide(
    file: FileState,
    record: SourceRecord,
    elsewhere: Version[],
    hashes: Map<Part, string>,
  ): Promise<void> {
    const { onChange, plan } = this.context;
    const current = file.entry.parts.map((part): Version => {
      const { relativePath, stamp } = part;
      return {
        relativePath,
        stamp,
        hash: hashes.get(part) as string,
        origin:
          (part.processing || part.read?.identityOptions) && (part.processing?.origin ?? hashes.get(part)),
        recipe: part.processing?.recipe,
        load: this.loadOf(part, hashes).id,
        role: 'current',
      };
    });
    const loads = new Set(current.map(({ load }) => load));
    const covered = [...(await this.covered(file.entry, record.versions)), ...elsewhere];
    const earlier = covered
      .filter(({ load }) => !loads.has(load))
      .flatMap((version) => recalled(version, current));

    // A data set that only gained files has not changed.
    const gone = earlier.filter(({ role }) => role === 'current');
    const outdated = await this.withRows(gone.map(({ load }) => load));
    if (outdated.length > 0 && onChange !== 'replace' && isReprocessed(gone, current)) {
      file.refuse(
        'held',
        'It was loaded before, when processors or read options made other rows of it. Choose replace to swap its rows.',
      );
      return;
    }
    if (outdated.length > 0 && onChange === 'hold') {
      const otherIds = elsewhere.length > 0 || outdated.some((book) => book.record.idField !== plan.id);
      const cause = otherIds ? 'was loaded before with other ids' : 'has changed since it was loaded';
      file.refuse(
        'held',
        `It ${cause}. Choose replace to swap its rows, or append to keep the old ones too.`,
      );
      return;
    }
    const replaces = gone.length > 0 && onChange === 'replace';
    if (outdated.length > 0 && plan.id !== undefined && (replaces || plan.operation === 'index')) {
      const unchanged = new Set(covered.flatMap(({ load, role }) => (role === 'current' ? load : [])));
      await Promise.all(
        [...loads].filter((load) => !unchanged.has(load)).map((load) => this.welcomeBack(load)),
      );
    }

    const withRows = new Set(outdated.map((book) => book.held.id));
    const kept = earlier
      .filter(({ load, role }) => role !== 'current' || withRows.has(load))
      .map((version): Version => ({
        ...version,
        role: replaces || version.role === 'replacing' ? 'replacing' : 'appended',
      }));
    const isCovered = new Set(covered);
    record.versions = [...record.versions.filter((version) => !isCovered.has(version)), ...kept, ...current];
    file.replacing = kept.filter(({ role }) => role === 'replacing');
  }

  /** The versions that an entry speaks for. Parts that were not picked, or were filtered out, have not gone. */
  private async covered({ whole }: Entry, versions: Version[]): Promise<Version[]> {
    const { within, filter } = whole ?? {};
    const picked = versions.filter(
      ({ relativePath }) => !within || `${relativePath}/`.startsWith(`${within}/`),
    );
    if (!filter || picked.length === 0) return picked;
    const names = picked.map(({ relativePath }) => posix.basename(relativePath));
    const matches = await this.context.thread.call('matchFilter', filter, names);
    return picked.filter((_, n) => matches[n]);
  }

  /** Once for each content, however many files have it. */
  private async welcomeBack(load: string): Promise<void> {
    if (this.contents.has(load) || this.welcomed.has(load)) return;
    this.welcomed.add(load);
    await forgetOverwritten(load, this.context, await this.now());
  }

  private now(): Promise<IndexState> {
    return (this.snapshot ??= this.context.probe.snapshot());
  }

  /** Content whose rows were undone, or went with their index, is no reason to hold a file. */
  private async withRows(ids: string[]): Promise<LoadState[]> {
    const { run, probe } = this.context;
    if (ids.length === 0) return [];
    const now = await this.now();
    const hasRows = async (book: LoadState) => {
      for await (const block of book.blocks()) {
        if (book.belongsTo(now)) await book.settleBlock(block, probe, now);
        if ((await probe.present(book.idsAt(block, block.offsets(isIn)), now)).size > 0) return true;
      }
      return false;
    };
    const books: LoadState[] = [];
    for (const book of await Promise.all(ids.map((id) => LoadState.read(run.ledger, id)))) {
      if (book && (books.length > 0 || (await book.isBusy(run.id)) || (await hasRows(book))))
        books.push(book);
    }
    return books;
  }

  private enrol(file: FileState, hashes: Map<Part, string>): Content[] {
    const fresh: Content[] = [];
    file.contents = file.entry.parts.map((part, n) => {
      const { id, identity } = this.loadOf(part, hashes);
      let content = this.contents.get(id);
      if (!content) {
        const rows = file.partRows[n];
        content = {
          id,
          identity,
          rows,
          file,
          part,
          sources: new Set(),
          tally: new Tally(rows),
          stage: 'waiting',
          times: {},
        };
        this.contents.set(id, content);
        fresh.push(content);
      }
      content.sources.add(file.sourceId ?? UPLOAD);
      return { content, part };
    });
    return fresh;
  }
}
