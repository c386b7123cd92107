import { read, readColumn } from './support';

const schemaOf = (...fields) => JSON.stringify({ type: 'record', name: 'Row', fields });
const logical = (type, logicalType, more = {}) => ({ type, logicalType, ...more });
const schema = schemaOf(
  { name: 'visit_id', type: 'int' },
  { name: 'zip', type: 'string', aliases: ['postcode'] },
  { name: 'note', type: ['null', 'string'] },
);

test.each([
  '7,00501,\n',
  'visit_id,zip,note\n7,00501,\n',
  'Visits\n\nNOTE;Postcode;Visit ID\n;00501;007\n',
  'zip,visit_id\n00501,7\n',
])('%j is named and typed by the schema', async (content) => {
  const { documents, types, table } = await read(content, { schema });
  expect([documents, types]).toEqual([[{ visit_id: 7, zip: '00501' }], ['int32', 'string', 'string']]);
  expect(table.readWith).toEqual({ schema });
});

test('a header of other names is refused as a row, or passed over when the option says that it is one', async () => {
  const content = 'nr,plz,text\n7,1,x\n';
  expect((await read(content, { schema })).refused).toMatchObject([{ line: 1 }]);
  expect(await read(content, { schema, header: true })).toMatchObject({
    refused: [],
    documents: [{ visit_id: 7, zip: '1', note: 'x' }],
  });
});

test('a column that the schema lacks is kept, and one that the file lacks stops it', async () => {
  const { documents, notices } = await read('visit_id,zip,notes\n7,1,x\n', { schema });
  expect([documents, notices]).toEqual([
    [{ visit_id: 7, zip: '1', notes: 'x' }],
    expect.stringMatching('"notes"'),
  ]);
  await expect(read('note,visit_id\nx,7\n', { schema })).rejects.toThrow('no column "zip"');
});

test('defaults fill what is empty or missing', async () => {
  const withDefaults = schemaOf(
    { name: 'id', type: 'long' },
    { name: 'site', type: 'string', default: 'north' },
    { name: 'day', type: logical('int', 'date'), default: 1 },
    { name: 'cost', type: logical('bytes', 'decimal', { precision: 5, scale: 2 }), default: '\u00ff' },
  );
  const { documents, refused } = await read('id,site\n1,\n,south\n', { schema: withDefaults });
  expect(documents).toEqual([{ id: 1, site: 'north', day: '1970-01-02', cost: -0.01 }]);
  expect(refused).toMatchObject([{ line: 3, reason: '"id" has no value, and the schema requires one.' }]);
});

const UUID = '123e4567-e89b-12d3-a456-426614174000';

test.each([
  ['int', { '+12': '12', '12.0': '12' }, ['2147483648', '1.5', 'x', 'NaN']],
  ['long', { '9007199254740993': '9007199254740993', '1e3': '1000' }, ['9223372036854775808', '0.5']],
  ['float', { '0.1': '0.1', NaN: '"NaN"' }, ['1e39', '1e-60']],
  ['boolean', { TRUE: 'true', 0: 'false', t: 'true' }, ['2']],
  [
    logical('bytes', 'decimal', { precision: 4, scale: 2 }),
    { '99.990': '99.99', 1: '1.00' },
    ['100', '0.001'],
  ],
  [logical('bytes', 'decimal', { precision: 30, scale: 1 }), { '-1e25': `-1${'0'.repeat(25)}.0` }, ['1e29']],
  [logical('int', 'date'), { '29/02/2024': '"2024-02-29"' }, ['2023-02-29', '2024-01-01 10:00', '45351']],
  [logical('int', 'time-millis'), { '1:02:03.5 PM': '"13:02:03.500"' }, ['25:00', '1e12']],
  [
    logical('long', 'timestamp-millis'),
    { 1000: '"1970-01-01T00:00:01.000Z"', '2024-01-01 01:00+01:00': '"2024-01-01T00:00:00.000Z"' },
    ['2024-01-01T00:00:00.0001Z'],
  ],
  [logical('long', 'local-timestamp-nanos'), {}, ['2024-01-01T00:00Z', '9999-01-01']],
  [logical('string', 'uuid'), { [UUID]: `"${UUID}"` }, ['123']],
  [{ type: 'enum', name: 'Side', symbols: ['left'] }, { left: '"left"' }, ['up']],
])('%j takes what fits and refuses the rest', async (type, fitting, others) => {
  const options = { schema: schemaOf({ name: 'k', type: 'string' }, { name: 'v', type }) };
  const { texts, refused } = await readColumn([...others, ...Object.keys(fitting)], options);
  expect(texts).toEqual(Object.values(fitting));
  expect(refused.map(({ text }) => text)).toEqual(others.map((value) => `x\t${value}`));
});

test('a schema does not settle day and month', () => {
  const options = { schema: schemaOf({ name: 'day', type: logical('int', 'date') }) };
  return expect(read('01/02/2024\n', options)).rejects.toThrow('set the option dateOrder');
});

test('a string of the schema raises no question', async () => {
  expect((await read('7;01/02/2024;1.234\n', { schema })).documents).toEqual([
    { visit_id: 7, zip: '01/02/2024', note: '1.234' },
  ]);
});

test('a nested type is refused by name', () => {
  const options = { schema: schemaOf({ name: 'tags', type: { type: 'array', items: 'int' } }) };
  return expect(read('1\n', options)).rejects.toThrow('"tags" a list<int32>');
});
