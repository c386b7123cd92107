import { join } from 'path';
import { readOptions } from '../../../common/options';
import { parse } from '../../../common/parse';
import { readFiles } from '../../../server/engine/worker/read_files';
import { limits, planAll, thread } from '../../support/planning';
import { folderWith } from '../stores/folders';

async function load(name, content, read = {}, options = {}) {
  const [{ entries, plan, problems }] = await planAll([join(folderWith({ [name]: content }), name)], {
    read,
    options,
  });
  const [{ entry, problem = problems[0]?.message, notices = [] }] = entries;
  if (problem) return { problem };
  const files = [{ store: entry.store, part: entry.parts[0], rows: { framing: { kind: 'ndjson' } } }];
  const [lines, refused] = [[], []];
  for await (const { chunk } of readFiles(thread, { files, fields: plan.fields, limits })) {
    lines.push(
      ...Buffer.from(chunk?.bytes ?? [])
        .toString()
        .split('\n')
        .filter(Boolean),
    );
    refused.push(...(chunk?.refused ?? []));
  }
  const documents = lines.map((line) => JSON.parse(line));
  const mapping = plan.mappings.properties;
  return { documents, values: documents.map(({ v }) => v), refused, mapping, notices: notices.join('\n') };
}

const as = (type) => ({ fields: { v: { type } } });

describe.each([
  ['csv', (values) => `n,v\n${values.map((v, n) => `${n},"${v}"\n`).join('')}`],
  ['ndjson', (values) => values.map((v, n) => `${JSON.stringify({ n, v })}\n`).join('')],
])('in %s', (format, write) => {
  const column = (values, read?, options?) => load(`rows.${format}`, write(values), read, options);

  test.each([
    ['2024-03-15 10:00:00', '2024-03-15T10:00:00'],
    ['Mar 4, 2024 @ 09:15:02.120', '2024-03-04T09:15:02.120'],
    ['March 4th 2024, 09:15:02.120', '2024-03-04T09:15:02.120'],
    ['25.12.24', '2024-12-25'],
    ['12/25/99 1:05 PM', '1999-12-25T13:05:00'],
    ['09-Mar-11', '2011-03-09'],
    ['31/01/2024', '2024-01-31'],
    ['Fri, 15 Mar 2024 10:00:00 GMT', '2024-03-15T10:00:00Z'],
    ['Fri Mar 15 10:00:00 +0100 2024', '2024-03-15T09:00:00Z'],
    ['Fri Mar  1 10:00:00 2024', '2024-03-01T10:00:00'],
    ['15/Mar/2024:10:00:00 +0000', '2024-03-15T10:00:00Z'],
    ['20240315T100000Z', '2024-03-15T10:00:00Z'],
  ])('%s is a date', async (text, iso) => {
    expect(await column([text])).toMatchObject({ values: [iso], mapping: { v: { type: 'date' } } });
  });

  test('a date that is read in a new spelling is told, and stays text as an id or a keyword', async () => {
    expect((await column(['25.12.24'])).notices).toMatch(/"v" is read as dates, day first, as in "25.12.24"/);
    for (const options of [
      { id: 'v' },
      as('keyword'),
      { mappings: { properties: { v: { type: 'date', format: 'dd.MM.yy' } } } },
    ])
      expect((await column(['25.12.24'], {}, options)).values).toEqual(['25.12.24']);
  });

  test.each([
    ['01.02.24', /dateOrder/, { dateOrder: 'dmy' }, '2024-02-01'],
    ['25.12.45', /century/, { dateFormat: ['v=dd.MM.yy(1930)'] }, '1945-12-25'],
  ])('%s stays text until it is settled', async (text, question, answer, iso) => {
    expect(await column([text])).toMatchObject({ values: [text], notices: expect.stringMatching(question) });
    expect((await column([text], {}, as('date'))).problem).toMatch(question);
    expect((await column([text], answer)).values).toEqual([iso]);
  });

  test.each([
    ['yyyyMMdd', '20240315', '2024-03-15'],
    ['MM/dd/yyyy', '01/02/2024', '2024-01-02'],
    ['v=ddMMyyyy', '01022024', '2024-02-01'],
    ["dd.MM.yyyy HH'h'mm", '15.03.2024 10h05', '2024-03-15T10:05:00'],
    ['yyyy-MM-dd-HH.mm.ss.SSSSSS', '2024-03-15-10.00.00.123456', '2024-03-15T10:00:00.123456'],
    ['MMM-yy', 'Oct-14', '2014-10-01'],
    ['v=excel_serial', '30766', '1984-03-25'],
    ['v=excel_serial', '45366.4166666667', '2024-03-15T10:00:00'],
    ['v=epoch_second', '-1.5', '1969-12-31T23:59:58.500Z'],
    ['v=epoch_millis', '86400000', '1970-01-02T00:00:00.000Z'],
  ])('the format %s reads %s', async (pattern, text, iso) => {
    expect((await column([text], { dateFormat: [pattern] })).values).toEqual([iso]);
  });

  test('a format that does not fit is never passed over', async () => {
    expect((await column(['x'], { dateFormat: ['v=ddMMyyyy'] })).problem).toMatch(
      /"x", which is not a date of the form/,
    );
    expect((await column(['x'], { dateFormat: ['w=ddMMyyyy'] })).notices).toMatch(/fits no column/);
  });

  test('a stray value among chosen dates costs only its row', async () => {
    const values = ['2024-03-15 10:00:00', 'soon', '2024-03-16 10:00:00'];
    const { refused, documents } = await column(values, {}, as('date'));
    expect([documents.length, refused]).toMatchObject([
      2,
      [{ offset: 1, reason: expect.stringMatching('as a date') }],
    ]);
    expect((await column(values, { nulls: ['soon'] }, as('date'))).refused).toEqual([]);
  });

  test('numbers that are chosen as dates are told apart, or asked about', async () => {
    const formatOf = async (value) => (await column([value], {}, as('date'))).mapping.v.format;
    expect([await formatOf(1710496801), await formatOf(1710496801000)]).toEqual([
      'epoch_second',
      'epoch_millis',
    ]);
    expect((await column([1710496801123456], {}, as('date'))).values).toEqual([
      '2024-03-15T10:00:01.123456Z',
    ]);
    expect((await column([1710496801.25], {}, as('date'))).values).toEqual(['2024-03-15T10:00:01.250Z']);
    for (const values of [[86_400_000], [1710496801, 1710496801000], [202403151000]])
      expect((await column(values, {}, as('date'))).problem).toMatch(
        /do not show what they count.*dateFormat/,
      );
    const inIsoField = { mappings: { properties: { v: { type: 'date' } } } };
    expect((await column([1710496801], {}, inIsoField)).values).toEqual(['2024-03-15T10:00:01Z']);
  });

  test.each([
    [
      ['1.212,50 €', '-7,00 €'],
      [1212.5, -7],
    ],
    [
      ['12,5%', '3 %'],
      [12.5, 3],
    ],
    [
      ['$1,234.50', '($5.00)', '-$2.25'],
      [1234.5, -5, -2.25],
    ],
    [["CHF 1'234.50"], [1234.5]],
  ])('%j is text, unless it is chosen as numbers', async (texts, numbers) => {
    expect((await column(texts)).values).toEqual(texts);
    const { values, notices } = await column(texts, {}, as('double'));
    expect([values, notices]).toEqual([numbers, expect.stringMatching(/without their unit/)]);
    expect(notices).not.toMatch(/kept as text/);
  });

  test('amounts never lose what tells them apart', async () => {
    expect((await column(['$5.50', '5.50 €'], {}, as('double'))).problem).toMatch(/different units/);
    expect((await column(['$1,234'], {}, as('double'))).problem).toMatch(/decimalMark/);
    expect((await column(['007', '008'], {}, as('long'))).problem).toMatch(/cannot become long/);
  });
});

