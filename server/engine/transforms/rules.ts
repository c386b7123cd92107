/** Rules that set attributes, as in the advanced tab of NiFi's UpdateAttribute. */
import type { Rules } from '../../../common/flows';
import { compile, derivedUuid, type Scope } from './expressions';

export const MATCHED_RULE = 'UpdateAttribute.matchedRule';

/**
 * The attributes of each copy of a file; there is always at least one. Every condition and value sees the
 * attributes that the file came with, never those that another rule sets.
 */
export function applyRules({ policy, defaults, rules }: Rules, scope: Scope): Array<Map<string, string>> {
  const matched = rules.filter(({ when }) => when.every((condition) => compile(condition).test(scope)));
  const copies = policy === 'clone' && matched.length > 1 ? matched.map((rule) => [rule]) : [matched];
  return copies.map((applied, copy) => {
    const before = new Map(scope.attributes);
    if (copy > 0 && before.has('uuid')) before.set('uuid', derivedUuid(scope, `copy ${copy}`));
    const settings = new Map([defaults, ...applied.map(({ set }) => set)].flatMap(Object.entries<string>));
    settings.delete('uuid'); // It is what makes a retry give the same values. NiFi keeps it too.
    const after = new Map(before);
    for (const [name, value] of settings)
      after.set(name, compile(value).evaluate({ ...scope, attributes: before }));
    for (const { name } of applied) after.set(MATCHED_RULE, name);
    return after;
  });
}
