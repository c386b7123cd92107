import { createHmac } from 'crypto';
import { join } from 'path';
import { inProject } from '../../../scripts/lib/project';
import { planEntries } from '../../../server/engine/planner/planner';
import { Thread } from '../../../server/engine/worker/pool';
import { container, encoded, record } from '../../support/avro';
import { limits, planOne, thread } from '../../support/planning';
import { folderWith } from '../stores/folders';
import { documentsOf, entryOf, processorsWith, scope, step, through } from './support';

const processors = processorsWith();
const fileOf = (name, content) => join(folderWith({ [name]: content }), name);
const json = (...rows) => fileOf('rows.ndjson', rows.map((row) => JSON.stringify(row)).join('\n'));
const rowsOf = async (file, ...steps) =>
  (await through(processors, file, steps)).rows.map((row) => JSON.parse(row));
const replace = (name, more = {}) => step('add_field', { name, value: 'x', replace: true, ...more });
const mask = (columns, more = {}) => step('mask', { columns, ...more });

describe('add_field with replace', () => {
  test('reaches into structs and lists', async () => {
    const file = json({ cust: { pin: 1234, n: 1 }, cards: [{ pin: 5 }] }, { cust: { n: 2 } }, {});
    expect(
      await rowsOf(file, replace('cust.pin'), replace('cards.pin', { type: 'integer', value: '0' })),
    ).toEqual([{ cust: { pin: 'x', n: 1 }, cards: [{ pin: 0 }] }, { cust: { pin: 'x', n: 2 } }, {}]);
    await expect(rowsOf(file, replace('cust.pin', { replace: false }))).rejects.toThrow('already');
  });

  test('needs its column, unless it is optional', async () => {
    await expect(rowsOf(json({ a: 1 }), replace('b'))).rejects.toThrow('there is no column "b"');
    expect(await rowsOf(json({ a: 1 }), replace('b', { optional: true }))).toEqual([{ a: 1, b: 'x' }]);
  });
});

describe.each([
  ['add_field', (name) => replace(name, { optional: true })],
  ['drop_columns', (name) => step('drop_columns', { columns: [name], optional: true })],
  ['mask', (name) => mask([name], { optional: true })],
  ['filter_rows', (column) => step('filter_rows', { column, value: '1', action: 'drop', optional: true })],
])('%s, even if optional, fails', (_, stepOn) => {
  test('for a name in another letter case', () =>
    expect(rowsOf(json({ Card: 1 }), stepOn('card'))).rejects.toThrow('no column "card", but has "Card"'));

  test('inside values with no fixed members', () =>
    expect(rowsOf(json({ cust: { pin: 1 } }, { cust: 'none' }), stepOn('cust.pin'))).rejects.toThrow(
      'cannot be reached',
    ));
});

