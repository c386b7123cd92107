/** Checks one JSON value and notes where its parts lie, so that a broken row leaves no trace anywhere. */
import type { Limits } from '../../../../common/limits';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  CR,
  isDigit,
  LF,
  LOWER,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from '../../basics/ascii';
import { viewOf } from '../../basics/bytes';
import { escapesIn } from '../../basics/json';
import { firstMarked } from '../../basics/words';
import { grown } from '../../columns/builders/builder';
import { escapeLength, isLoneSurrogate } from './escapes';
import { ARRAY, ESCAPED, FALSE, HALF_PAIR, NOT_FINITE, NULL, NUMBER, OBJECT, STRING, TRUE } from './tokens';

const LETTER_E = 0x65;

/** What `parse` gives in place of a position. */
export const INCOMPLETE = -1,
  BROKEN = -2,
  TOO_DEEP = -3,
  TOO_LARGE = -4,
  HALF_PAIR_IN_KEY = -5;

const WORDS = Object.entries({
  null: NULL,
  true: TRUE,
  false: FALSE,
  NaN: NOT_FINITE,
  Infinity: NOT_FINITE,
  '-Infinity': NOT_FINITE,
}).map(([word, kind]) => ({ word: Buffer.from(word), kind }));

/** About what a value takes in a batch. */
const VALUE_BYTES = 8;

export const isSpace = (byte: number) => byte === SPACE || byte === LF || byte === CR || byte === TAB;

export function afterSpace(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] <= SPACE && isSpace(bytes[at])) at++;
  return at;
}

function afterDigits(bytes: Uint8Array, view: DataView, start: number): number {
  let at = start;
  for (; at + 4 <= bytes.length; at += 4) {
    const word = view.getInt32(at, true);
    // The top bit of each byte that is below 0 or above 9.
    const others = ((word - 0x30303030) | (word + 0x46464646)) & 0x80808080;
    if (others === 0) continue;
    at += firstMarked(others);
    return at === start ? BROKEN : at;
  }
  while (at < bytes.length && isDigit(bytes[at])) at++;
  return at === bytes.length ? INCOMPLETE : at === start ? BROKEN : at;
}

/** Tokens in the order of the text. An object's are its keys and values in turn. */
export class Tape {
  bytes: Buffer = Buffer.alloc(0);
  length = 0;
  kinds = new Uint8Array(0);
  /** Where each lies in `bytes`, a string without its quotes. */
  starts = new Int32Array(0);
  /** For an array or object: the token after its last, or 0 where the text did not close it. */
  ends = new Int32Array(0);
  view = viewOf(this.bytes);
  private readonly open: Int32Array;
  private readonly mostTokens: number;

  constructor({ depth, rowBytes }: Limits) {
    this.open = new Int32Array(depth + 1);
    this.mostTokens = rowBytes / VALUE_BYTES;
  }

  use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** The token after this value. */
  after(token: number): number {
    return this.kinds[token] >= ARRAY ? this.ends[token] : token + 1;
  }

  /** Gives where the value that starts at `at` ends. */
  parse(at: number): number {
    const { bytes, open } = this;
    const { length } = bytes;
    let depth = 0;
    let inObject = false;
    this.length = 0;
    for (;;) {
      if (this.length > this.mostTokens) return TOO_LARGE;
      if (inObject && (at = this.key(at)) < 0) return at;
      if (at === length) return INCOMPLETE;
      const first = bytes[at];
      if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
        if (depth === open.length) return TOO_DEEP;
        inObject = first === OPEN_OBJECT;
        open[depth++] = this.length;
        this.add(inObject ? OBJECT : ARRAY, at, 0);
        if ((at = afterSpace(bytes, at + 1)) === length) return INCOMPLETE;
        if (bytes[at] !== (inObject ? CLOSE_OBJECT : CLOSE_ARRAY)) continue;
      } else if ((at = first === QUOTE ? this.string(at) : this.number(at)) < 0) return at;

      for (;;) {
        if (depth === 0) return at;
        if ((at = afterSpace(bytes, at)) === length) return INCOMPLETE;
        const mark = bytes[at++];
        if (mark === COMMA) break;
        if (mark !== (inObject ? CLOSE_OBJECT : CLOSE_ARRAY)) return BROKEN;
        this.ends[open[--depth]] = this.length;
        inObject = depth > 0 && this.kinds[open[depth - 1]] === OBJECT;
      }
      at = afterSpace(bytes, at);
    }
  }

  private add(kind: number, start: number, end: number): void {
    const token = this.length++;
    if (token === this.kinds.length) {
      this.kinds = grown(this.kinds, this.length);
      this.starts = grown(this.starts, this.length);
      this.ends = grown(this.ends, this.length);
    }
    this.kinds[token] = kind;
    this.starts[token] = start;
    this.ends[token] = end;
  }

  /** Gives where its value starts. */
  private key(at: number): number {
    const { bytes } = this;
    if (at === bytes.length) return INCOMPLETE;
    if (bytes[at] !== QUOTE) return BROKEN;
    if ((at = this.string(at)) < 0) return at;
    if (this.kinds[this.length - 1] === HALF_PAIR) return HALF_PAIR_IN_KEY;
    if ((at = afterSpace(bytes, at)) === bytes.length) return INCOMPLETE;
    return bytes[at] === COLON ? afterSpace(bytes, at + 1) : BROKEN;
  }

  private string(quote: number): number {
    const { bytes, view } = this;
    const { length } = bytes;
    let kind = STRING;
    for (let at = quote + 1; at < length;) {
      if (at + 4 <= length) {
        const escapes = escapesIn(view.getInt32(at, true));
        if (escapes === 0) {
          at += 4;
          continue;
        }
        at += firstMarked(escapes);
      }
      const byte = bytes[at];
      if (byte === QUOTE) {
        this.add(kind, quote + 1, at);
        return at + 1;
      }
      if (byte < SPACE) return BROKEN;
      if (byte !== BACKSLASH) at++;
      else {
        const escape = escapeLength(bytes, at);
        if (escape === 0) return BROKEN;
        kind = kind === HALF_PAIR || isLoneSurrogate(bytes, at, escape) ? HALF_PAIR : ESCAPED;
        at += escape;
      }
    }
    return INCOMPLETE;
  }

  private number(start: number): number {
    const { bytes, view } = this;
    const digits = bytes[start] === MINUS ? start + 1 : start;
    let at = afterDigits(bytes, view, digits);
    if (at < 0) return at === BROKEN ? this.word(start) : at;
    if (bytes[digits] === ZERO && at > digits + 1) return BROKEN;
    if (bytes[at] === POINT && (at = afterDigits(bytes, view, at + 1)) < 0) return at;
    if ((bytes[at] | LOWER) === LETTER_E) {
      const signed = bytes[at + 1] === PLUS || bytes[at + 1] === MINUS;
      if ((at = afterDigits(bytes, view, at + (signed ? 2 : 1))) < 0) return at;
    }
    this.add(NUMBER, start, at);
    return at;
  }

  private word(start: number): number {
    const { bytes } = this;
    for (let each = 0; each < WORDS.length; each++) {
      const { word, kind } = WORDS[each];
      const end = Math.min(start + word.length, bytes.length);
      let at = start;
      while (at < end && bytes[at] === word[at - start]) at++;
      if (at < end) continue;
      if (end - start < word.length) return INCOMPLETE;
      this.add(kind, start, end);
      return end;
    }
    return BROKEN;
  }
}
