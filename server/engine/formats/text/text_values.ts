/** Statistics of a text column's values, read in one spelling. */
import { IsoDates } from '../../basics/iso_dates';
import { ColumnStats, type Example } from '../delimited/column_stats';
import { AMOUNTS, unitOf, USUAL_DATES, type Spelling } from './spellings';

/** No date or amount is longer. */
const MOST_BYTES = 100;

/** Calls `read` with a value's text as the parsers take it. */
export function respelled(
  spelling: Spelling,
  bytes: Buffer,
  start: number,
  end: number,
  read: (bytes: Buffer, start: number, end: number) => boolean,
): boolean {
  if (end - start > MOST_BYTES) return false;
  if (spelling === USUAL_DATES && read(bytes, start, end)) return true;
  const text = spelling.respell(bytes.toString('utf8', start, end).trim());
  const rewritten = text ? Buffer.from(text) : undefined;
  return rewritten !== undefined && read(rewritten, 0, rewritten.length);
}

export type FoundValues = Pick<TextValues, 'stats' | 'first' | 'isIso'>;

export class TextValues {
  readonly stats: ColumnStats;
  /** The first value that has this spelling, and the first that has not. */
  first?: string = undefined;
  failure?: string = undefined;
  failures = 0;
  /** An example of each of the first units that amounts carry. */
  readonly units = new Map<string, string>();
  /** Every value of this spelling is also one that OpenSearch reads as a date. */
  isIso = true;
  private readonly isoDates = new IsoDates();
  private line = 0;

  constructor(readonly spelling: Spelling) {
    this.stats = new ColumnStats(spelling.kind);
  }

  /** `line` is 0 where it is not known. */
  add(bytes: Buffer, start: number, end: number, line = 0): boolean {
    const { votes } = this.stats;
    const { either } = votes;
    this.line = line;
    if (!respelled(this.spelling, bytes, start, end, this.count)) {
      if (this.failures++ === 0)
        this.failure = bytes.toString('utf8', start, Math.min(end, start + MOST_BYTES));
      return false;
    }
    this.isIso &&= this.isoDates.holds(bytes, start, end);
    this.first ??= bytes.toString('utf8', start, end);
    if (votes.either !== either) (votes.either as Example).text = bytes.toString('utf8', start, end);
    if (this.spelling === AMOUNTS && this.units.size < 2)
      this.addUnit(bytes.toString('utf8', start, end).trim());
    return true;
  }

  /** For values that all had the spelling, and no unit. */
  found(): FoundValues {
    const { stats, first, isIso } = this;
    return { stats, first, isIso };
  }

  absorb({ stats, first, isIso }: FoundValues, linesBefore: number): void {
    this.stats.absorb(stats, linesBefore);
    this.first ??= first;
    this.isIso &&= isIso;
  }

  private addUnit(text: string): void {
    const unit = unitOf(text);
    if (unit && !this.units.has(unit)) this.units.set(unit, text);
  }

  private readonly count = (bytes: Buffer, start: number, end: number): boolean => {
    const { stats } = this;
    const before = stats.values;
    stats.add(bytes, start, end, this.line);
    return stats.values > before;
  };
}
