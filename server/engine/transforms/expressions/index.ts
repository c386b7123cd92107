/** NiFi's Expression Language. It sees the scope and nothing else: no environment, and no text as code. */
import { messageOf, Problem } from '../../../../common/problem';
import { Compiler } from './compiler';
import { MOST_SOURCE, quoted, resetMeter } from './limits';
import { textOrEmpty } from './signature';
import type { Scope } from './subjects';
import { parseText } from './syntax';
import { isTrue } from './values';

export { derivedUuid, type Scope } from './subjects';

export interface Expression {
  /** A missing value gives empty text. Throws Problem('bad_source') if the attributes do not suit it. */
  evaluate(scope: Scope): string;
  /** Whether it gives `true`, in any case. */
  test(scope: Scope): boolean;
  /** The attributes that it reads by name. */
  attributes: string[];
  /** Whether it gives the same for every file, at any time and on any machine. */
  constant: boolean;
}

export function compile(text: string): Expression {
  const guarded = <T>(kind: 'invalid' | 'bad_source', verdict: string, work: () => T): T => {
    resetMeter();
    try {
      return work();
    } catch (error) {
      throw new Problem(kind, `The expression ${quoted(text)} ${verdict}: ${messageOf(error)}.`);
    }
  };
  const compiler = new Compiler(text);
  const root = guarded('invalid', 'is not valid', () => {
    if (text.length > MOST_SOURCE) throw new Error(`it is longer than ${MOST_SOURCE} characters`);
    return compiler.node(parseText(text));
  });
  const evaluate = (scope: Scope) => guarded('bad_source', 'failed', () => textOrEmpty(root(scope)));
  const { attributes, constant } = compiler;
  return {
    evaluate,
    test: (it) => isTrue(evaluate(it)),
    attributes: [...attributes],
    constant,
  };
}
