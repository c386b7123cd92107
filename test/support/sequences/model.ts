/** What an index should hold, by the rules of docs/guarantees.md. It knows no ids, hashes, leases or ledger. */
import type { Action } from '../../../common/plan';
import { ChangeModel } from './change_model';
import { isBad, isWhole, keyOf, linesOf, type Format } from './files';
import { SyncModel } from './sync_model';

export interface Setup {
  format: Format;
  /** `create` and `index` take ids from the key column. */
  ids: 'derived' | 'create' | 'index';
  /** The files are change files. */
  changes?: 'ordered' | 'unordered';
}

export interface Choice {
  onChange?: 'hold' | 'replace' | 'append';
  allowShrink?: boolean;
}

export interface File {
  path: string;
  text: string;
  choice: Choice;
}

/** How a run goes. `ends`: it is stopped before its rows are sent, or just after. */
export interface Course {
  refusing?: boolean;
  ends?: 'unsent' | 'sent';
  /** A resume leaves the rows that the same run has rejected. */
  resumed?: boolean;
}

/** The settings of the flow that watches the folder. */
export interface Watching {
  after: 'keep' | 'move' | 'delete';
  dropCopies?: boolean;
  choice: Choice;
}

export interface Post {
  name: string;
  text: string;
  /** What its rows are known by. A post that `mends` another has that one's. */
  path: string;
  mends?: boolean;
  mended?: boolean;
  done?: boolean;
  wasLoaded?: boolean;
  /** Set while it has failed with some rows in. */
  partly?: { rows: number; turn: number };
}

interface Row {
  line: string;
  fate?: 'created' | 'updated' | 'existing' | 'rejected';
  run?: string;
}

/** Rows that are loaded once, whichever path has them. `texts` are the stages that they grew by. */
interface Content {
  rows: Row[];
  texts: string[];
}

/** A path counts on the first `count` rows of a content, as long as one of `runs` stands. */
interface Claim {
  path: string;
  content: Content;
  count: number;
  /** What the path was last seen to hold, and what that had grown from. */
  texts: string[];
  runs: string[];
  keptBy?: string;
  /** It came by a replace or an append that has not finished. */
  unsettled?: boolean;
  /** The file was rotated away, or a flow took it. */
  departed?: boolean;
}

export interface Verdict extends File {
  action: Action;
  newRows: number;
  oldRows: number;
  status?: 'loaded' | 'partial' | 'held';
  /** How many of its rows are in afterwards. */
  rowsIn?: number;
  /** The other paths that count on its rows. */
  twins: string[];
}

interface Step extends Verdict {
  content: Content;
  count: number;
  /** Set if it has grown from this text. */
  from?: string;
  moved: Claim[];
  rotated: boolean;
  old: Claim[];
  appends?: boolean;
}

const countOf = (text: string) => linesOf(text).length;
/** How many rows of a text stay as they are when it grows to a longer one. */
const keptOf = (from: string, to: string) =>
  countOf(from) - Number(linesOf(from).at(-1) !== linesOf(to)[countOf(from) - 1]);

export class Model {
  /** The folder: the text of each file, by name. */
  readonly disk = new Map<string, string>();
  watching: Watching = { after: 'keep', choice: {} };
  /** The text that the watching flow has finished with, by name. */
  readonly finished = new Map<string, string>();
  readonly posts: Post[] = [];
  /** These take the index over from the first sync on, and for change files. */
  readonly synced: SyncModel;
  readonly changes: ChangeModel;
  private readonly index = new Map<unknown, Row>();
  private contents: Content[] = [];
  private claims: Claim[] = [];

  constructor(readonly setup: Setup) {
    this.synced = new SyncModel(setup.ids !== 'derived');
    this.changes = new ChangeModel(setup.changes === 'ordered');
  }

  get lines(): string[] {
    return [...this.index.values()].map(({ line }) => line).sort();
  }

  /** What a load would do. It changes nothing. */
  foresee(files: File[]): Step[] {
    // A copy of a file that has grown shares that file's rows, so those come first.
    const hasGrown = (file: File) => Number(this.grownFrom(file, []) !== undefined);
    const steps: Step[] = [];
    for (const file of [...files].sort((a, b) => hasGrown(b) - hasGrown(a)))
      steps.push(this.recognise(file, steps));
    const moved = steps.flatMap((step) => step.moved);
    return steps.map((step) => this.judge(step, moved));
  }

