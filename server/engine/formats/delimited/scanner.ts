/** Cuts delimited text into rows and fields. A field is two positions in the bytes, and nothing is copied. */
import { BACKSLASH, CR, isBreak, LF, QUOTE, SPACE, TAB } from '../../basics/ascii';
import { viewOf } from '../../basics/bytes';
import { EACH, firstMarked, marksIn } from '../../basics/words';
import { grown } from '../../columns/builders/builder';
import { BACKSLASHED, BARE, DOUBLED, QUOTED } from './styles';

export interface Dialect {
  delimiter: number;
  /** False: a quote is a character like any other. */
  quotes: boolean;
  /** Unset for `"`. */
  quote?: number;
  /** Spaces follow every separator, so those around a field are no part of it. */
  padded: boolean;
  /** Every field is in quotes, so `""` is this file's empty field. */
  quotesAll: boolean;
  /** Inside quotes a backslash escapes, as Spark and MySQL write. */
  backslashes?: boolean;
}

/** What looking for a closing quote gives in place of a position. */
const MORE = -1;
const OPEN = -2;
const STRAY = -3;

/** Far more than any table has. Further fields share the last place, so such a row costs no more memory. */
const MOST_FIELDS = 2 ** 20;

export const isSpace = (byte: number) => byte === SPACE || byte === TAB;

/** A cursor over rows. */
export class Scanner {
  count = 0;
  starts: Int32Array = new Int32Array(64);
  ends: Int32Array = new Int32Array(64);
  styles: Uint8Array = new Uint8Array(64);
  /** Where the row lies, without its line break, and the line on which it starts. */
  start = 0;
  end = 0;
  line = 0;
  /** Where the row after it starts. */
  next = 0;
  nextLine = 0;
  /** Its fields in quotes, and the line breaks inside them. */
  quoted = 0;
  innerBreaks = 0;
  /** A field opens a quote that does not close it, on its own line. That field is taken as it is written. */
  stray = false;
  /** A field opens a quote that nothing closes. The row then ends with its line, and swallows no other. */
  unclosed = false;
  private style = BARE;
  readonly view: DataView;
  private readonly quote: number;
  private readonly isUsual: boolean;

  /** Unless the bytes are the `last`, a row that reaches their end may go on. */
  constructor(
    readonly bytes: Buffer,
    readonly dialect: Dialect,
    line: number,
    private readonly last = true,
  ) {
    this.nextLine = line;
    this.view = viewOf(bytes);
    this.quote = dialect.quote ?? QUOTE;
    this.isUsual =
      dialect.quotes && !dialect.padded && !dialect.backslashes && dialect.delimiter !== this.quote;
  }

  /** Moves to the next whole row, if there is one. */
  advance(): boolean {
    const { bytes } = this;
    const { length } = bytes;
    if (this.next >= length) return false;
    this.count = this.quoted = this.innerBreaks = 0;
    this.stray = this.unclosed = false;
    let at = this.isUsual ? this.usualFields(this.next) : ~this.next;
    if (at < 0 && (at = this.anyFields(~at)) === MORE) return false;
    const isCr = at < length && bytes[at] === CR;
    if (!this.last && at + +isCr >= length) return false;
    this.start = this.next;
    this.end = at;
    this.next = Math.min(length, isCr && bytes[at + 1] === LF ? at + 2 : at + 1);
    this.line = this.nextLine;
    this.nextLine += this.innerBreaks + 1;
    return true;
  }

  /**
   * A short cut for fields with no control character, and no quote but those around them. Gives where the row ends,
   * or else the complement of where the first other field starts.
   */
  private usualFields(from: number): number {
    const { bytes, view, quote, starts, ends, styles } = this;
    const { delimiter } = this.dialect;
    const lastWord = bytes.length - 8;
    let start = from;
    while (start <= lastWord && this.count < starts.length) {
      // It is also the number of quotes on each side.
      const style = bytes[start] === quote ? QUOTED : BARE;
      const sought = style === QUOTED ? quote : delimiter;
      const pattern = Math.imul(sought, EACH);
      let end = start + style;
      let marks = 0;
      while (end <= lastWord && (marks = marksIn(view.getInt32(end, true), pattern, CR + 1)) === 0) end += 4;
      if (marks === 0) break;
      end += firstMarked(marks);
      const after = bytes[end + style];
      if ((after !== delimiter && !isBreak(after)) || (style === QUOTED && bytes[end] !== quote)) break;
      const field = this.count++;
      starts[field] = start + style;
      ends[field] = end;
      styles[field] = style;
      this.quoted += style;
      if (after !== delimiter) return end + style;
      start = end + style + 1;
    }
    return ~start;
  }

