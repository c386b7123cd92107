import fc from 'fast-check';
import { read, ambiguous } from './support';

const CLEAN = 'id,name,price\n1,Ann Lee,1.5\n2,Bob,20.5\n';
const DOCUMENTS = [
  { id: 1, name: 'Ann Lee', price: 1.5 },
  { id: 2, name: 'Bob', price: 20.5 },
];

test.each(
  Object.entries({
    'a byte order mark': `\ufeff${CLEAN}`,
    'Windows line ends': CLEAN.replaceAll('\n', '\r\n'),
    'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
    'no last line end': CLEAN.trim(),
    'semicolons and decimal commas': CLEAN.replaceAll(',', ';').replaceAll('.', ','),
    pipes: CLEAN.replaceAll(',', '|'),
    'aligned pipes': CLEAN.replaceAll(',', '  | '),
    tabs: CLEAN.replaceAll(',', '\t'),
    'a line that names the separator': `sep=:\r\n${CLEAN.replaceAll(',', ':')}`,
    'every field in quotes': CLEAN.replace(/[^,\n]+/g, '"$&"'),
    'spaces after separators': CLEAN.replaceAll(',', ', ').replace('Bob', '"Bob"'),
    'spaces after separators, but not before quotes': CLEAN.replaceAll(',', ', ').replace(' Bob', '"Bob"'),
    'spaces after names': CLEAN.replace('id,name', 'id ,name '),
    'blank rows': `\n${CLEAN.replaceAll('\n', '\n \n,,\n\n')}`,
    'trailing separators': CLEAN.replaceAll('\n', ',,\n'),
    'trailing separators on rows alone': CLEAN.replaceAll('5\n', '5,\n'),
    'a trailing separator on the header alone': CLEAN.replace('\n', ',\n'),
    'a title': `Prices, north\n${CLEAN}`,
    'a title from a spreadsheet': `Prices,,\n,,\n${CLEAN}`,
    'export details': `Exported:,2024-01-01\nBy:,ann\nFilter: none\n\n${CLEAN}`,
    'dashes under the names': CLEAN.replace('\n', '\n--,----,-----\n'),
    'group names': `,Who,\n${CLEAN}`,
  }),
)('a file with %s gives the clean result', async (_, content) => {
  const { documents, refused, table } = await read(content);
  expect([documents, refused, table.rows, table.columns.length]).toEqual([DOCUMENTS, [], 2, 3]);
});

test('a file that escapes with backslashes does so in every field', async () => {
  const rows = [String.raw`1,"a \"b\" c"`, String.raw`2,"d:\\x,y"`, String.raw`3,"\",z"`, '4,"e\\\nf"'];
  const { documents } = await read(`id,v\n${rows.join('\n')}\n`);
  expect(documents.map(({ v }) => v)).toEqual(['a "b" c', 'd:\\x,y', '",z', 'e\nf']);
});

