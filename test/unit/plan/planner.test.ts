import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Problem } from '../../../common/problem';
import { inProject } from '../../../scripts/lib/project';
import { previewOf } from '../../../server/engine/planner/preview';
import { limits, planAll, planOne, thread } from '../../support/planning';

const IRIS = inProject('data/demo/iris.parquet');
const [WHOLE, LARGE, FRACTIONS, TEXT, EVENTS] = ['whole', 'whole_large', 'fractions', 'text', 'events'].map(
  (name) => `plans/${name}.parquet`,
);
const scratch = mkdtempSync(join(tmpdir(), 'planner-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function dataSet(name, parts) {
  const folder = join(scratch, `${name}.parquet`);
  mkdirSync(folder);
  parts.forEach((part, n) =>
    copyFileSync(inProject(`test/fixtures/${part}`), join(folder, `part-${n}.parquet`)),
  );
  return folder;
}

test.each([
  ['cases/integers', 'integer integer integer long integer integer long unsigned_long long unsigned_long'],
  ['cases/decimals', 'double long keyword double double'],
  ['cases/floats', 'float double'],
  ['cases/times', 'date date date date keyword long'],
  ['cases/strings', 'text binary'],
  ['cases/nested', 'object object long flat_object'],
  ['cases/duckdb', 'keyword keyword text'],
  ['cases/geoparquet', 'geo_point'],
  ['plans/shapes', 'geo_shape'],
])('%s is mapped as %s', async (name, types) => {
  const { fields } = (await planOne([`${name}.parquet`])).plan;
  expect(fields.map(({ mapping }) => mapping.type).join(' ')).toBe(types);
  for (const { reason, choices, mapping } of fields)
    expect([reason.length > 0, choices.includes(mapping.type as any)]).toEqual([true, true]);
});

test('the sample chooses how strings, bytes and float lists are searched', async () => {
  const keyword = { type: 'keyword', ignore_above: 8191 };
  const { field } = await planOne(['plans/extremes.parquet', 'plans/words.parquet']);
  expect(field('m').bytes).toBe('text');
  for (const key of ['s', 'b', 'phrase', 'no_text'])
    expect(field(key).mapping).toEqual({ type: 'text', fields: { keyword } });
  expect(field('vector').mapping).toMatchObject({ type: 'float', index: false, doc_values: false });
  expect((await planOne(['plans/prose.parquet'])).field('s').mapping).toEqual({ type: 'text' });
});

test('limits are raised for a wide or deep index, unless the user set them', async () => {
  expect((await planOne(['cases/wide.parquet'])).plan.settings).toEqual({
    'index.mapping.total_fields.limit': 4000,
  });
  expect((await planOne(['plans/deep.parquet'])).plan.settings).toEqual({ 'index.mapping.depth.limit': 36 });
  const { messages } = await planOne(['plans/deep.parquet'], {
    settings: { mapping: { depth: { limit: 21 } } },
  });
  expect(messages).toEqual([expect.stringMatching(/need 26 levels/)]);
});

test('partition values are columns', async () => {
  expect((await planOne(['cases/events.parquet'])).field('site').mapping.type).toBe('keyword');
});

test("entries are grouped by key, and a plan's own options win", async () => {
  const request = {
    options: { fields: { n: { name: 'm', type: 'keyword' } } },
    plans: { whole: { index: 'other', fields: { n: { name: 'k' } } } },
  };
  const groups = await planAll([WHOLE, IRIS, TEXT], request);
  expect(
    groups.map(({ key, index, problems, plan }) => [
      key,
      index,
      problems,
      plan.fields[0].name,
      plan.fields[0].mapping.type,
    ]),
  ).toEqual([
    ['whole', 'other', [], 'k', 'keyword'],
    ['iris', 'iris', [], 'sepal.length', 'double'],
    ['text', 'text', [], 'm', 'keyword'],
  ]);
  expect(await planAll([WHOLE, IRIS, TEXT], request)).toEqual(groups);
});

test.each([
  [{ id: 'nope' }, /no column "nope" to take ids from/],
  [{ fields: { nope: { include: false } } }, /no column "nope"/],
  [{ id: 'user' }, /cannot be the id: it is struct/],
  [{ operation: 'index' }, /needs an id column/],
  [{ fields: { size: { type: 'float' } } }, /"size" is float64 and cannot become float/],
  [{ fields: { id: { type: 'long' } } }, /"id" is string and cannot become long/],
  [{ mappings: { properties: { size: { type: 'long', coerce: true } } } }, /cut off/],
  [{ fields: { size: { name: '_id' } } }, /cannot be used/],
  [{ fields: { size: { timeZone: 'UTC' } } }, /Only a timestamp/],
])('%j stops the plan', async (options, problem) => {
  expect((await planOne([EVENTS], options)).messages).toEqual([expect.stringMatching(problem)]);
});

describe('a file fails alone', () => {
  test('when it is unreadable, and a data set names its part', async () => {
    const { fileProblems } = await planOne([
      'cases/really_csv.parquet',
      dataSet('torn', [WHOLE, 'cases/half_copied.parquet']),
      WHOLE,
    ]);
    expect(fileProblems).toEqual([
      expect.stringMatching(/not a Parquet file/),
      expect.stringMatching(/^part-1.parquet: .*incomplete/),
      undefined,
    ]);
  });

  test('when it takes the thread down', async () => {
    const callUntil = (_, job, input, ...rest) =>
      job === 'readSchemas' && input.some(({ path }) => path === 'text.parquet')
        ? Promise.reject(new Problem('bad_source', 'trapped'))
        : (thread.call as any)(job, input, ...rest);
    const trapping = { call: thread.call.bind(thread), callUntil };
    const { fileProblems } = await planOne([WHOLE, EVENTS, TEXT, LARGE, IRIS], {}, { thread: trapping });
    expect(fileProblems).toEqual([undefined, undefined, 'trapped', undefined, undefined]);
  });

  test('when it conflicts with an earlier one, unless the user settles the column', async () => {
    expect((await planOne([WHOLE, TEXT])).fileProblems).toEqual([
      undefined,
      expect.stringMatching(/"n" is string here, but int64/),
    ]);
    for (const n of [{ type: 'keyword' }, { include: false }]) {
      expect((await planOne([WHOLE, TEXT], { fields: { n } })).fileProblems).toEqual([undefined, undefined]);
    }
  });

  test('when its own parts conflict, and leaves no trace in the plan', async () => {
    const { fileProblems, plan } = await planOne([dataSet('mixed', [WHOLE, TEXT]), EVENTS]);
    expect(fileProblems).toEqual([expect.stringMatching(/^part-1.parquet: Column "n"/), undefined]);
    expect(plan.fields.map(({ key }) => key)).toEqual(['at', 'id', 'size', 'user']);
  });

  test('when a double would round its whole numbers', async () => {
    const { fileProblems, field } = await planOne([WHOLE, LARGE, FRACTIONS]);
    expect(fileProblems).toEqual([undefined, expect.stringMatching(/int64.*double.*rounded/), undefined]);
    expect(field('n').mapping.type).toBe('double');
  });

  test('and the widening that it caused costs no other file', async () => {
    const { fileProblems, field } = await planOne([LARGE, dataSet('idless', [FRACTIONS, EVENTS])], {
      id: 'n',
    });
    expect(fileProblems).toEqual([
      undefined,
      expect.stringMatching(/^part-1.parquet: There is no column "n"/),
    ]);
    expect(field('n').mapping.type).toBe('long');
  });

  test('when it lacks the id column', async () => {
    expect((await planOne([EVENTS, WHOLE], { id: 'id' })).fileProblems).toEqual([
      undefined,
      expect.stringMatching(/no column "id"/),
    ]);
  });
});

describe('the preview', () => {
  const show = async (files, options = {}) =>
    (await previewOf([await planOne(files, options)], thread, limits)).plans[0];

  test('shows the first documents, summaries and shared files', async () => {
    const { rows, documents, summaries, notices, files } = await show([
      IRIS,
      'cases/really_csv.parquet',
      EVENTS,
    ]);
    expect([rows, documents.length, files[0].path]).toEqual([152, 100, 'really_csv.parquet']);
    expect(JSON.parse(documents[0])['sepal.length']).toBe(5.1);
    expect(summaries['sepal.length']).toMatchObject({
      sampled: 152,
      nulls: 2,
      range: { min: '4.3', max: '7.9' },
    });
    expect(summaries['user.name'].histogram).toEqual([
      { label: 'x', count: 1 },
      { label: 'y', count: 1 },
    ]);
    expect(notices).toEqual([
      expect.stringMatching(/^2 files share/),
      expect.stringMatching(/"at" have no zone/),
    ]);
  });

  test('keeps every digit and every odd name', async () => {
    expect((await show(['cases/integers.parquet'])).summaries.uint64.range.max).toBe('18446744073709551615');
    const { documents, summaries } = await show(['plans/names.parquet']);
    expect(Object.keys(JSON.parse(documents[0]))).toHaveLength(18);
    expect(Object.entries(summaries)).toContainEqual([
      '__proto__',
      expect.objectContaining({ range: { min: '7', max: '7' } }),
    ]);
  });
});

test('an abort ends a job that is under way, and the thread serves the next', async () => {
  const stop = new AbortController();
  const stopped = jest.spyOn(thread, 'stop');
  const job = thread.callUntil(stop.signal, 'readSchemas', [], limits);
  queueMicrotask(() => stop.abort(new Error('cancelled')));
  await expect(job).rejects.toThrow('cancelled');
  expect(stopped).toHaveBeenCalled();
  expect((await planOne([IRIS])).fileProblems).toEqual([undefined]);
});
