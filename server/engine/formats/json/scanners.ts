/**
 * Cuts text into rows: the objects that follow each other in it, or the elements of an array. A range that
 * starts and ends where rows do is cut in the same way whether or not the rest of the file is around it.
 */
import type { Limits } from '../../../../common/limits';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  CR,
  equals,
  isBreak,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  TAB,
} from '../../basics/ascii';
import { afterSpace, BROKEN, HALF_PAIR_IN_KEY, INCOMPLETE, isSpace, Tape, TOO_DEEP, TOO_LARGE } from './tape';

/** RFC 7464 puts this before each value. */
const RECORD_SEPARATOR = 0x1e;
/** Files that were joined keep theirs. */
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const NO_OBJECT = 'It is not a JSON object';

export function countLines(bytes: Buffer, start: number, end: number): number {
  const range = bytes.subarray(0, end);
  let lines = 0;
  for (let at = start; (at = range.indexOf(LF, at) + 1) > 0;) lines++;
  for (let at = start; (at = range.indexOf(CR, at) + 1) > 0;) if (bytes[at] !== LF) lines++;
  return lines;
}

abstract class JsonScanner {
  readonly tape: Tape;
  /** The present row lies from `start` to `at`. After the last, `at` is how much of the text is dealt with. */
  start = 0;
  at = 0;
  /** Why it is refused. Otherwise it is on the tape. */
  fault: string | undefined = undefined;
  protected last = false;

  constructor(private readonly limits: Limits) {
    this.tape = new Tape(limits);
  }

  /** `last`: no more follows. */
  use(bytes: Buffer, last: boolean): void {
    this.tape.use(bytes);
    this.at = 0;
    this.last = last;
  }

  /** False where no whole row is left. */
  abstract next(): boolean;

  /** Passes what may stand between rows. False where that is all. */
  findStart(): boolean {
    const { bytes } = this.tape;
    let { at } = this;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (isSpace(byte) || byte === COMMA || byte === RECORD_SEPARATOR) continue;
      if (byte === OPEN_OBJECT || !equals(bytes, at, at + BYTE_ORDER_MARK.length, BYTE_ORDER_MARK)) break;
      at += BYTE_ORDER_MARK.length - 1;
    }
    // A CR waits for what follows it, or a CRLF could count as two lines.
    this.start = this.at =
      at === bytes.length && at > this.at && !this.last && bytes[at - 1] === CR ? at - 1 : at;
    return at < bytes.length;
  }

  protected found(end: number, fault?: string): true {
    this.at = end;
    this.fault = fault;
    return true;
  }

  protected faultOf(outcome: number): string {
    if (outcome === TOO_DEEP) return `It nests deeper than ${this.limits.depth} levels (depth)`;
    if (outcome === TOO_LARGE) return `It takes over ${this.limits.rowBytes} bytes (rowBytes)`;
    return outcome === HALF_PAIR_IN_KEY ? 'A key has half of a surrogate pair' : 'It is not valid JSON';
  }
}

/** One object a line, or several, or one over many lines. After a broken one, reading goes on at the next line. */
export class Sequence extends JsonScanner {
  next(): boolean {
    if (!this.findStart()) return false;
    const { tape, start, last } = this;
    const { bytes } = tape;
    if (bytes[start] !== OPEN_OBJECT) return this.refuse(NO_OBJECT);
    const end = tape.parse(start);
    if (end < 0) return (end !== INCOMPLETE || last) && this.refuse(this.faultOf(end));

    let at = end;
    while (at < bytes.length && (bytes[at] === SPACE || bytes[at] === TAB || bytes[at] === COMMA)) at++;
    if (at === bytes.length) return last && this.found(end);
    // With other text behind it, it may be only the start of what was meant.
    const isWhole =
      isBreak(bytes[at]) || [OPEN_OBJECT, RECORD_SEPARATOR, BYTE_ORDER_MARK[0]].includes(bytes[at]);
    return isWhole ? this.found(end) : this.refuse(this.faultOf(BROKEN));
  }

  /** A value that is spread over indented lines is refused as one, so that no object inside it becomes a row. */
  private refuse(fault: string): boolean {
    const { bytes } = this.tape;
    const lineEnd = (at: number) => {
      while (at < bytes.length && !isBreak(bytes[at])) at++;
      return at;
    };
    let end = lineEnd(this.start);
    let mark = end - 1;
    while (isSpace(bytes[mark])) mark--;
    const goesOn = [OPEN_OBJECT, OPEN_ARRAY, COMMA, COLON].includes(bytes[mark]);
    while (goesOn && end < bytes.length) {
      const next = afterSpace(bytes, end);
      if (next === bytes.length) return this.last && this.found(end, fault);
      if (isBreak(bytes[next - 1]) && bytes[next] !== CLOSE_OBJECT && bytes[next] !== CLOSE_ARRAY) break;
      end = lineEnd(next);
    }
    return (end < bytes.length || this.last) && this.found(end, fault);
  }
}

/** Starts behind the array's bracket. Arrays that follow each other count as one. */
export class Elements extends JsonScanner {
  /** `broken`: nothing says where the row after the one at `at` starts. */
  state: 'open' | 'closed' | 'broken' = 'open';

  next(): boolean {
    const { tape, last } = this;
    const { bytes } = tape;
    for (; this.findStart() && bytes[this.at] === CLOSE_ARRAY; this.at++) {
      const next = afterSpace(bytes, this.at + 1);
      if (next === bytes.length && !last) return false;
      this.at = next;
      if (bytes[next] !== OPEN_ARRAY) return this.stop('closed');
    }
    const { start } = this;
    if (afterSpace(bytes, start) === bytes.length) return false;
    const outcome = tape.parse(start);
    if (outcome >= 0 && bytes[start] === OPEN_OBJECT) return this.found(outcome);
    if (outcome === BROKEN) return this.stop('broken');
    const end = outcome === INCOMPLETE ? -1 : new Skipper().valueEnd(bytes, start);
    if (bytes[end] === CLOSE_OBJECT) return this.stop('broken');
    const fault = bytes[start] === OPEN_OBJECT ? this.faultOf(outcome) : NO_OBJECT;
    return end >= 0 ? this.found(end, fault) : last && this.found(bytes.length, fault);
  }

  private stop(state: this['state']): false {
    this.state = state;
    return false;
  }
}

/** Passes over JSON without checking it, in as many pieces as it comes. */
export class Skipper {
  private depth = 0;
  private inString = false;
  private escaped = false;

  /** The comma or bracket that ends the present value, or -1. */
  valueEnd(bytes: Buffer, at: number): number {
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (this.escaped) this.escaped = false;
      else if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.escaped = byte === BACKSLASH;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) this.depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY || byte === COMMA) {
        if (this.depth === 0) return at;
        if (byte !== COMMA) this.depth--;
      }
    }
    return -1;
  }
}