test('dates are found inside objects and lists', async () => {
  const { documents } = await load(
    'rows.ndjson',
    '{"a":{"at":"2024-03-15 10:00:00"},"b":["31\\/01\\/2024",null]}\n{}\n',
  );
  expect(documents).toEqual([{ a: { at: '2024-03-15T10:00:00' }, b: ['2024-01-31', null] }, {}]);
});

test.each(['%d.%m.%Y', 'dd.mm.yyyy', 'yyyy-MM-dd hh:mm', 'yyyy-MM-dd HH:MM'])(
  'the pattern %s is refused',
  (pattern) => {
    expect(() => parse(readOptions, { dateFormat: [pattern] })).toThrow(`"${pattern}"`);
  },
);

describe('the parts of one export', () => {
  const problemOf = async (files, read = {}) => {
    const folder = folderWith({ _SUCCESS: '', ...files });
    const [group] = await planAll([folder], { read }, {});
    return group.entries[0].problem;
  };

  test('have no header if their first lines differ', async () => {
    const parts = {
      'part-00000': 'Ada,Oslo,gold\nBen,Leeds,silver\n',
      'part-00001': 'Cy,Lima,gold\nDi,Pune,none\n',
    };
    expect(await problemOf(parts)).toMatch(/different first lines.*header to false/);
    expect(await problemOf(parts, { header: false })).toBeUndefined();
  });

  test('may gain a column', async () => {
    const parts = { 'part-00000': 'name,city\nAda,Oslo\n', 'part-00001': 'name,city,tier\nCy,Lima,gold\n' };
    expect(await problemOf(parts)).toBeUndefined();
  });
});

describe('GeoJSON', () => {
  const RING = [
    [0, 0],
    [1, 0],
    [1, 1],
    [0, 0],
  ];
  const POINT = { type: 'Point', coordinates: [13.405, 52.52] };
  const GEOMETRIES = [
    POINT,
    { type: 'Point', coordinates: [1, 2, 3] },
    { type: 'LineString', coordinates: RING },
    { type: 'Polygon', coordinates: [RING] },
    { type: 'MultiPoint', coordinates: RING },
    { type: 'MultiLineString', coordinates: [RING] },
    { type: 'MultiPolygon', coordinates: [[RING]] },
    { type: 'GeometryCollection', geometries: [POINT] },
  ];
  const featuresOf = (geometries) =>
    geometries.map((geometry, n) => ({ type: 'Feature', properties: { n }, geometry }));
  const collection = (features) =>
    JSON.stringify({ type: 'FeatureCollection', name: 'sites', features, bbox: [0, 0, 1, 1] });

  test.each(['sites.geojson', 'sites.json'])('features in %s are rows with shapes', async (name) => {
    const features = featuresOf(GEOMETRIES);
    const { documents, mapping } = await load(name, collection(features));
    expect([documents, mapping.geometry.type]).toEqual([features, 'geo_shape']);
  });

  test('a feature may lack its geometry, and a broken one costs its row', async () => {
    const { documents, refused } = await load(
      'a.geojson',
      collection(featuresOf([null, { type: 'Point', coordinates: 'x' }, POINT])),
    );
    expect([documents.map(({ geometry }) => geometry), refused]).toMatchObject([
      [undefined, POINT],
      [{ offset: 1 }],
    ]);
  });
});
