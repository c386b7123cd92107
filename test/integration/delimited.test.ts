import { readFileSync } from 'fs';
import { join } from 'path';
import { gzipSync } from 'zlib';
import { inProject } from '../../scripts/lib/project';
import { expectedDocuments } from '../support/documents';
import { ask, CASES, hitsOf, load, newFolder, newName, put, valuesById, valuesOf } from '../support/loading';

const ZIPCODES = inProject('node_modules/vega-datasets/data/zipcodes.csv');

test('visits.tsv with its schema gives the expected documents', async () => {
  const index = newName();
  const { code } = await load(index, join(CASES, 'visits.tsv'), '--schema', join(CASES, 'visits.avsc'));
  expect(code).toBe(0);
  expect((await hitsOf(index)).map((hit) => hit._source)).toEqual(expectedDocuments(join(CASES, 'visits')));
});

test('zipcodes.csv loads with its leading zeros', async () => {
  const index = newName();
  const codes = readFileSync(ZIPCODES, 'utf8').match(/^\d+/gm);
  expect((await load(index, ZIPCODES)).file).toMatchObject({ status: 'loaded', created: codes.length });
  const { hits } = await ask('POST', `${index}/_search`, { query: { term: { zip_code: '00501' } } });
  expect(hits.hits).toMatchObject([
    { _source: { zip_code: '00501', latitude: 40.922326, city: 'Holtsville' } },
  ]);
  const { count } = await ask('POST', `${index}/_count`, { query: { prefix: { zip_code: '0' } } });
  expect(count).toBe(codes.filter((code) => code.startsWith('0')).length);
});

test('a gzipped export stops for its dates, then loads once, but for its ragged row', async () => {
  const index = newName();
  const path = put(
    join(newFolder(), 'visits.csv.gz'),
    gzipSync('day;cost\r\n01/02/2024;1,5\r\n03/04/2024\r\n'),
  );
  expect((await load(index, path)).file.reason).toMatch(/Line 2 has "01\/02\/2024".*dateOrder/);

  const { code, file } = await load(index, path, '--date-order', 'dmy');
  expect([code, file]).toMatchObject([1, { rows: 2, created: 1, rejected: 1, reasons: [{ lines: [3] }] }]);
  await load(index, path, '--date-order', 'dmy', '--delimiter', ';');
  expect(await valuesOf(index, 'day')).toEqual(['2024-02-01']);
});

function filesOf(...contents) {
  const folder = newFolder();
  return contents.map((content, n) => put(join(folder, `${n}.csv`), content));
}

test('files that disagree on a column, or hold codes or ids in it, give it as written', async () => {
  const index = newName();
  const files = filesOf(
    'id,zip,dx,late\n1.0,90210,401.0,\n2.25,90211,401.25,\n',
    'id,zip,dx,late\n3.5,01234,250.1,5\n4.5,01235,250.10,6\n',
  );
  expect((await load(index, ...files, '--id', 'id')).code).toBe(0);
  expect(await valuesById(index, 'dx')).toEqual({
    '1.0': '401.0',
    2.25: '401.25',
    3.5: '250.1',
    4.5: '250.10',
  });
  expect(await valuesOf(index, 'zip')).toEqual(['01234', '01235', '90210', '90211']);
  expect((await ask('POST', `${index}/_count`, { query: { term: { dx: '250.1' } } })).count).toBe(1);
});

test('a field of numbers takes the files that fit it, beside one that does not', async () => {
  const index = newName();
  const [first, ...later] = filesOf(
    'k,v\na,0.5\n',
    'k,v\nb,NA\nc,1\nd,1\n',
    'k,v\ne,1.5\nf,2.50\n',
    'k,v\ng,4\n',
  );
  await load(index, first);
  const { files } = await load(index, ...later);
  expect(files.map(({ status }) => status)).toEqual(['failed', 'loaded', 'loaded']);
  expect(files[0].reason).toMatch(/it holds numbers, and these are text/);
  const { aggregations } = await ask('POST', `${index}/_search`, { aggs: { v: { sum: { field: 'v' } } } });
  expect(aggregations.v.value).toBe(8.5);
});
