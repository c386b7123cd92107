/** Reads settings and flows from YAML or JSON. Text keeps its spelling, and no error quotes the file. */
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type ErrorCode,
  type Scalar,
} from 'yaml';
import type { z } from 'zod';
import { Problem } from '../../../common/problem';

const QUOTE_IT = 'Put text that starts with a sign, or holds a colon or a comma, in quotes';
/** The parser's own messages quote the file, which may hold secrets. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts no escape',
  BAD_INDENT: 'the indentation is wrong, or a bracket is left open',
  DUPLICATE_KEY: 'a key is given twice',
  MISSING_CHAR: 'a quote, comma, colon, space or bracket is missing',
  MULTIPLE_DOCS: 'a second document starts',
  TAB_AS_INDENT: 'a tab is used for indentation',
};
const MOST_EXACT_DIGITS = 15;

type YamlPath = PropertyKey[];

/** An unquoted value that YAML takes for a number, a boolean or null. */
interface Unquoted {
  node: Scalar;
  typed: unknown;
}

/** Whether the typed value says all that was written. OpenSearch's own settings need their types. */
function isSpelledAlike({ value, source = '' }: Scalar, path: YamlPath): boolean {
  if (path.includes('mappings') || path.includes('settings')) return !/^[+-]?0\d/.test(source);
  return String(value) === source && source.length <= MOST_EXACT_DIGITS;
}

function pathsOf(issues: readonly z.core.$ZodIssue[], parent: YamlPath = []): string[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    const branches = issue.code === 'invalid_union' ? issue.errors.flat() : [];
    return [JSON.stringify(path), ...pathsOf(branches, path)];
  });
}

/** `01234`, `1.10` and `True` stay as they were typed wherever `schema` takes text, and `5` becomes text where it must. */
export function fromYaml(text: string, schema?: z.ZodType): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const wrong = (offset = 0, cause = `it cannot be read. ${QUOTE_IT}`) => {
    const { line, col } = lineCounter.linePos(offset);
    return new Problem('invalid', `This is not YAML: at line ${line}, column ${col}, ${cause}.`);
  };
  for (const { pos, code } of [
    ...document.errors,
    ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED'),
  ])
    throw wrong(pos[0], CAUSES[code]);

  const unquoted = new Map<string, Unquoted>();
  function visit(node: unknown, path: YamlPath): void {
    if (isAlias(node) && !node.resolve(document)) throw wrong(node.range?.[0]);
    if (isSeq(node)) node.items.forEach((item, at) => visit(item, [...path, at]));
    for (const { key, value } of isMap(node) ? node.items : []) {
      if (!isScalar(key)) throw wrong(isMap(node) ? node.range?.[0] : 0);
      if (value === null)
        throw wrong(key.range?.[0], `a key has no value. Put a space after each colon. ${QUOTE_IT}`);
      if (typeof key.value !== 'string') key.value = key.source;
      visit(value, [...path, String(key.value)]);
    }
    if (!schema || !isScalar(node) || typeof node.value === 'string' || node.tag || !node.source) return;
    unquoted.set(JSON.stringify(path), { node, typed: node.value });
    if (!isSpelledAlike(node, path)) node.value = node.source;
  }
  visit(document.contents, []);

  const plain = () => {
    try {
      return JSON.parse(JSON.stringify(document.toJS()));
    } catch {
      throw wrong(0, 'its aliases are too many, or refer to themselves');
    }
  };
  for (const path of new Set(pathsOf(schema?.safeParse(plain()).error?.issues ?? []))) {
    const { node, typed } = unquoted.get(path) ?? {};
    if (node) node.value = node.value === node.source ? typed : node.source;
  }
  return plain();
}
