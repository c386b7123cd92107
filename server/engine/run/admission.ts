/** Lets files in: gives each its identity, and holds a known path whose content is new. */
import { fileIdentity } from '../documents/ids';
import { isIn } from '../ledger/block';
import { Book } from '../ledger/book';
import type { Held } from '../ledger/ledger';
import { recordId, type SourceRecord } from '../ledger/records';
import type { Snapshot } from '../opensearch/probe';
import type { Part } from '../stores/entry';
import type { LoadContext } from './context';
import type { Content, FileState } from './file_state';
import { readFiles } from './reading';
import { Tally } from './tally';

/** Stands for all uploads among a load's sources. Their rows are never replaced. */
const UPLOAD = 'upload';

const originOf = (part: Part, hashes: Map<Part, string>) => part.processing?.origin ?? hashes.get(part);

export class Admission {
  readonly contents = new Map<string, Content>();
  private snapshot?: Promise<Snapshot>;

  constructor(private readonly context: LoadContext) {}

  /** Returns the contents that this run has not met before. */
  async admit(files: FileState[]): Promise<Content[]> {
    const known = await Promise.all(files.map((file) => this.readSource(file)));
    const hashes = await this.hash(files, known);
    const readable = files.map((file, n) => ({ file, source: known[n] })).filter(({ file }) => !file.refused);
    await Promise.all(readable.map(({ file, source }) => this.decide(file, source, hashes)));
    return files.filter((file) => !file.refused).flatMap((file) => this.enrol(file, hashes));
  }

  private async readSource({ entry: { location } }: FileState): Promise<Held<SourceRecord> | undefined> {
    if (location === undefined) return undefined;
    const { index } = this.context.plan;
    const id = recordId.source(index, location);
    const blank: SourceRecord = {
      kind: 'source',
      index,
      location,
      parts: [],
      loads: [],
      appendedTo: [],
      replacing: [],
    };
    return (await this.context.run.ledger.read<SourceRecord>(id)) ?? { id, record: blank };
  }

  /** Only parts whose stamp is new are read. */
  private async hash(
    files: FileState[],
    sources: Array<Held<SourceRecord> | undefined>,
  ): Promise<Map<Part, string>> {
    const { thread, config, run } = this.context;
    const hashes = new Map<Part, string>();
    const unknown = files.flatMap((file, n) => {
      const seen = new Map(sources[n]?.record.parts.map((part) => [part.relativePath, part]));
      return file.entry.parts.flatMap((part) => {
        const before = seen.get(part.relativePath);
        if (before?.stamp !== part.stamp) return [{ file, part }];
        hashes.set(part, before.hash);
        return [];
      });
    });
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

  /** Records the path's content before any of it is written, unless the file is to be held. */
  private async decide(
    file: FileState,
    source: Held<SourceRecord> | undefined,
    hashes: Map<Part, string>,
  ): Promise<void> {
    if (!source) return;
    const { onChange, run } = this.context;
    const { record } = source;
    const before = JSON.stringify(record);
    const loads = new Set(file.entry.parts.map((part) => this.loadOf(part, hashes).id));
    const notCurrent = (ids: string[]) => [...new Set(ids)].filter((id) => !loads.has(id));

    // A file that was moved away and put back is new, unless the flow's processors were edited meanwhile.
    const edited = (part: Part) => part.processing?.recipe !== record.departed?.parts[0].recipe;
    if (
      record.departed &&
      file.entry.parts.some(edited) &&
      this.isReprocessed(file, record.departed, hashes)
    ) {
      Object.assign(record, record.departed);
    }
    record.departed = undefined;

    // A data set that only gained files has not changed.
    const outdated = await this.withRows(notCurrent(record.loads));
    if (outdated.length > 0 && onChange !== 'replace' && this.isReprocessed(file, record, hashes)) {
      file.refuse(
        'held',
        'It was loaded before, when processors made other rows of it. Choose replace to swap its rows.',
      );
      return;
    }
    if (outdated.length > 0 && onChange === 'hold') {
      const otherIds = outdated.some((book) => book.record.idField !== this.context.plan.id);
      const cause = otherIds ? 'was loaded before with other ids' : 'has changed since it was loaded';
      file.refuse(
        'held',
        `It ${cause}. Choose replace to swap its rows, or append to keep the old ones too.`,
      );
      return;
    }
    const older = notCurrent([...record.appendedTo, ...outdated.map((book) => book.held.id)]);
    const replaces = outdated.length > 0 && onChange === 'replace';
    record.replacing = notCurrent([...record.replacing, ...(replaces ? older : [])]);
    record.appendedTo = replaces ? [] : older;
    record.loads = [...loads];
    record.parts = file.entry.parts.map((part) => ({
      relativePath: part.relativePath,
      stamp: part.stamp,
      hash: hashes.get(part) as string,
      origin: part.processing && originOf(part, hashes),
      recipe: part.processing?.recipe,
    }));
    file.source = source;
    if (JSON.stringify(record) === before || (await run.ledger.tryWrite(source))) return;
    await this.decide(file, await this.readSource(file), hashes);
  }

  /** The content is the same and only its processing differs, so appending would put each row in twice. */
  private isReprocessed(
    file: FileState,
    record: Pick<SourceRecord, 'parts' | 'loads'>,
    hashes: Map<Part, string>,
  ): boolean {
    const seen = new Map(record.parts.map((part) => [part.relativePath, part]));
    return file.entry.parts.some((part) => {
      const before = seen.get(part.relativePath);
      if (!before || !(before.origin ?? part.processing)) return false;
      const same = (before.origin ?? before.hash) === originOf(part, hashes);
      return same && !record.loads.includes(this.loadOf(part, hashes).id);
    });
  }

  /** Content whose rows were undone, or went with their index, is no reason to hold a file. */
  private async withRows(ids: string[]): Promise<Book[]> {
    const { run, probe } = this.context;
    if (ids.length === 0) return [];
    const now = await (this.snapshot ??= probe.snapshot());
    const hasRows = async (book: Book) => {
      for await (const block of book.blocks()) {
        if (book.belongsTo(now)) await book.settleBlock(block, probe, now);
        if ((await probe.present(book.idsAt(block, block.offsets(isIn)), now)).size > 0) return true;
      }
      return false;
    };
    const books: Book[] = [];
    for (const book of await Promise.all(ids.map((id) => Book.read(run.ledger, id)))) {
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
      content.sources.add(file.source?.id ?? UPLOAD);
      return { content, part };
    });
    return fresh;
  }
}