describe('the top of a file', () => {
  test('a skipped title is told', async () => {
    expect((await read(`Prices\n\n${CLEAN}`)).notices).toMatch(/skipped as a title: line 1, "Prices"/);
  });

  test.each([
    [
      '1,2.5\n3,4.5\n',
      [
        { column_1: 1, column_2: 2.5 },
        { column_1: 3, column_2: 4.5 },
      ],
    ],
    ['name,city\nAnn,Paris\n', [{ name: 'Ann', city: 'Paris' }]],
    ['"a"\t"b"\n"r1"\t5\t"x"\n', [{ column_1: 'r1', a: 5, b: 'x' }]],
    [',a\n0,5\n', [{ column_1: 0, a: 5 }]],
    [
      'a,,c\nx,y,z\nu,v,w\n',
      [
        { a: 'x', column_2: 'y', c: 'z' },
        { a: 'u', column_2: 'v', c: 'w' },
      ],
    ],
    ['site,2024-01-31\nnorth,5\n', [{ site: 'north', '2024-01-31': 5 }]],
    ['a,b\n', []],
  ])('%j is read without a question', async (content, documents) => {
    expect((await read(content)).documents).toEqual(documents);
  });

  test.each([
    'country,2020\nPeru,5\n',
    'Ann,north\nBob,north\n',
    'A12,5\n13,6\n',
    'NA,5\n1,6\n',
    'Ann,NA\nBob,6\n',
    '1,2\n',
  ])('%j may or may not have a header', async (content) => {
    await expect(read(content)).rejects.toMatchObject(ambiguous('header', /^Line 1 \("/));
    const lines = content.split('\n').length - 1;
    expect((await read(content, { header: false })).documents).toHaveLength(lines);
    expect((await read(content, { header: true })).documents).toHaveLength(lines - 1);
  });

  test('a lone first line over text may be a title or a header', async () => {
    const content = 'name\nSmith, John\nDoe, Jane\n';
    await expect(read(content)).rejects.toMatchObject(ambiguous('skipLines', /Line 1 \("name"\).* to 1\./));
    expect((await read(content, { skipLines: 1 })).documents).toEqual([{ Smith: 'Doe', John: 'Jane' }]);
    expect((await read(content, { skipLines: 0 })).refused).toHaveLength(2);
    expect((await read(content, { delimiter: ';' })).documents).toEqual([
      { name: 'Smith, John' },
      { name: 'Doe, Jane' },
    ]);
  });

  test('with no header, a short first row is refused and not skipped', async () => {
    const { refused, table } = await read('x\n1,2\n3,4\n', { header: false });
    expect([refused, table.rows]).toMatchObject([[{ line: 1, text: 'x' }], 3]);
  });

  test('text over text is taken as a header, and a notice says so', async () => {
    expect((await read('name,city\nAnn,Paris\n')).notices).toMatch(/Line 1 is taken as the names/);
    expect((await read(CLEAN)).notices).toBe('');
  });

  test('too many columns are refused by the name of the limit', () =>
    expect(read('a,'.repeat(10_001))).rejects.toThrow('limits.columns'));

  test('an empty file says so', () => expect(read('\n\n')).rejects.toThrow('The file is empty'));
});

describe('rows that are not whole', () => {
  test('are refused with their line and text, and have no say in the types', async () => {
    const { documents, refused, table } = await read(
      'a,b,c\n1,"x\r\ny",\n\nz\n2,Lee, Ann,\na,b,c\n3,v,w\n4,v,w',
    );
    expect(documents.map(({ a }) => a)).toEqual([1, 3, 4]);
    expect(table.rows).toBe(6);
    expect(refused).toEqual([
      {
        offset: 1,
        line: 5,
        text: 'z',
        reason:
          "The row has fewer fields than the table's 3 columns. If its last fields are empty, set the option shortRows.",
      },
      {
        offset: 2,
        line: 6,
        text: '2,Lee, Ann,',
        reason: "The row has more fields than the table's 3 columns.",
      },
      { offset: 3, line: 7, text: 'a,b,c', reason: 'The row repeats the header.' },
    ]);
  });

  test.each(['3,z\n', '3,"z"\n'])('an unclosed quote costs only its own line', async (last) => {
    const filler = '2,y\n'.repeat(40_000);
    const { documents, refused } = await read(`a,b\n0,w\n1,"x\n${filler}${last}`);
    expect(refused).toMatchObject([{ line: 3, text: '1,"x', reason: expect.stringMatching('never closed') }]);
    expect([documents.length, documents.at(-1)]).toEqual([40_002, { a: 3, b: 'z' }]);
  });
});

describe('quotes', () => {
  test.each([
    [`5'11"`, `5'11"`],
    ['"Big" Jim', '"Big" Jim'],
    ['"say ""hi"", ok"', 'say "hi", ok'],
    ['"say \\"hi\\", ok"', 'say "hi", ok'],
    ['"C:\\dir\\"', 'C:\\dir\\'],
    ['"two\nlines"', 'two\nlines'],
  ])('%j is %j', async (written, b) => {
    expect((await read(`a,b,c\n1,${written},2\n`)).documents).toEqual([{ a: 1, b, c: 2 }]);
  });

  test('that may have joined rows by chance are put to the user', async () => {
    const content = `id\tnote\n1\t"pain\n2\tfine\n3\tis 5'11"\n`;
    await expect(read(content)).rejects.toMatchObject(ambiguous('quotes', /line 2 is closed on line 4/));
    expect((await read(content, { quotes: false })).documents.map(({ note }) => note)).toEqual([
      '"pain',
      'fine',
      `is 5'11"`,
    ]);
    expect((await read(content, { quotes: true })).documents).toHaveLength(1);
  });
});

test('any texts come back from any dialect', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\\\r\né😀') }).map((rest) => `${rest}a`);
  const rows = fc.array(fc.tuple(text, text), { minLength: 1 });
  const dialect = fc.tuple(fc.constantFrom(...',;|\t'), fc.constantFrom('\n', '\r\n', '\r'));
  return fc.assert(
    fc.asyncProperty(rows, dialect, async (pairs, [delimiter, lineEnd]) => {
      const needsQuotes = new RegExp(`[${delimiter}"\r\n]`);
      const write = (value) => (needsQuotes.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
      const table = [['n', 'x', 'y'], ...pairs.map((pair, n) => [n, ...pair])];
      const content = table.map((row) => row.map(write).join(delimiter)).join(lineEnd);
      expect((await read(content, { quotes: true })).documents).toEqual(
        pairs.map(([x, y], n) => ({ n, x, y })),
      );
    }),
    { numRuns: 500 },
  );
});
