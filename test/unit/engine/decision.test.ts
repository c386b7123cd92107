import fc from 'fast-check';
import { decide } from '../../../server/engine/load/decision';

const NEW = { rows: 10, grown: false, outdated: [], rowsBefore: 0, leftOut: [], sameName: false };
const old = (cause = 'changed', more = {}) => ({
  outdated: [{ rows: 10, kept: false, cause, ...more }],
  rowsBefore: 10,
});
const [replace, append] = [{ onChange: 'replace' }, { onChange: 'append' }];

const outcome = (facts, choice) => {
  const decision: any = decide({ ...NEW, ...facts }, choice);
  return decision.diagnostic?.code ?? (decision.appends ? 'append' : decision.action);
};

test.each([
  ['a new file', {}, {}, 'load'],
  ['a new file, asked to replace', {}, replace, 'load'],
  ['a file that is all there', { present: 10 }, {}, 'skip'],
  ['a file that lacks rows', { present: 9 }, {}, 'load'],
  ['a file that has grown', { grown: true, present: 8 }, {}, 'load_end'],
  ['a changed file', old(), {}, 'changed'],
  ['a changed file whose new rows are in already', { ...old(), present: 10 }, {}, 'changed'],
  ['a changed file that has grown since', { ...old(), grown: true }, {}, 'changed'],
  ['a changed file, to append', old(), append, 'append'],
  ['a changed file, to replace', old(), replace, 'replace'],
  ['a file that was appended', { ...old('changed', { kept: true }), present: 10 }, {}, 'skip'],
  ['a file that was appended, to replace', old('changed', { kept: true }), replace, 'replace'],
  ['a data set that lost parts', old('lost_parts'), {}, 'lost_parts'],
  ['the same content made into other rows, to append', old('reprocessed'), append, 'reprocessed'],
  ['the same content made into other rows, to replace', old('reprocessed'), replace, 'replace'],
  ['a replace that leaves half', { ...old(), rows: 5 }, replace, 'replace'],
  ['a replace that leaves under half', { ...old(), rows: 4 }, replace, 'shrinks'],
  ['a replace with no rows', { ...old(), rows: 0 }, replace, 'shrinks'],
  ['a replace that may shrink', { ...old(), rows: 0 }, { ...replace, allowShrink: true }, 'replace'],
  ['a column that was left out, with nothing to write', { leftOut: ['pin'], present: 10 }, {}, 'skip'],
  ['a column that was left out, with rows to write', { leftOut: ['pin'], present: 9 }, replace, 'left_out'],
  ['two uploads of one name', { sameName: true }, {}, 'same_name'],
  ['two uploads of one name, to append', { sameName: true }, append, 'load'],
])('%s', (_, facts, choice, expected) => expect(outcome(facts, choice)).toBe(expected));

test('rows are removed only when that is asked for, and each hold has a remedy', () => {
  const count = fc.nat(20);
  const cause = fc.constantFrom('changed', 'lost_parts', 'other_ids', 'reprocessed');
  const facts = fc.record({
    rows: count,
    present: count,
    rowsBefore: count,
    grown: fc.boolean(),
    sameName: fc.boolean(),
    leftOut: fc.subarray(['pin']),
    outdated: fc.array(fc.record({ rows: count, kept: fc.boolean(), cause }), { maxLength: 3 }),
  });
  const choice = fc.record({
    onChange: fc.constantFrom(undefined, 'hold', 'replace', 'append'),
    allowShrink: fc.boolean(),
  });
  fc.assert(
    fc.property(facts, choice, (given, chosen) => {
      const decision = decide(given, chosen);
      if (decision.action === 'hold') expect(decision.diagnostic.remedies.length).toBeGreaterThan(0);
      else if (decision.action === 'replace') expect(chosen.onChange).toBe('replace');
      else if (given.outdated.some(({ kept }) => !kept)) expect(chosen.onChange).toBe('append');
    }),
  );
});
