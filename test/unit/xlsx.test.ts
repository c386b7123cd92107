import { readFileSync } from 'fs';
import { join } from 'path';
import { open, rowsOf, typesOf } from '../support/reading';
import { declaring, sheetXml, styled, workbook, xml, zipOf } from '../support/xlsx';

const documents = async (table, batches?) =>
  (await rowsOf(table, batches)).lines.map((line) => JSON.parse(line));
const openSheet = (sheet, options = {}, more = {}) =>
  open(workbook({ Data: sheet }, more), 'a.xlsx', { options });
const read = async (...input: Parameters<typeof openSheet>) => documents(await openSheet(...input));

test.each(['xlsxwriter_1900', 'xlsxwriter_1904', 'openpyxl_1904', 'openpyxl_iso'])('%s', async (name) => {
  const table = await open(readFileSync(join(__dirname, `../fixtures/xlsx/${name}.xlsx`)), 'a.xlsx');
  expect(await documents(table)).toEqual([
    {
      ...{ id: 1, code: '007', zip: '01234', dose: 0.1, day: '2024-02-29', at: '2024-03-15T10:00:01.250' },
      ...{ clock: '08:30:00', stay: 129_600_000, ok: true, note: ' a <b> & é\n' },
    },
    {
      ...{ id: 2, code: '1.10', zip: '90210', dose: 2, day: '1904-01-02', at: '1969-12-31T23:59:59.000' },
      ...{ clock: '00:00:00', stay: 60_000, ok: false },
    },
  ]);
});

test.each([
  [14, 1, '1900-01-01'],
  [14, 59, '1900-02-28'],
  [14, 60, '1900-02-29'],
  [14, 61, '1900-03-01'],
  [14, 45366.5, '2024-03-15T12:00:00'],
  [14, 1e9, 1e9],
  [22, 45366.99999999999, '2024-03-16T00:00:00'],
  ['[$-409]mmm\\-yy;@', 45366, '2024-03-15'],
  ['h:mm AM/PM', 0.75, '18:00:00'],
  ['h:mm', 45366.75, '2024-03-15T18:00:00'],
  ['[mm]:ss', 0.5, 43_200_000],
  ['0 "days"', 5, 5],
  ['#,##0_);[Red]\\(#,##0\\)', -5, -5],
  ['0.0\\ \\m\\s', 1.25, 1.25],
  ['0.00E+00', 1500, 1500],
  ['General', '1.1000000000000001', 1.1],
  ['0%', 0.125, 0.125],
  ['000\\-00\\-0000', 12345678, '012-34-5678'],
  ['000', 12345, '12345'],
])('in the format %s, %s is %j', async (format, stored, value) => {
  expect(await read([['v'], [styled(stored)]], { header: true }, { formats: [format] })).toEqual([
    { v: value },
  ]);
});

test('whole numbers keep every digit', async () => {
  const table = await openSheet([['n'], [xml('', '<v>9007199254740993</v>')]]);
  expect((await rowsOf(table)).lines).toEqual(['{"n":9007199254740993}']);
});

test('shared texts join their runs, without phonetic guides', async () => {
  const strings =
    '<si><r><t>a_x000D_</t></r><r><t>_x005F_x0041_</t></r><rPh><t>no</t></rPh></si><si><t/></si>';
  const rows = [['n', 'v'], ...[0, 1].map((n) => [n, xml('t="s"', `<v>${n}</v>`)])];
  expect(await read(rows, {}, { strings })).toEqual([{ n: 0, v: 'a\r_x0041_' }, { n: 1 }]);
});

test('prefixes and missing references change nothing', async () => {
  const sheet = sheetXml([
    ['a', 'b'],
    [1, 2],
  ])
    .replace(/ r="\w+"/g, '')
    .replace(/<(\/?)/g, '<$1x:');
  expect(await read(sheet)).toEqual([{ a: 1, b: 2 }]);
});

describe('formulas', () => {
  test('give their saved values', async () => {
    const row = [
      xml('', '<f>1+1</f><v>2</v>'),
      xml('t="str"', '<f>""</f><v></v>'),
      xml('t="str"', '<f>A</f><v>x</v>'),
    ];
    const table = await openSheet([['a', 'b', 'c'], row], {}, { settings: '<calcPr fullCalcOnLoad="1"/>' });
    expect(await documents(table)).toEqual([{ a: 2, c: 'x' }]);
    expect(table.notices).toEqual([expect.stringContaining('not calculated')]);
  });

  test('with none stop the file', async () => {
    await expect(
      read([
        ['a', 'b'],
        [1, xml('', '<f>A2</f><v/>')],
      ]),
    ).rejects.toThrow('cell B2 has no saved value');
  });

  test('that failed keep their column as text, unless nulls names the error', async () => {
    const rows = [
      ['a', 'b'],
      [1, 1.5],
      [2, xml('t="e"', '<v>#N/A</v>')],
    ];
    const table = await openSheet(rows);
    expect(await documents(table)).toEqual([
      { a: 1, b: '1.5' },
      { a: 2, b: '#N/A' },
    ]);
    expect(table.notices).toMatchObject([
      { message: expect.stringContaining('a number in row 2 and an error in row 3') },
    ]);
    const told = await openSheet(rows, { nulls: ['#N/A', 'unused'] });
    expect([await documents(told), told.readWith]).toEqual([
      [{ a: 1, b: 1.5 }, { a: 2 }],
      { nulls: ['#N/A'] },
    ]);
  });
});

