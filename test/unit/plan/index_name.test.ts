import fc from 'fast-check';
import { defaultIndexName, indexNameProblem } from '../../../server/engine/plan/index_name';

test.each([
  ['iris.parquet', 'iris'],
  ['Sales Q1, #2.PARQUET', 'sales_q1_2'],
  ['part-0.snappy.parquet', 'part-0.snappy'],
  ['events', 'events'],
  ['_.tmp.parquet', 'tmp'],
  ['${x}.parquet', 'x}'],
  ['Åsa.parquet', 'åsa'],
  ['***.parquet', 'data'],
  [`${'東'.repeat(100)}.parquet`, '東'.repeat(85)],
])('%s goes to %s', (file, index) => expect(defaultIndexName(file)).toBe(index));

test('a default name is legal, unless the file is hidden', () => {
  const piece = fc.oneof(fc.constantFrom(...'$ {_-+.*İA'), fc.string({ unit: 'binary', maxLength: 2 }));
  const names = fc.string({ unit: piece }).filter((name) => !name.startsWith('.'));
  fc.assert(
    fc.property(names, (name) => indexNameProblem(defaultIndexName(name)) === undefined),
    { seed: 1, numRuns: 2000 },
  );
  expect(indexNameProblem(defaultIndexName('.kibana.parquet'))).toMatch(/starts with a dot/);
});

test.each([
  ['', /empty/],
  ['..', /dot/],
  ['_all', /start with "_"/],
  ['-a', /start with "-"/],
  ['a*', /"\*"/],
  ['a,b', /","/],
  ['<a-{now}>', /"<"/],
  ['remote:a', /":"/],
  ['a b', /a space/],
  ['A', /lower case/],
  ['${filename}', /must not hold/],
  ['é'.repeat(128), /255 bytes/],
])('%j is refused', (name, problem) => expect(indexNameProblem(name)).toMatch(problem));
