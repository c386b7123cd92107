import { applyRules } from '../../../server/engine/transforms/rules';

const MATCHED = 'UpdateAttribute.matchedRule';
const RULES = {
  defaults: { index: 'other', owner: 'nobody' },
  rules: [
    { name: 'north', when: ["${site:equals('north')}"], set: { index: 'north', owner: 'ann' } },
    { name: 'big', when: ['${size:gt(100)}', '${site:notNull()}'], set: { index: 'big-${site}' } },
  ],
};

function apply(policy, attributes, rules: any = RULES) {
  const scope = { attributes: new Map<string, string>(Object.entries(attributes)), now: 0 };
  const copies = applyRules({ policy, ...rules }, scope).map((copy) => Object.fromEntries(copy));
  expect(Object.fromEntries(scope.attributes)).toEqual(attributes);
  return copies;
}

const both = { site: 'north', size: '500' };

test('original: every match applies to the one file, and the last wins', () => {
  expect(apply('original', both)).toEqual([{ ...both, index: 'big-north', owner: 'ann', [MATCHED]: 'big' }]);
});

test('clone: each match gets a copy, with the defaults and nothing from other rules', () => {
  expect(apply('clone', both)).toEqual([
    { ...both, index: 'north', owner: 'ann', [MATCHED]: 'north' },
    { ...both, index: 'big-north', owner: 'nobody', [MATCHED]: 'big' },
  ]);
});

test.each(['original', 'clone'])('%s: a file that meets only part of a rule gets the defaults', (policy) => {
  expect(apply(policy, { size: '500' })).toEqual([{ size: '500', index: 'other', owner: 'nobody' }]);
});

test('conditions and values see only what the file came with', () => {
  const rules = {
    defaults: { a: '${b}', b: '${a}' },
    rules: [{ name: 'late', when: ["${a:equals('2')}"], set: { c: 'set' } }],
  };
  expect(apply('original', { a: '1', b: '2' }, rules)).toEqual([{ a: '2', b: '1' }]);
});

test('a default that a rule replaces is not evaluated', () => {
  const rules = {
    defaults: { a: '${literal(1):divide(0)}' },
    rules: [{ name: 'all', when: [], set: { a: 'x' } }],
  };
  expect(apply('original', {}, rules)).toEqual([{ a: 'x', [MATCHED]: 'all' }]);
});

test('a clone has a uuid of its own, the same on a retry, and no rule changes it', () => {
  const rules = { ...RULES, defaults: { uuid: 'forced', seen: '${uuid}' } };
  const copies = apply('clone', { ...both, uuid: 'first' }, rules);
  expect(copies.map(({ uuid }) => uuid)).toEqual(['first', expect.stringMatching(/^[\da-f-]{36}$/)]);
  expect(copies[1].seen).toBe(copies[1].uuid);
  expect(apply('clone', { ...both, uuid: 'first' }, rules)).toEqual(copies);
});