  /** Gives where the row ends, or `MORE`. */
  private anyFields(from: number): number {
    const { bytes, quote } = this;
    const { length } = bytes;
    const { delimiter, quotes, padded } = this.dialect;
    for (let at = from; ; at++) {
      if (padded) while (at < length && bytes[at] === SPACE) at++;
      const start = at;
      const close = quotes && at < length && bytes[at] === quote ? this.closeOf(at) : 0;
      if (close === MORE) return MORE;
      if (close > 0) {
        this.add(start + 1, close, this.style);
        this.quoted++;
        at = this.pastSpaces(close + 1);
      } else {
        at = this.seek(at, delimiter);
        while (at < length && bytes[at] !== delimiter && !isBreak(bytes[at]))
          at = this.seek(at + 1, delimiter);
        let end = at;
        if (padded) while (end > start && bytes[end - 1] === SPACE) end--;
        this.add(start, end, BARE);
      }
      if (at === length || bytes[at] !== delimiter) return at;
    }
  }

  /** A row of nothing but separators and spaces. */
  get isBlank(): boolean {
    return this.isEmptyFrom(0) && (this.quoted === 0 || (this.dialect.quotesAll && this.count > 1));
  }

  isEmptyFrom(first: number): boolean {
    const { bytes, starts, ends } = this;
    for (let field = first; field < this.count; field++)
      for (let at = starts[field]; at < ends[field]; at++) if (!isSpace(bytes[at])) return false;
    return true;
  }

  /** Writes the field without its escapes, and gives the position after it. */
  unescape(field: number, to: Uint8Array, position: number): number {
    const { bytes, quote } = this;
    const style = this.styles[field];
    const escape = style === DOUBLED ? quote : style === BACKSLASHED ? BACKSLASH : -1;
    for (let at = this.starts[field], end = this.ends[field]; at < end; at++) {
      const next = bytes[at + 1];
      if (bytes[at] === escape && (next === quote || next === escape || next === LF)) at++;
      to[position++] = bytes[at];
    }
    return position;
  }

  private add(start: number, end: number, style: number): void {
    if (this.count === this.starts.length) {
      if (this.count < MOST_FIELDS) this.grow();
      else if (start === end) return;
      else this.count--;
    }
    const field = this.count++;
    this.starts[field] = start;
    this.ends[field] = end;
    this.styles[field] = style;
  }

  private grow(): void {
    this.starts = grown(this.starts, this.count);
    this.ends = grown(this.ends, this.count);
    this.styles = grown(this.styles, this.count);
  }

  /** The first byte from `from` on that is `sought` or could be a line break, or the end. Looks at four at a time. */
  private seek(from: number, sought: number): number {
    const { bytes, view } = this;
    const pattern = Math.imul(sought, EACH);
    let at = from;
    for (const end = bytes.length - 4; at <= end; at += 4) {
      const marks = marksIn(view.getInt32(at, true), pattern, CR + 1);
      if (marks !== 0) return at + firstMarked(marks);
    }
    while (at < bytes.length && bytes[at] !== sought && bytes[at] > CR) at++;
    return at;
  }

  private pastSpaces(from: number): number {
    let at = from;
    while (at < this.bytes.length && this.bytes[at] === SPACE && this.dialect.delimiter !== SPACE) at++;
    return at;
  }

  /** The quote that closes the one at `open`, by the file's way of escaping or else by the other. */
  private closeOf(open: number): number {
    const { backslashes } = this.dialect;
    const usual = this.search(open, backslashes ? BACKSLASH : -1);
    if (usual >= MORE) return usual;
    const other = this.search(open, backslashes ? -1 : BACKSLASH);
    if (other >= MORE) return other;
    if (usual === STRAY) this.stray = true;
    else this.unclosed = true;
    return usual;
  }

  private search(open: number, escape: number): number {
    const { bytes, quote } = this;
    const { length } = bytes;
    let breaks = 0;
    this.style = escape === BACKSLASH ? BACKSLASHED : QUOTED;
    for (let at = open + 1; at < length; at++) {
      if (escape !== BACKSLASH && (at = this.seek(at, quote)) === length) break;
      const byte = bytes[at];
      if (byte === escape && (bytes[at + 1] === quote || bytes[at + 1] === escape)) at++;
      else if (byte <= CR) breaks += +(byte === CR || (byte === LF && bytes[at - 1] !== CR));
      else if (byte !== quote) continue;
      else if (escape !== BACKSLASH && at + 1 < length && bytes[at + 1] === quote) {
        this.style = DOUBLED;
        at++;
      } else {
        const after = this.pastSpaces(at + 1);
        if (after === length && !this.last) return MORE;
        if (after < length && bytes[after] !== this.dialect.delimiter && !isBreak(bytes[after]))
          return breaks > 0 ? OPEN : STRAY;
        this.innerBreaks += breaks;
        return at;
      }
    }
    return this.last ? OPEN : MORE;
  }
}