describe('the table', () => {
  test('may lie under a title, away from the edge, with gaps', async () => {
    const rows = [
      ['Report'],
      [],
      [null, null, 'id', null, 'ward', 'unused'],
      [null, null, 1, null, 'A'],
      [],
      [null, null, 2],
    ];
    const table = await openSheet(rows);
    expect(await documents(table)).toEqual([{ id: 1, ward: 'A' }, { id: 2 }]);
    expect(typesOf(table.columns)).toEqual({ id: 'int64', ward: 'string', unused: 'null' });
    expect(table.notices).toEqual([expect.stringContaining('title above the table: row 1')]);
    expect((await openSheet(rows, { skipLines: 2, header: true })).readWith).toEqual({});
  });

  test('keeps values that the header does not name', async () => {
    expect(
      await read([
        ['a', 'b'],
        [1, 2],
        [3, 4, 'see below'],
      ]),
    ).toEqual([
      { a: 1, b: 2 },
      { a: 3, b: 4, column_3: 'see below' },
    ]);
  });

  test('may have no header', async () => {
    expect(
      await read([
        [1.5, 'a'],
        [2.5, 'b'],
      ]),
    ).toEqual([
      { column_1: 1.5, column_2: 'a' },
      { column_1: 2.5, column_2: 'b' },
    ]);
  });

  test('never takes a title for its header', async () => {
    const rows = [['Report'], ['id', 'a', 'b', 'c'], [1, 1, 1, 1], [2, 2, 2, 2], [3, 3, 3, 3, 'note']];
    const outcome = await read(rows).then(
      ([first]) => first,
      ({ diagnostic }) => diagnostic.remedies[0].value,
    );
    expect([1, { id: 1, a: 1, b: 1, c: 1 }]).toContainEqual(outcome);
  });

  test('may have a header of two rows, and cells that are merged down', async () => {
    const rows = [
      ['ward', 'pressure'],
      [null, 'high', 'low'],
      ['A', 120, 80],
      [null, 130],
      [null, 140, 90],
    ];
    const table = await openSheet(sheetXml(rows, 'A1:A2', 'B1:C1', 'A3:A4', 'B4:C4'));
    expect(await documents(table)).toEqual([
      { ward: 'A', 'pressure high': 120, 'pressure low': 80 },
      { ward: 'A', 'pressure high': 130 },
      { 'pressure high': 140, 'pressure low': 90 },
    ]);
    expect(table.notices).toEqual([
      expect.stringContaining('Rows 1 and 2'),
      expect.stringContaining('as in A4'),
    ]);
  });

  test('does not lose a row of text to a merged name', async () => {
    const rows = [
      ['ward', 'name'],
      ['A', 'Ann', 'Lee'],
      ['B', 'Bo', 'Ek'],
    ];
    expect(await read(sheetXml(rows, 'B1:C1'), { header: true })).toHaveLength(2);
  });

  test('is read in any range, across blocks', async () => {
    const rows = Array.from({ length: 30_000 }, (_, n) => [n === 0 ? 'all' : null, n, `é${n}`]);
    const table = await openSheet(sheetXml([['k', 'n', 's'], ...rows], 'A2:A30001'));
    const all = rows.map(([, n, s]) => ({ k: 'all', n, s }));
    expect(await documents(table, table.batches({ from: 25_000, to: 25_003 }))).toEqual(
      all.slice(25_000, 25_003),
    );
    expect(await documents(table)).toEqual(all);
    expect((await documents(table, table.sample(100))).at(-1)).toEqual(all.at(-1));
  });
});

describe('sheets', () => {
  const sheets = { Jan: [['n'], [1]], Blank: [], Feb: [['n'], [2]] };

  test('are named, and one must be chosen', async () => {
    await expect(open(workbook(sheets), 'a.xlsx')).rejects.toMatchObject({
      message: expect.stringContaining('several sheets: "Jan", "Feb".'),
      diagnostic: {
        remedies: [
          { option: 'sheet', value: 'Jan' },
          { option: 'sheet', value: 'Feb' },
        ],
      },
    });
    await expect(open(workbook(sheets), 'a.xlsx', { options: { sheet: 'Mar' } })).rejects.toThrow(
      'no sheet "Mar"',
    );
    const table = await open(workbook(sheets), 'a.xlsx', { options: { sheet: 'feb' } });
    expect([await documents(table), table.readWith]).toEqual([[{ n: 2 }], { sheet: 'Feb' }]);
    expect(table.notices).toMatchObject([{ message: 'The sheet "Feb" is read, and not "Jan".' }]);
  });

  test('that are hidden are named too, and naming the only other one changes no id', async () => {
    const table = await open(workbook(sheets, { hidden: ['Jan'] }), 'a.xlsx', { options: { sheet: 'Feb' } });
    expect([table.readWith, table.notices]).toEqual([
      {},
      [expect.objectContaining({ message: expect.stringContaining('"Jan" (hidden)') })],
    ]);
  });
});

const SMALL = workbook({ Data: [['n'], [1]] });

test.each([
  ['incomplete or damaged', SMALL.subarray(0, -30)],
  ['incomplete or damaged', Buffer.from('a,b\n')],
  ['no .xlsx workbook', zipOf({ 'a.csv': 'a' })],
  ['is empty', workbook({ Data: [] })],
  ['inflates to over 500 times', declaring(SMALL, 2 ** 31)],
  ['size that it declares', declaring(SMALL, 10)],
  ['not well-formed', workbook({ Data: [['&lol;']] })],
  ['rows do not end', workbook({ Data: sheetXml([['n'], [1]]).split('</sheetData')[0] })],
  ['nests over 100', workbook({ Data: [[xml('', `<v>1</v>${'<a>'.repeat(200)}`)]] })],
  ['text that the workbook lacks', workbook({ Data: [[xml('t="s"', '<v>3</v>')]] })],
])('a workbook is refused: %s', async (cause, content) => {
  await expect(open(content, 'a.xlsx')).rejects.toMatchObject({
    kind: 'bad_source',
    message: expect.stringContaining(cause),
  });
});
