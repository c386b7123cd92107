/** Reads text with `${subject:function(argument):…}` in it into a tree. */
import { MOST_DEPTH, quoted } from './limits';
import { toNumber, type Value } from './values';

export interface Call {
  name: string;
  args: Node[];
}

export type Node =
  | { kind: 'value'; value: Value }
  | { kind: 'text'; parts: Node[] }
  /** Without an attribute, the first call gives the subject. */
  | { kind: 'chain'; attribute?: Node; calls: Call[] };

const BLANKS = /(?:\s|#(?!\{)[^\n]*\n)*/y;
const NAME = /[^\s$#{}()[\],:;/*'"\d][^\s${}()[\],:;/*']*/y;
const STRING = /'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"/y;
const NUMBER = /[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const WORD = /(?:true|false|null)(?=\s*[,)])/y;
/** Any other backslash stays, so that `'\d'` and `'\\d'` are the same pattern. */
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', "'": "'", '"': '"' };

export function parseText(source: string, depth = 0): Node {
  const parts: Node[] = [];
  const dollars = /\$+/g;
  const lastBrace = source.lastIndexOf('}');
  let literal = '';
  let at = 0;
  for (let run; (run = dollars.exec(source)) && run.index < lastBrace;) {
    if (source[dollars.lastIndex] !== '{') continue;
    // Before a brace, each pair of dollars is one dollar. An odd one left over starts an expression.
    literal += source.slice(at, run.index) + '$'.repeat(run[0].length >> 1);
    at = dollars.lastIndex;
    if (run[0].length % 2 === 0) continue;
    const reader = new SyntaxReader(source, at + 1);
    if (literal) parts.push({ kind: 'value', value: literal });
    parts.push(reader.expression(depth));
    literal = '';
    at = dollars.lastIndex = reader.at;
  }
  const rest: Node = { kind: 'value', value: literal + source.slice(at) };
  if (parts.length === 0) return rest;
  return { kind: 'text', parts: rest.value ? [...parts, rest] : parts };
}

class SyntaxReader {
  constructor(
    private readonly source: string,
    public at: number,
  ) {}

  /** Reads on from just after `${`. */
  expression(depth: number): Node {
    if (depth >= MOST_DEPTH) throw new Error(`it is nested more than ${MOST_DEPTH} deep`);
    const calls: Call[] = [];
    let attribute = this.nested(depth);
    if (!attribute) {
      const name = this.take(NAME) ?? this.expected("an attribute's name (in quotes, if it is unusual)");
      if (this.skip('(')) calls.push({ name, args: this.args(depth) });
      else attribute = { kind: 'value', value: name };
    }
    while (this.skip(':')) {
      const name = this.take(NAME) ?? this.expected("a function's name");
      if (!this.skip('(')) this.expected(`"(" after ${name}`);
      calls.push({ name, args: this.args(depth) });
    }
    if (!this.skip('}')) this.expected('":" or "}"');
    return { kind: 'chain', attribute, calls };
  }

  private args(depth: number): Node[] {
    const args: Node[] = [];
    if (this.skip(')')) return args;
    do args.push(this.nested(depth) ?? { kind: 'value', value: this.plainValue() });
    while (this.skip(','));
    if (!this.skip(')')) this.expected('"," or ")"');
    return args;
  }

  /** An expression, or quoted text, which may hold expressions. */
  private nested(depth: number): Node | undefined {
    if (this.skip('${')) return this.expression(depth + 1);
    const text = this.take(STRING)?.slice(1, -1);
    if (text === undefined) return undefined;
    const unescaped = text.replace(/\\([^])/g, (escape, letter) => ESCAPES[letter] ?? escape);
    return parseText(unescaped, depth + 1);
  }

  private plainValue(): Value {
    const word = this.take(WORD);
    if (word) return JSON.parse(word);
    const number = this.take(NUMBER) ?? this.expected('quoted text, a number, true, false or ${…}');
    return toNumber(number) ?? Number(number);
  }

  private skip(token: string): boolean {
    this.match(BLANKS);
    const found = this.source.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  private take(token: RegExp): string | undefined {
    this.match(BLANKS);
    return this.match(token);
  }

  private match(token: RegExp): string | undefined {
    token.lastIndex = this.at;
    const found = token.exec(this.source)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private expected(what: string): never {
    const rest = this.source.slice(this.at);
    if (rest.startsWith('#{')) throw new Error('there are no parameters here; write the value for #{…}');
    throw new Error(`expected ${what} at ${rest ? quoted(rest) : 'the end'}`);
  }
}