describe('mask', () => {
  test('gives a fixed text at any depth, and leaves nulls', async () => {
    const file = json({ a: 5, b: { c: true, d: ['x', null] }, e: 1 }, { e: 2 });
    expect(await rowsOf(file, mask(['a', 'b']))).toEqual([
      { a: '***', b: { c: '***', d: ['***', null] }, e: 1 },
      { e: 2 },
    ]);
  });

  test('keeps the last characters as the file has them, but never a whole value', async () => {
    const file = fileOf('rows.csv', 'n,card,born\n1,12345.50,01/02/2024\n2,7,\n');
    expect(await rowsOf(file, mask(['card', 'born'], { method: 'last' }))).toEqual([
      { n: 1, card: '****5.50', born: '******2024' },
      { n: 2, card: '*' },
    ]);
  });

  test('leaves an earlier filter its numbers', async () => {
    const steps = [step('filter_rows', { column: 'age', operator: '>', value: '65' }), mask(['age'])];
    expect(await rowsOf(fileOf('rows.csv', 'n,age\n1,100\n2,7\n'), ...steps)).toEqual([
      { n: 1, age: '***' },
      null,
    ]);
  });

  test('hashes alike in every format, with a key that its edit does not hold', async () => {
    const maskKey = 'a key of thirty-two characters or more';
    const keyed = new Thread(inProject('dist/worker.js'), { maskKey });
    const hashing = processorsWith({ maskKey }, keyed);
    const hash = createHmac('sha256', maskKey).update('1234').digest('hex');
    try {
      for (const file of [json({ mrn: 1234 }), json({ mrn: '1234' }), fileOf('rows.csv', 'mrn\n1234\n')]) {
        const { entry } = await hashing.apply(
          [mask(['mrn'], { method: 'hash' })],
          await entryOf(file),
          scope(),
        );
        expect(JSON.stringify(entry)).not.toContain(maskKey);
        const field = {
          key: 'mrn',
          column: 'mrn',
          name: 'mrn',
          occurrence: 0,
          include: true,
          type: { kind: 'string' },
          mapping: { type: 'keyword' },
        };
        const shown = await keyed.call(
          'showSample',
          [{ ...entry.parts[0], store: entry.store }],
          [field],
          limits,
        );
        expect(shown.documents).toEqual([`{"mrn":"${hash}"}`]);
      }
    } finally {
      await keyed.stop();
    }
  });

  test.each([
    [undefined, 'not set'],
    ['short', 'at least 32'],
  ])('cannot hash with the key %s', async (maskKey, fault) => {
    const faults = await processorsWith({ maskKey }).check([mask(['mrn'], { method: 'hash' })]);
    expect(faults).toEqual([expect.stringContaining(fault)]);
  });
});

test("a dropped column's ambiguous date fails nothing, at whichever step it goes", async () => {
  const file = fileOf('rows.csv', 'n,born\n1,01/02/2024\n');
  const steps = [
    step('rename_column', { column: 'born', name: 'b' }),
    step('drop_columns', { columns: ['b'] }),
  ];
  expect(await rowsOf(file, ...steps)).toEqual([{ n: 1 }]);
});

test('an option that only a dropped column needs is still part of the ids', async () => {
  const entry = await entryOf(fileOf('rows.csv', 'n,born\n1,01/02/2024\n'));
  entry.parts[0].read = { options: { dateOrder: 'dmy' } };
  const done = await processors.apply([step('drop_columns', { columns: ['born'] })], entry, scope());
  await documentsOf(done.entry);
  expect(done.entry.parts[0].read.identityOptions).toEqual({ dateOrder: 'dmy' });
});

test("a dropped member's bad value costs no row", async () => {
  const schema = record({ cust: record({ id: { type: 'string', logicalType: 'uuid' }, n: 'long' }, 'Cust') });
  const file = fileOf('rows.avro', container(schema, [[1, encoded('no uuid', 5)]]));
  expect(await rowsOf(file, step('drop_columns', { columns: ['cust.id'] }))).toEqual([{ cust: { n: 5 } }]);
});

test("an excluded object's keys are in no plan and no notice", async () => {
  const file = json({ n: 1, kin: { 'Ann Lee': 5 } }, { n: 2, kin: { 'Ann Lee': 'x' } });
  const { plan, entries, fileProblems } = await planOne([file], { fields: { kin: { include: false } } });
  expect(fileProblems).toEqual([undefined]);
  expect(JSON.stringify([plan, entries])).not.toContain('Ann');
});

test("a filtered row's values are not sampled, at any depth", async () => {
  const row = (n, ip) => ({ n, ip, host: { ip }, seen: [{ ip }] });
  const file = json(row(1, '10.0.0.1'), row(2, 'SECRET'));
  const { entry } = await processors.apply(
    [step('filter_rows', { column: 'n', value: '1' })],
    await entryOf(file),
    scope(),
  );
  const fields = { ip: { type: 'ip' }, 'host.ip': { type: 'ip' }, 'seen.ip': { type: 'ip' } };
  const groups = await planEntries({
    entries: [entry],
    request: { sources: [], options: { fields } },
    thread,
    limits,
  });
  expect(groups[0].entries[0].problem).toBeUndefined();
  expect(JSON.stringify(groups)).not.toContain('SECRET');
});