  load(run: string, files: File[], course: Course = {}): Verdict[] {
    const steps = this.foresee(files);
    const admitted = steps.filter(({ action }) => action !== 'hold');
    for (const step of admitted) this.grow(step);
    const replaced = admitted.flatMap((step) => (step.action === 'replace' ? step.old : []));
    const ownIds = replaced.flatMap(({ content }) =>
      content.rows.filter(isWritten).map((row) => this.idOf(row)),
    );
    const outgoing = this.outgoing(admitted);
    for (const step of admitted) this.reopenLost(step, run, outgoing);
    const isDue = (row: Row) =>
      !this.isIn(row) && !(course.resumed && row.fate === 'rejected' && row.run === run);
    const due = admitted.map((step) => rowsOf(step).filter(isDue));
    admitted.forEach((step, n) => this.claim(step, run, due[n].length > 0));
    admitted.forEach((step, n) => {
      for (const row of due[n].filter(isDue)) this.send(row, run, course, ownIds.includes(this.idOf(row)));
    });
    for (const step of admitted) {
      step.rowsIn = this.countIn(rowsOf(step));
      step.status = step.rowsIn === step.count ? 'loaded' : 'partial';
    }
    if (!course.ends) for (const step of admitted) this.settle(step, run, admitted);
    this.forgetEmpty();
    return steps;
  }

  /** Returns how many documents go. */
  undo(run: string): number {
    const before = this.index.size;
    for (const content of this.contents) {
      const claims = this.claims.filter((claim) => claim.content === content);
      const counting = claims.flatMap(({ runs }) => runs);
      content.rows.forEach((row, at) => {
        // Rows that were left for a copy go with the last run that counts on them.
        if (row.run !== run && (!counting.includes(run) || counting.includes(row.run))) return;
        const heir = claims.find(({ runs, count }) => !runs.includes(run) && at < count);
        if (heir) row.run = heir.runs[0];
        else if (row.fate === 'created') this.remove(row);
        else row.fate = undefined;
      });
    }
    for (const claim of this.claims) {
      claim.runs = claim.runs.filter((other) => other !== run);
      if (claim.keptBy === run) claim.keptBy = undefined;
    }
    this.claims = this.claims.filter(({ runs }) => runs.length > 0);
    this.forgetEmpty();
    return before - this.index.size;
  }

  /** The next file at the path is a new one. */
  depart(path: string): void {
    for (const claim of this.claims) if (claim.path === path) claim.departed = true;
  }

  private idOf(row: Row): unknown {
    return this.setup.ids === 'derived' ? row : keyOf(row.line);
  }

  private isIn(row: Row): boolean {
    return (isWritten(row) || row.fate === 'existing') && this.index.has(this.idOf(row));
  }

  private countIn(rows: Row[]): number {
    return rows.filter((row) => this.isIn(row)).length;
  }

  /** Whether the claim's path no longer has this text. Nothing can be known of an upload or a post. */
  private hasLost({ path }: Claim, text: string): boolean {
    const now = this.disk.get(path);
    return !path.includes(':') && !(this.setup.format === 'parquet' ? now === text : now?.startsWith(text));
  }

  /** Finds the rows that a file has: those of an equal text, those of a text that it has grown from, or new ones. */
  private recognise(file: File, earlier: Step[]): Step {
    const { path, text } = file;
    const twin = earlier.find((step) => step.text === text);
    const equal = this.contents.find(({ texts }) => texts.includes(text));
    const grown = equal ? undefined : (this.grownFrom(file, earlier) ?? twin);
    const content = equal ??
      grown?.content ?? { rows: linesOf(text).map((line) => ({ line })), texts: [text] };
    const claims = this.claims.filter((claim) => claim.content === content);
    const count = countOf(text);
    const moved = claims.some((claim) => claim.path === path)
      ? []
      : claims.filter((claim) => {
          const last = claim.texts.at(-1);
          return !claim.departed && countOf(last) <= count && this.hasLost(claim, last);
        });
    const rotated = moved.some((claim) => this.disk.has(claim.path));
    const twins = claims.filter((claim) => claim.path !== path).map((claim) => claim.path);
    const blank = { action: 'load' as const, newRows: 0, oldRows: 0, old: [] };
    return { ...file, ...blank, content, count, from: grown?.from, moved, rotated, twins };
  }

