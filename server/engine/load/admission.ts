/** Lets files into a run: asks the decision about each, and records its content before any of it is written. */
import { slices } from '../basics/batching';
import { digest } from '../basics/digest';
import {
  isSameContent,
  isSameLoad,
  isSameVersion,
  markDeparted,
  saveFile,
  type RecordedFile,
} from '../ledger/file_records';
import { recordId, type Choice, type Version } from '../ledger/records';
import { namesOf } from '../plan/target';
import { Tally } from '../runs/tally';
import type { LoadContext } from './context';
import { decide, type Decision } from './decision';
import { FactFinder, type Unit } from './facts';
import { partPath } from '../runs/results';
import type { FileContent, FileState } from './file_state';
import { isStanding, type IdentifiedPart } from './identify';
import type { KnownRows } from './known_rows';

/** A unit whose old rows are removed, or kept for good, once its new ones are in. */
export interface Change extends Unit<FileState> {
  action: 'replace' | 'append';
  choice: Choice;
}

/** Up to this many files, the records of all are held in memory at once. */
const FEW_FILES = 500;

const keyOf = ({ id, version }: Pick<FileContent, 'id' | 'version'>) => `${id} ${version.rows}`;

export class Admission {
  readonly contents = new Map<string, FileContent>();
  readonly changes: Change[] = [];
  private readonly finder: FactFinder;

  constructor(private readonly context: LoadContext) {
    this.finder = new FactFinder(context);
  }

  look(): Promise<KnownRows> {
    return this.finder.look();
  }

  /** Returns the contents that this run has not met before, in the order of their files. */
  async admit(files: FileState[], known: KnownRows): Promise<FileContent[]> {
    if (files.length <= FEW_FILES || known.isEmpty) return this.admitTogether(files, known);
    const fresh: FileContent[][] = [];
    const others: FileState[] = [];
    for (const some of slices(files, FEW_FILES, () => 1)) {
      const records = known.anew();
      const isAlone = await Promise.all(some.map((file) => this.finder.standsAlone(records, file)));
      others.push(...some.filter((_, n) => !isAlone[n]));
      const alone = some.filter((_, n) => isAlone[n]);
      fresh.push(await this.admitTogether(alone, records));
    }
    fresh.push(await this.admitTogether(others, known.anew()));
    const positions = new Map(files.map((file, n) => [file, n]));
    const positionOf = ({ file }: FileContent) => positions.get(file) as number;
    const ordered = fresh.flat().sort((a, b) => positionOf(a) - positionOf(b));
    for (const content of ordered) {
      this.contents.delete(keyOf(content));
      this.contents.set(keyOf(content), content);
    }
    return ordered;
  }

  private async admitTogether(files: FileState[], known: KnownRows): Promise<FileContent[]> {
    const units = await this.finder.gather(known, files, (file, part, problem) =>
      file.refuse('failed', file.blame(part, problem)),
    );
    const decided = units.map((unit) => this.decideOn(unit));
    const recorded = await Promise.all(decided.map(({ unit, decision }) => this.record(unit, decision)));
    const fresh: FileContent[] = [];
    const again: FileState[] = [];
    for (const [n, { unit, decision, choice }] of decided.entries()) {
      if (!recorded[n]) {
        for (const { file } of unit.members) again.push(file);
        continue;
      }
      for (const { file, parts, affected } of unit.members) {
        if (decision.action === 'hold' && affected) file.refuse('held', decision.diagnostic);
        else
          file.contents = parts.map((part) => ({
            content: this.enrol(file, part, fresh),
            part: part.part,
            source: part.file.id,
          }));
      }
      if (decision.action === 'replace') this.begin({ ...unit, action: 'replace', choice });
      else if (decision.action !== 'hold' && decision.appends)
        this.begin({ ...unit, action: 'append', choice });
    }
    // Another run has recorded one of these paths meanwhile.
    return again.length > 0 ? [...fresh, ...(await this.admit(again, await this.look()))] : fresh;
  }

  private decideOn(unit: Unit<FileState>): { unit: Unit<FileState>; decision: Decision; choice: Choice } {
    for (const { file, parts } of unit.members)
      file.identified(digest(parts.map(({ version }) => version.hash)));
    const [first, ...others] = unit.members.flatMap(({ file, affected }) => (affected ? file.choice : []));
    const choice = others.every((other) => digest(other) === digest(first)) ? first : {};
    return { unit, decision: decide(unit.facts, choice), choice };
  }

  private begin(change: Change): void {
    this.changes.push(change);
    const wroteOldRows = change.outdated.some(({ load }) => load?.record.runs.includes(this.context.run.id));
    for (const { file, affected } of change.members) if (affected) file.changing(change.action, wroteOldRows);
  }

  /** False when a record was written by another run since it was read. */
  private async record({ members, outdated }: Unit<FileState>, decision: Decision): Promise<boolean> {
    const { ledger, plan, target } = this.context;
    const names = namesOf(target);
    const changed = new Map<RecordedFile, string>();
    const touch = (file: RecordedFile) =>
      changed.has(file) || changed.set(file, JSON.stringify(file.record.versions));
    const unsettled = decision.action === 'replace' || (decision.action !== 'hold' && decision.appends);
    for (const { parts, affected } of members) {
      if (decision.action === 'hold' && affected) continue;
      for (const part of parts) {
        const { file, version, growth, rotated } = part;
        touch(file);
        const { versions } = file.record;
        const stored = versions.find((old) => isSameVersion(old, version));
        if (unsettled && !isStanding(part)) version.provisional = true;
        // The text that it has grown from stays known, since this run may stop before the load has grown too.
        const isOutgrown = (old: Version) =>
          old.index === plan.index &&
          isSameLoad(old, version) &&
          (old.text?.bytes ?? Infinity) < (growth?.from.text?.bytes ?? 0);
        const rest = versions.filter((old) => old !== stored && !isOutgrown(old));
        if (rotated) for (const old of rest) if (names.includes(old.index)) markDeparted(old);
        // What other names of the index know of this content is renewed too.
        const renewed = rest.map((old) =>
          names.includes(old.index) && isSameContent(old, version) ? { ...version, index: old.index } : old,
        );
        file.record.versions = [...renewed, version];
      }
    }
    // Rows that came by another name of the index are from now on known by this one too.
    for (const old of unsettled ? outdated : []) {
      if (old.version.index === plan.index) continue;
      touch(old.file);
      old.file.record.versions.unshift((old.version = { ...old.version, index: plan.index }));
    }
    const writes = [...changed].filter(([file, before]) => JSON.stringify(file.record.versions) !== before);
    return (await Promise.all(writes.map(([file]) => saveFile(ledger, file)))).every(Boolean);
  }

  private enrol(file: FileState, found: IdentifiedPart, fresh: FileContent[]): FileContent {
    const { part, version, growth, load, movedFrom } = found;
    const id = load?.stored.id ?? recordId.load(version.index, version.identity, version.idField);
    const key = keyOf({ id, version });
    let content = this.contents.get(key);
    if (!content) {
      const tally = new Tally(version.rows);
      content = {
        id,
        version,
        growth,
        file,
        part,
        sources: new Map(),
        movedFrom: [],
        tally,
        stage: 'waiting',
        times: {},
      };
      this.contents.set(key, content);
      fresh.push(content);
    }
    content.sources.set(found.file.id, partPath(file.entry, part));
    content.movedFrom.push(...movedFrom);
    return content;
  }
}
