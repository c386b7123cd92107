import fc from 'fast-check';
import { indent, membersOf } from '../../common/json_text';

const objects = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' }));

test('indents as JSON.stringify does', () => {
  fc.assert(
    fc.property(objects, (value) => indent(JSON.stringify(value)) === JSON.stringify(value, null, 2)),
    { seed: 1 },
  );
});

test('finds each member, whatever its strings hold', () => {
  fc.assert(
    fc.property(objects, (value) => {
      const members = Object.entries(value).map(([key, member]) => [key, JSON.stringify(member)]);
      expect([...membersOf(JSON.stringify(value, null, 1))]).toEqual(members);
    }),
    { seed: 1 },
  );
});

test('keeps every digit', () => {
  const json = '{"id":18446744073709551615,"prices":[0.10000000000000000001]}';
  expect([...membersOf(json).values()]).toEqual(['18446744073709551615', '[0.10000000000000000001]']);
  expect(indent(json).replace(/\s/g, '')).toBe(json);
});