  private grownFrom({ path, text }: File, earlier: Step[]) {
    if (this.setup.format === 'parquet') return undefined;
    const starts = this.claims
      .flatMap((claim) => (claim.departed ? [] : claim.texts.map((from) => ({ claim, from }))))
      .filter(({ claim, from }) => text.startsWith(from) && claim.content.texts.includes(from))
      .sort((a, b) => b.from.length - a.from.length);
    for (const { claim, from } of starts) {
      const { content } = claim;
      const sharing = this.claims.filter((other) => other.content === content);
      const own = sharing.find((other) => other.path === path) ?? (this.hasLost(claim, from) && claim);
      const kept = keptOf(from, text);
      const copyNeedsHalfRow =
        kept < countOf(from) && sharing.some((other) => other !== own && other.count > kept);
      const grewOtherwise =
        this.countIn(content.rows.slice(countOf(from))) > 0 ||
        earlier.some((step) => step.content === content && step.from !== undefined && step.text !== text);
      if (own && !copyNeedsHalfRow && !grewOtherwise) return { content, from };
    }
  }

  private judge(step: Step, moved: Claim[]): Step {
    const { path, text, content, count, from, choice } = step;
    const oldRowsOf = (claim: Claim) =>
      this.countIn(claim.content.rows.slice(claim.content === content ? count : 0, claim.count));
    const old = this.claims.filter(
      (claim) =>
        claim.path === path &&
        !claim.departed &&
        !step.rotated &&
        !moved.includes(claim) &&
        oldRowsOf(claim) > 0,
    );
    const counts = old.map(oldRowsOf);
    const oldRows = counts.reduce((a, b) => a + b, 0);
    const present = this.countIn(content.rows.slice(0, from === undefined ? count : keptOf(from, text)));
    const judged = { ...step, old, oldRows, newRows: count - present };
    const held: Step = { ...judged, action: 'hold', status: 'held' };
    if (old.length > 0 && choice.onChange === 'replace') {
      return count * 2 < this.rowsBefore(step, old) && !choice.allowShrink
        ? held
        : { ...judged, action: 'replace' };
    }
    const appends = old.some(({ keptBy }) => !keptBy);
    if (appends && choice.onChange !== 'append') return held;
    return {
      ...judged,
      appends,
      action: from !== undefined ? 'load_end' : present === count ? 'skip' : 'load',
    };
  }

  /** The rows that a path has in the index, but for those of a replace or an append that has not finished. */
  private rowsBefore({ path, content, count, from, moved }: Step, old: Claim[]): number {
    const counts = old.map((claim) => this.countIn(claim.content.rows.slice(0, claim.count)));
    if (this.setup.ids !== 'derived') return Math.max(...counts);
    const own = this.claims.find((claim) => claim.path === path && claim.content === content);
    const stays = from !== undefined || moved.length > 0 || (own && !own.unsettled && !own.departed);
    return counts.reduce((a, b) => a + b, stays && !old.includes(own) ? count : 0);
  }

  private grow({ content, from, text }: Step): void {
    if (!this.contents.includes(content)) this.contents.push(content);
    if (content.texts.includes(text)) return;
    const kept = keptOf(from, text);
    for (const row of content.rows.splice(kept)) this.remove(row);
    content.rows.push(
      ...linesOf(text)
        .slice(kept)
        .map((line) => ({ line })),
    );
    content.texts = [...content.texts.filter((old) => text.startsWith(old) && countOf(old) <= kept), text];
    for (const claim of this.claims) if (claim.content === content) claim.count = Math.min(claim.count, kept);
  }

  /** The rows that these steps are to remove. */
  private outgoing(steps: Step[]): Row[] {
    const replacing = steps.filter(({ action }) => action === 'replace');
    const countAfter = (claim: Claim) => {
      const step = replacing.find(({ old }) => old.includes(claim));
      return !step ? claim.count : step.content === claim.content ? step.count : 0;
    };
    return replacing
      .flatMap(({ old }) => old)
      .flatMap(({ content }) =>
        content.rows.slice(
          Math.max(...this.claims.map((claim) => (claim.content === content ? countAfter(claim) : 0))),
        ),
      );
  }

