/** Fields can be searched as people expect, or the user is told why not. */
import { join } from 'path';
import { cli } from '../support/cli';
import { ask, exists, load, newFolder, newName, parquet, put, report, upTo } from '../support/loading';

const csv = (...lines) => put(join(newFolder(), 'rows.csv'), `${lines.join('\n')}\n`);
const count = async (index, query) => (await ask('POST', `${index}/_count`, { query })).count;
const found = (index, query) => count(index, { query_string: { query } });
const previewOf = async (...args) => (await report('preview', '--index', newName(), ...args)).plans[0];
const create = async (properties) => {
  const index = newName();
  await ask('PUT', index, { mappings: { properties } });
  return index;
};

test('keyword alone needs codes, or many repeats under a name that is not one of free text', async () => {
  const cycle = (...values) => upTo(60).map((row) => values[row % values.length]);
  const columns = {
    code: cycle('A-17', 'B-4'),
    ward: cycle('north', 'south'),
    nurseComment: cycle('fine', 'better'),
    word: upTo(60).map((row) => `word${String.fromCharCode(97 + (row % 26))}`),
    version: cycle('10.0.0.1', '11.2.0.4'),
    client: cycle('10.0.0.1', '::1'),
  };
  const typesOf = async (file) => (await previewOf(file)).plan.fields.map(({ mapping }) => mapping.type);
  expect(await typesOf(parquet(columns))).toEqual(['keyword', 'keyword', 'text', 'text', 'keyword', 'ip']);
  expect(await typesOf(parquet({ ward: ['north', 'north'] }))).toEqual(['text']);
});

test("a later file's phrases are found by word, or its report says that they are not", async () => {
  const index = newName();
  await load(index, parquet({ comment: ['fine'], code: ['A1'] }));
  const folder = newFolder();
  parquet({ comment: ['left hip hurts'], code: ['A1 or B2'] }, `${folder}/a.parquet`);
  parquet({ comment: ['good'], code: ['C3'] }, `${folder}/b.parquet`);
  const { files } = await load(index, folder);
  expect(await found(index, 'comment:hip')).toBe(1);
  expect(files.map(({ notices = [] }) => notices)).toEqual([
    [expect.stringMatching(/^"code" has phrases such as "A1 or B2"/)],
    [],
  ]);
});

test('addresses are searched by range, and other text in a later file keeps its row', async () => {
  const index = newName();
  await load(index, parquet({ peer: ['192.168.100.200', '10.1.2.3'] }));
  const { code, file } = await load(index, parquet({ peer: ['unknown'] }));
  expect([code, file.notices]).toEqual([0, [expect.stringMatching(/"unknown".*kept, but not indexed/)]]);
  expect(await count(index, { term: { peer: '192.168.0.0/16' } })).toBe(1);
  expect(await found(index, 'peer.keyword:unknown')).toBe(1);
});

describe('a point', () => {
  const file = csv('n,Latitude,Longitude', '1,52.5200,13.405', '2,48.85,2.35', '3,,2.35', '4,999,2.35');
  const point = ['--point', 'location=Latitude,Longitude'];

  test('is offered, and found by distance where both coordinates are in range', async () => {
    expect((await cli(['preview', file])).stdout).toContain(
      `Add the point "location": add ${point.join(' ')}.`,
    );
    const index = newName();
    for (const created of [4, 0])
      expect(await load(index, file, ...point)).toMatchObject({ code: 0, totals: { created } });
    expect(
      await count(index, { geo_distance: { distance: '5km', location: { lat: 52.5, lon: 13.4 } } }),
    ).toBe(1);
    expect(await found(index, '_exists_:location')).toBe(2);
  });

  test('can stand in place of its columns', async () => {
    const { documents, suggestions } = await previewOf(
      file,
      ...point,
      '--exclude',
      'Latitude',
      '--exclude',
      'Longitude',
    );
    expect([documents[1], suggestions]).toEqual([
      '{"n":2,"location":{"type":"Point","coordinates":[2.35,48.85]}}',
      [],
    ]);
  });

  test.each([
    ['p=Latitude,nope', /"nope" is not a top-level column of numbers/],
    ['n=Latitude,Longitude', /Another field has this name/],
    ['_id=Latitude,Longitude', /keeps "_id" for itself/],
  ])('%s is refused', async (given, message) => {
    expect((await previewOf(file, '--point', given)).problems).toEqual([
      { code: 'invalid_point', message: expect.stringMatching(message) },
    ]);
  });
});

test.each([
  ['date', ['soon', 'later']],
  ['ip', ['here', 'there']],
  ['geo_point', ['New York', 'Paris, France']],
  ['byte', [1000, 2000]],
])('%s is refused for %s before anything is written', async (type, v) => {
  const [index, args] = [newName(), [parquet({ v }), '--type', `v=${type}`]];
  expect((await previewOf(...args)).files[0].diagnostic).toMatchObject({
    code: 'values_do_not_fit',
    field: 'v',
  });
  expect([(await load(index, ...args)).file.status, await exists(index)]).toEqual(['failed', false]);
});

test('a few values that a chosen type rejects are announced', async () => {
  const { suggestions } = await previewOf(parquet({ v: ['10.0.0.1', '::1', 'none'] }), '--type', 'v=ip');
  expect(suggestions[0].message).toMatch(
    /1 of 3 sampled values of "v", such as "none". Their rows are rejected/,
  );
});

test.each([1710496800n, 1710496800000n, 20240315n])('%s chosen as a date is in March 2024', async (at) => {
  const index = newName();
  await load(index, parquet({ at: [at] }), '--type', 'at=date');
  expect(await count(index, { range: { at: { gte: '2024-03-15', lt: '2024-03-16', format: 'date' } } })).toBe(
    1,
  );
});

test.each([
  [undefined, '2024-03-15T10:00:00Z', 'the ides of March'],
  ["dd.MM.yyyy[ 'at' HH:mm]", '15.03.2024 at 10:00', '03/15/2024'],
  ['MMM d, yyyy||epoch_second', 'Mar 4, 2024', 'yesterday'],
])(
  'a date field of the format %s takes "%s", and stops only the file with "%s"',
  async (format, good, bad) => {
    const folder = newFolder();
    [good, bad].forEach((at, n) => parquet({ at: [at] }, `${folder}/${'ab'[n]}.parquet`));
    const { files } = await load(await create({ at: { type: 'date', format } }), folder);
    expect(files).toMatchObject([
      { status: 'loaded' },
      { status: 'failed', reason: expect.stringContaining(bad) },
    ]);
  },
);

test('mappings and settings that an existing index does not have are named in the report', async () => {
  const index = newName();
  const given = (note, number_of_shards) => [
    ...['--mappings', JSON.stringify({ properties: { note: { type: 'text', index: true, ...note } } })],
    ...['--settings', JSON.stringify({ number_of_shards })],
  ];
  const noticesOf = async (text, ...args) =>
    (await load(index, parquet({ note: [text] }), ...args)).file.notices ?? [];
  expect([await noticesOf('a', ...given({}, 1)), await noticesOf('b', ...given({}, 1))]).toEqual([[], []]);
  expect(await noticesOf('c', ...given({ analyzer: 'english' }, 2))).toEqual([
    expect.stringMatching(/^Not applied.*: analyzer of "note", index.number_of_shards\./),
  ]);
});
