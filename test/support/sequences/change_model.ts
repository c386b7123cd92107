/** What change files make of an index, by the rules of docs/sync.md. A change is a line `key,value,order,op`. */
import { isBad, linesOf } from './files';

interface Change {
  key: string;
  line: string;
  /** 0 where the loads name no order. */
  order: number;
  deletes: boolean;
  fate?: 'created' | 'updated' | 'deleted' | 'superseded' | 'rejected';
  run?: string;
}

const CHANGES_KEPT = 5;

export class ChangeModel {
  private readonly changes = new Map<string, Change>();
  private readonly index = new Map<string, Change>();
  /** By key, the changes that were applied and not undone, the last one first. */
  private readonly history = new Map<string, Change[]>();

  constructor(readonly ordered: boolean) {}

  get lines(): string[] {
    return [...this.index.values()].map(({ line }) => line).sort();
  }

  /** Returns whether no row was rejected. */
  load(run: string, texts: string[], refusing: boolean): boolean {
    const files = texts.map((text) => linesOf(text).map((line) => this.changeOf(line)));
    const first = files.findIndex((changes) => changes.some((change) => this.isDue(change)));
    const all = first < 0 ? [] : files.slice(first).flat();
    const winners = new Map<string, Change>();
    for (const change of all)
      if (change.order >= (winners.get(change.key)?.order ?? 0)) winners.set(change.key, change);
    for (const change of all.filter((each) => this.isDue(each))) {
      change.run = run;
      if (winners.get(change.key) !== change || this.isLate(change)) change.fate = 'superseded';
      else if (refusing && !change.deletes && isBad(change.line)) change.fate = 'rejected';
      else this.apply(change);
    }
    return all.every(({ fate }) => fate !== 'rejected');
  }

  /** Returns how many documents go. */
  undo(run: string): number {
    const before = this.index.size;
    for (const change of this.changes.values()) {
      if (change.run !== run) continue;
      if (change.fate === 'created' && this.index.get(change.key) === change) this.index.delete(change.key);
      // What it overwrote does not come back, but the document is no longer this row's.
      if (this.index.get(change.key) === change) this.index.set(change.key, { ...change });
      this.history.set(change.key, this.historyOf(change));
      change.fate = change.run = undefined;
    }
    return before - this.index.size;
  }

  private changeOf(text: string): Change {
    const [key, value, order, op] = text.split(',');
    const change = {
      key,
      line: `${key},${value}`,
      order: this.ordered ? Number(order) : 0,
      deletes: op === 'D',
    };
    if (!this.changes.has(text)) this.changes.set(text, change);
    return this.changes.get(text);
  }

  /** That of its key, without itself. */
  private historyOf(change: Change): Change[] {
    return this.history.get(change.key)?.filter((other) => other !== change) ?? [];
  }

  /** A row that has had its turn gets another only if its key has neither a document nor a deletion. */
  private isDue({ key, fate }: Change): boolean {
    if (fate === undefined || fate === 'rejected') return true;
    return fate !== 'deleted' && !this.index.has(key) && !this.history.get(key)?.[0]?.deletes;
  }

  private isLate({ key, order, deletes }: Change): boolean {
    const latest = this.history.get(key)?.[0];
    if (!this.ordered || !latest) return false;
    return order < latest.order || (order === latest.order && latest.deletes && !deletes);
  }

  private apply(change: Change): void {
    const { key, deletes } = change;
    if (this.ordered || deletes || this.history.get(key)?.[0]?.deletes)
      this.history.set(key, [change, ...this.historyOf(change)].slice(0, CHANGES_KEPT));
    change.fate = deletes ? 'deleted' : this.index.has(key) ? 'updated' : 'created';
    if (deletes) this.index.delete(key);
    else this.index.set(key, change);
  }
}