  /** A row takes its id back from an outgoing row, and from any if its content comes back by choice. */
  private reopenLost(step: Step, run: string, outgoing: Row[]): void {
    const returns = step.action === 'replace' || (step.appends && this.setup.ids === 'index');
    for (const row of rowsOf(step)) {
      const holder = this.index.get(this.idOf(row));
      if (!this.isIn(row) || (holder === row && isWritten(row))) continue;
      const isOutgoing = outgoing.includes(holder) && isWritten(holder);
      if (isOutgoing || (returns && (row.fate !== 'existing' || row.run !== run))) row.fate = undefined;
    }
  }

  private claim(step: Step, run: string, sends: boolean): void {
    const { path, text, content, count, from, moved, rotated } = step;
    if (rotated)
      for (const claim of this.claims)
        if (claim.path === path && claim.content !== content) claim.departed = true;
    const [heir, ...others] = moved.filter(
      (claim) => this.claims.includes(claim) && this.hasLost(claim, claim.texts.at(-1)),
    );
    this.claims = this.claims.filter((claim) => !others.includes(claim));
    let claim = this.claims.find((each) => each.path === path && each.content === content);
    if (!claim && heir) claim = Object.assign(heir, { path, texts: [] });
    if (!claim) this.claims.push((claim = { path, content, count: 0, texts: [], runs: [] }));
    const isNew = !claim.texts.includes(text) || claim.unsettled || claim.departed;
    claim.unsettled = isNew && (step.action === 'replace' || step.appends);
    if ((sends || count > claim.count) && !claim.runs.includes(run)) claim.runs.push(run);
    if (count >= claim.count) Object.assign(claim, { count, keptBy: undefined });
    claim.texts = [...claim.texts.filter((old) => old !== text && old.length >= (from?.length ?? 0)), text];
    claim.departed = false;
  }

  private send(row: Row, run: string, { refusing, ends }: Course, mayOverwrite: boolean): void {
    const { format, ids } = this.setup;
    const taken = this.index.has(this.idOf(row));
    const isPassedOver = taken && ids === 'create' && !mayOverwrite;
    if (ends === 'unsent' && !isPassedOver) return;
    row.run = run;
    if (format === 'ndjson' && !isWhole(row.line)) row.fate = 'rejected';
    else if (isPassedOver) row.fate = 'existing';
    else if (refusing && isBad(row.line)) row.fate = 'rejected';
    else {
      row.fate = taken ? 'updated' : 'created';
      this.index.set(this.idOf(row), row);
    }
  }

  private settle(step: Step, run: string, all: Step[]): void {
    if (!step.appends && (step.action !== 'replace' || step.status !== 'loaded')) return;
    for (const claim of this.claims)
      if (claim.path === step.path && claim.content === step.content) claim.unsettled = false;
    if (step.appends) return step.old.forEach((claim) => (claim.keptBy ??= run));
    const renewed = all.flatMap(rowsOf).flatMap((row) => (this.isIn(row) ? [this.idOf(row)] : []));
    for (const claim of step.old) {
      const { content } = claim;
      Object.assign(claim, { count: content === step.content ? step.count : 0, keptBy: undefined });
      const counts = this.claims.map((other) => (other.content === content ? other.count : 0));
      for (const row of content.rows.slice(Math.max(...counts)))
        if (renewed.includes(this.idOf(row))) row.fate = undefined;
        else this.remove(row);
    }
    this.claims = this.claims.filter(({ count }) => count > 0);
  }

  private remove(row: Row): void {
    if (isWritten(row) && this.index.get(this.idOf(row)) === row) this.index.delete(this.idOf(row));
    row.fate = undefined;
  }

  private forgetEmpty(): void {
    this.contents = this.contents.filter(({ rows }) => this.countIn(rows) > 0);
    this.claims = this.claims.filter(({ content }) => this.contents.includes(content));
  }
}

const isWritten = ({ fate }: Row) => fate === 'created' || fate === 'updated';
const rowsOf = ({ content, count }: Step) => content.rows.slice(0, count);
