/** Finds the load records of an index, whichever name or alias they were made under. */
import type { IndexState } from '../opensearch/index_probe';
import type { Ledger } from './ledger';
import { LoadState } from './load_state';
import { recordId, type LoadRecord } from './records';

const isCountedOn = ({ record }: LoadState) => record.sources.length > 0;

export class LoadFinder {
  private otherNames?: Promise<string[]>;
  private readonly uuids: string[];

  constructor(
    private readonly ledger: Ledger,
    private readonly index: string,
    private readonly now: IndexState,
  ) {
    this.uuids = [...now.indices, ...now.closed].map(({ uuid }) => uuid);
  }

  /** A record of the name itself comes first, unless only another name's is counted on. */
  async find(identity: string, idField?: string): Promise<LoadState | undefined> {
    const read = (name: string) => LoadState.read(this.ledger, recordId.load(name, identity, idField));
    const own = await read(this.index);
    if (own && isCountedOn(own)) return own;
    const others = (await Promise.all((await this.names()).map(read))).filter(
      (load) => load && this.holds(load),
    );
    return others.find((load) => load && isCountedOn(load)) ?? own ?? others[0];
  }

  async all(): Promise<LoadState[]> {
    const named = (name: string) => LoadState.all(this.ledger, 'index', name);
    const [own, ...others] = await Promise.all([this.index, ...(await this.names())].map(named));
    const known = new Set(
      own.filter(isCountedOn).map(({ record }) => `${record.identity} ${record.idField}`),
    );
    const isNew = ({ record }: LoadState) => !known.has(`${record.identity} ${record.idField}`);
    return [...own, ...others.flat().filter((load) => this.holds(load) && isNew(load))];
  }

  /** Whether every index that the load wrote to is behind this name. */
  private holds({ record }: LoadState): boolean {
    return record.uuids.length > 0 && record.uuids.every((uuid) => this.uuids.includes(uuid));
  }

  private async names(): Promise<string[]> {
    if (this.now.count === 0 && this.now.closed.length === 0) return [];
    return (this.otherNames ??= this.searchNames());
  }

  private async searchNames(): Promise<string[]> {
    await this.ledger.refresh();
    const names = [this.index];
    for (;;) {
      const filter = [{ terms: { uuids: this.uuids } }, { bool: { must_not: { terms: { index: names } } } }];
      const [found] = (await this.ledger.search<LoadRecord>(filter, { size: 1 })).records;
      if (!found) return names.slice(1);
      names.push(found.record.index);
    }
  }
}
