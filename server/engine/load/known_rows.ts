/** What the ledger and the index know, while files are being admitted. Each record is read once. */
import { batchCalls } from '../basics/batching';
import { addToGroup, getOrCreate } from '../basics/collections';
import { rowId } from '../documents/ids';
import { filesOfSet, readFile, type RecordedFile } from '../ledger/file_records';
import type { Ledger } from '../ledger/ledger';
import { LoadFinder } from '../ledger/load_finder';
import type { LoadState } from '../ledger/load_state';
import { countRows, type RowRange } from '../ledger/ownership';
import type { FileRecord, Version } from '../ledger/records';
import type { ProbedIndex } from '../opensearch/index_probe';

/** Files that start alike are compared with a new one, up to this many. */
const MOST_ALIKE = 2000;
const SAMPLED_ROWS = 8;

export class KnownRows {
  private readonly finder: LoadFinder;
  private readonly files = new Map<string, Promise<RecordedFile>>();
  private readonly loads = new Map<string, Promise<LoadState | undefined>>();
  private readonly byHead = batchCalls(1000, (heads: string[]) => this.searchHeads(heads));
  private refreshed?: Promise<void>;

  /** `hasHistory`: change files have been applied to the index. `run` is the run that asks, if any. */
  constructor(
    private readonly ledger: Ledger,
    readonly index: ProbedIndex,
    private readonly hasHistory: boolean,
    private readonly run = '',
  ) {
    this.finder = new LoadFinder(ledger, index.probe.index, index.now);
  }

  /** Nothing can be doubled in an empty index, so most questions need not be asked of it, unless deletions have emptied it. */
  get isEmpty(): boolean {
    return this.index.now.count === 0 && this.index.now.closed.length === 0 && !this.hasHistory;
  }

  /** The same state of the index, with no record in memory. */
  anew(): KnownRows {
    return new KnownRows(this.ledger, this.index, this.hasHistory, this.run);
  }

  file(location: string): Promise<RecordedFile> {
    return getOrCreate(this.files, location, () => readFile(this.ledger, location));
  }

  async filesOfSet(set: string): Promise<RecordedFile[]> {
    return this.isEmpty
      ? []
      : Promise.all((await filesOfSet(this.ledger, set)).map((file) => this.keep(file)));
  }

  /** The files that have had a text with one of these heads. */
  async filesStartingWith(heads: string[]): Promise<RecordedFile[]> {
    return this.isEmpty ? [] : [...new Set((await Promise.all(heads.map(this.byHead))).flat())];
  }

  load({ identity, idField }: Pick<Version, 'identity' | 'idField'>): Promise<LoadState | undefined> {
    return getOrCreate(this.loads, JSON.stringify([identity, idField]), () =>
      this.finder.find(identity, idField),
    );
  }

  /** Rows that another run is still sending, or that may be in a closed index, count as there. */
  async count(load: LoadState, range: RowRange): Promise<number> {
    const unseen = load.closedIndex(this.index.now) || (await load.isBusy(this.run));
    return unseen ? range.to - (range.from ?? 0) : countRows(load, this.index, range);
  }

  async hasRows(load: LoadState, from = 0): Promise<boolean> {
    return (await this.count(load, { from, to: load.record.rows, enough: 1 })) > 0;
  }

  /** A cheap look for rows that the ledger does not expect here, as after a restore from a snapshot. */
  async seemsPresent({ identity, idField, rows }: Version): Promise<boolean> {
    if (this.isEmpty || idField !== undefined || rows === 0) return false;
    const sample = Array.from({ length: SAMPLED_ROWS }, (_, n) =>
      Math.round((n * (rows - 1)) / (SAMPLED_ROWS - 1)),
    );
    const ids = sample.map((row) => rowId(identity, row));
    const present = await this.index.probe.lookUpIn(this.index.now)(ids);
    return ids.some((id) => present.has(id));
  }

  private keep(file: RecordedFile): Promise<RecordedFile> {
    return getOrCreate(this.files, file.record.location, async () => file);
  }

  private async searchHeads(heads: string[]): Promise<RecordedFile[][]> {
    await (this.refreshed ??= this.ledger.refresh());
    const found = new Map<string, RecordedFile[]>();
    const filter = [{ terms: { heads: [...new Set(heads)] } }];
    const page = { size: MOST_ALIKE, sort: [{ _seq_no: 'desc' }] };
    for (const stored of (await this.ledger.search<FileRecord>(filter, page)).records) {
      const file = await this.keep(stored);
      for (const head of file.record.heads) addToGroup(found, head, file);
    }
    return heads.map((head) => found.get(head) ?? []);
  }
}
