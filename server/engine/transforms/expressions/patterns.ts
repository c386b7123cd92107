/** Java's regular expressions, run by RE2, which never backtracks. */
import { type Matcher, RE2JS } from 're2js';
import { messageOf } from '../../../../common/problem';
import { allowLength, cached, quoted, spend, timed } from './limits';

const MOST_LENGTH = 2000;
const MOST_INSTRUCTIONS = 5000;
const POSIX = /^\\p\{(Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)\}$/i;
const TOKENS = /\\Q[^]*?(?:\\E|$)|\\[pP]\{\w+\}|\\u[\da-fA-F]{4}|\\[^]|\[\^?\]?|\]|&&|\./g;
const NO_LINE_END = String.raw`[^\n\r\x{85}\x{2028}\x{2029}]`;

/** Respells what RE2 writes in another way, and refuses what it would read as something else. */
function fromJava(source: string): string {
  let inClass = false;
  const hasDotAll = /\(\?[a-z]*s/.test(source);
  return source.replace(TOKENS, (token) => {
    if (token === '.') return inClass || hasDotAll ? token : NO_LINE_END;
    if (inClass && /^[[&]/.test(token)) throw new Error('a class within a class is not supported');
    if (/^[[\]]/.test(token)) inClass = token !== ']';
    if (token.startsWith('\\u')) return `\\x{${token.slice(2)}}`;
    const name = POSIX.exec(token)?.[1].toLowerCase();
    if (!name) return token;
    const members = `[:${token[1] === 'P' ? '^' : ''}${name}:]`;
    return inClass ? members : `[${members}]`;
  });
}

export class Pattern {
  static readonly of = cached(64, (source) => new Pattern(source));
  private readonly program: RE2JS;

  private constructor(source: string) {
    try {
      if (source.length > MOST_LENGTH) throw new Error('it is too long');
      this.program = RE2JS.compile(fromJava(source));
      if (this.program.programSize() > MOST_INSTRUCTIONS) throw new Error('it repeats too much');
    } catch (error) {
      const advice = /\(\?<?[=!>]|\\[1-9]|[*+?]\+/.test(source)
        ? '; look-around, back-references and possessive forms are not supported'
        : '';
      throw new Error(`${quoted(source)} is not a usable pattern (${messageOf(error)})${advice}`);
    }
  }

  on(text: string): Matcher {
    // The constant stands for compiling, which a pattern that comes from data needs each time.
    spend(this.program.programSize() * (text.length + 100));
    return this.program.matcher(text);
  }

  /** In `replacement`, `$1` and `${name}` are groups, and a backslash makes the next character plain. */
  replace(text: string, replacement: string, most: number): string {
    const matcher = this.on(text);
    const pieces = replacement.match(/\\[^]|\$\{\w+\}|\$\d*|[^\\$]+/g) ?? [];
    let result = '';
    let at = 0;
    for (let count = 0; count < most && timed(() => matcher.find()); count++) {
      spend(pieces.length * 10);
      result += text.slice(at, matcher.start());
      for (const piece of pieces) allowLength((result += timed(() => expand(piece, matcher))).length);
      at = matcher.end();
    }
    return result + text.slice(at);
  }

  /** As in Java, empty parts at the end are left out. */
  split(text: string): string[] {
    const matcher = this.on(text);
    const parts: string[] = [];
    let at = 0;
    while (timed(() => matcher.find())) {
      if (matcher.end() > 0) parts.push(text.slice(at, matcher.start()));
      at = matcher.end();
    }
    parts.push(text.slice(at));
    while (text && parts.at(-1) === '') parts.pop();
    return parts;
  }
}

function expand(piece: string, matcher: Matcher): string {
  if (piece[0] !== '$') return piece[0] === '\\' ? piece[1] : piece;
  if (piece === '$') throw new Error('a $ in the replacement needs the number of a group, or a backslash');
  if (piece[1] === '{') return matcher.group(piece.slice(2, -1)) ?? '';
  // Digits belong to the group's number only while there is such a group.
  let end = 2;
  while (end < piece.length && Number(piece.slice(1, end + 1)) <= matcher.groupCount()) end++;
  return (matcher.group(Number(piece.slice(1, end))) ?? '') + piece.slice(end);
}
