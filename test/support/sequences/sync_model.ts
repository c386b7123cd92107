/** What syncs and swaps make of an index, by the rules of docs/sync.md. */
import { isBad, keyOf } from './files';

export interface Document {
  line: string;
  /** A sync has written it, or has taken it over. */
  own?: boolean;
  /** Unset once it has been written again. */
  createdBy?: string;
  /** The sync that created it, if something else has edited it since. Its undo leaves the document to that one. */
  editedAfter?: string;
}

export interface SyncOptions {
  swap?: boolean;
  allowShrink?: boolean;
  removeOthers?: boolean;
}

export interface Source {
  lines: string[];
  /** How many more are half written, and so show no key. */
  broken: number;
  /** OpenSearch refuses the bad rows. */
  refusing?: boolean;
}

export class SyncModel {
  /** Unset before the first sync. */
  documents?: Document[];
  /** The syncs that can be undone, the last one first. `previous` is what a swap's alias led to. */
  undoable: Array<{ run: string; previous?: Document[] }> = [];
  /** Set from a kill to the next sync, which must mend it with these options. */
  mendWith?: SyncOptions;

  constructor(readonly keyed: boolean) {}

  get lines(): string[] {
    return this.documents.map(({ line }) => line).sort();
  }

  /** What a sync would do. It changes nothing. */
  foresee({ lines, broken, refusing }: Source, options: SyncOptions, run?: string) {
    const { swap, allowShrink, removeOthers = swap } = options;
    const left = [...this.documents].sort((a, b) => Number(!a.own) - Number(!b.own));
    const atStake = left.filter(({ own }) => own || removeOthers).length;
    const counts = { added: 0, changed: 0, unchanged: 0, rejected: broken };
    const after: Document[] = [];
    for (const line of lines) {
      const at = left.findIndex((old) => (this.keyed ? keyOf(old.line) === keyOf(line) : old.line === line));
      const [old] = at < 0 ? [] : left.splice(at, 1);
      const isSame = old?.line === line;
      if (refusing && isBad(line) && (swap || !isSame)) {
        counts.rejected++;
        if (old) after.push(old);
        continue;
      }
      counts[isSame ? 'unchanged' : old ? 'changed' : 'added']++;
      after.push({ line, own: true, createdBy: swap || !old ? run : isSame ? old.createdBy : undefined });
    }
    const isInDoubt = (this.keyed ? broken : counts.rejected) > 0;
    const removed = isInDoubt ? [] : left.filter(({ own }) => own || removeOthers);
    after.push(...left.filter((old) => !removed.includes(old)));
    const held = !allowShrink && (lines.length + broken) * 2 < atStake;
    return { counts: { ...counts, removed: removed.length }, removed, after, held };
  }

  sync(run: string, source: Source, options: SyncOptions) {
    const outcome = this.foresee(source, options, run);
    const { counts, removed, after, held } = outcome;
    if (held || (options.swap && counts.rejected > 0)) return outcome;
    if (options.swap) {
      // Only the index before it is kept.
      const lastSwap = this.undoable.findIndex(({ previous }) => previous);
      if (lastSwap >= 0) this.undoable.length = lastSwap;
    } else for (const document of removed) this.forgetIfRepeated(document);
    if (this.mendWith) this.mendWith = undefined;
    else this.undoable.unshift({ run, previous: options.swap ? this.documents : undefined });
    this.documents = after;
    return outcome;
  }

  /** Of the last sync. */
  undo(): void {
    const { run, previous } = this.undoable.shift();
    this.documents = previous ?? this.documents.filter(({ createdBy }) => createdBy !== run);
    for (const document of this.documents) if (document.editedAfter === run) document.own = false;
  }

  /** Something else deletes a document, or gives it another line. */
  alter(document: Document, line?: string): void {
    this.documents = this.documents.filter((other) => other !== document);
    if (line)
      this.documents.push({
        line,
        own: document.own,
        editedAfter: document.createdBy ?? document.editedAfter,
      });
  }

  /** Which of two equal documents goes is not the model's business, so it cannot tell whose the other is. */
  private forgetIfRepeated({ line, createdBy }: Document): void {
    if (this.documents.some((other) => other.line === line && other.createdBy !== createdBy))
      this.undoable = [];
  }
}
