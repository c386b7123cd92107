import { ambiguous, open, read, readColumn } from './support';

const TABLE = 'item,owner,place,kind,cost\ndesk,Ada,Oslo,wood,120\nlamp,Ben,Leeds,steel,35\n';

describe('a guess that could lose a line stops the file', () => {
  test.each(
    Object.entries({
      'a first table': [
        `name,team,,,\nAda,red,,,\nBen,blue,,,\n,,,,\n${TABLE}`,
        4,
        /above line 5 .* table of their own/,
      ],
      'a first table of one column': [`a\nb\nc\nd\ne\n\n${TABLE}`, 6, /table of their own/],
      'a comment with a separator': [
        '# Stations, by the lab\nyear,mean\n2020,414.21\n2021,416.41\n',
        1,
        /comment/,
      ],
      'comments over text': ['# one, two\n// three, four\nname,city\nAnn,Oslo\nBob,Lima\n', 2, /comment/],
      'a title with separators': ['Scores, north\nname,score\nAnn,5\nBob,6\n', 1, /could each be the names/],
      'a title over text': ['Audit,,,\n,,,\nSource,,,\na,b,c,d\ne,f,,\n', 3, /Line 1/],
      'names of groups over repeated names': [
        'control,,fire,\nX,Y,X,Y\n1,2,3,4\n5,6,7,8\n',
        1,
        /part of the header/,
      ],
    }),
  )('%s', async (_, [content, skipLines, message]) => {
    await expect(read(content)).rejects.toMatchObject(ambiguous('skipLines', message));
    const { documents, refused } = await read(content, { skipLines });
    expect([documents.length > 0, refused]).toEqual([true, []]);
  });

  test.each([
    'a,10.0.0.1\nb,10.0.0.2\n',
    'Ann,$5.00\nBob,$7.50\n',
    'Ann,25.12.24\nBob,26.12.24\n',
    'Ann,ann@example.org\nBob,bob@example.org\n',
  ])('%j may have no header', (content) =>
    expect(read(content)).rejects.toMatchObject(ambiguous('header', /^Line 1/)),
  );

  test.each([
    '# x,y\n1,2.5\n3,4.5\n',
    '#,name\n1,Ann\n2,Bob\n',
    'name,dose\nAnn,<5\nBob,7\n',
    'q1,q2\nyes,no\nno,yes\n',
  ])('%j needs no question', async (content) => expect((await read(content)).documents).toHaveLength(2));

  test('an answer that agrees with the guess leaves the ids as they were', async () => {
    const table = await open(`name,team,,,\nAda,red,,,\n,,,,\n${TABLE}`, { skipLines: 3 });
    expect(table.readWith).toEqual({});
  });
});

describe('a delimiter that is not looked for', () => {
  test.each(['\x01', '\x1f', '^', '~'])('%j stops the file', async (delimiter) => {
    const content = 'id,name\n1,Ada\n2,Ben\n'.replaceAll(',', delimiter);
    await expect(read(content)).rejects.toMatchObject(ambiguous('delimiter', /one column/));
    expect((await read(content, { delimiter })).documents[1]).toEqual({ id: 2, name: 'Ben' });
    expect((await read(content, { delimiter: ',' })).table.columns).toHaveLength(1);
  });

  test.each([':', ' '])('%j gets a notice, since values often hold it', async (delimiter) => {
    const { notices } = await read('id,name\n1,Ada\n2,Ben\n'.replaceAll(',', delimiter));
    expect(notices).toMatch(/one column.* set the option delimiter/);
  });
});

test('short rows are taken on request, under the same ids', async () => {
  const content = 'id,name,score,approve\n1,Ada,5\n2,Ben\n3,Cy,7,yes\n';
  expect((await read(content)).refused[0].reason).toMatch(/shortRows/);
  const { documents, table } = await read(content, { shortRows: true });
  expect(documents).toEqual([
    { id: 1, name: 'Ada', score: 5 },
    { id: 2, name: 'Ben' },
    { id: 3, name: 'Cy', score: 7, approve: 'yes' },
  ]);
  expect(table.readWith).toEqual({});
});

describe('other quotes', () => {
  const SINGLE = "'id','name'\n'1','Ada, Jr'\n'2','O''Neil \"Ben\"'\n";
  const DOCUMENTS = [
    { id: 1, name: 'Ada, Jr' },
    { id: 2, name: 'O\'Neil "Ben"' },
  ];

  test('single ones are found, and naming them changes no id', async () => {
    expect((await read(SINGLE)).documents).toEqual(DOCUMENTS);
    expect((await open(SINGLE, { quoteChar: "'" })).readWith).toEqual({});
  });

  test('any other is named', async () => {
    const { documents, table } = await read('id,name\n1,`Ada, Jr`\n', { quoteChar: '`' });
    expect([documents, table.readWith]).toEqual([[DOCUMENTS[0]], { quoteChar: '`' }]);
  });

  test("a spreadsheet's apostrophes are no quotes", async () => {
    expect((await read("n,zip\n1,'0123\n2,'0456\n")).documents).toEqual([
      { n: 1, zip: "'0123" },
      { n: 2, zip: "'0456" },
    ]);
  });
});

describe('separators that are not those of thousands', () => {
  test.each([',', ';'])('addresses stay text between %j', async (delimiter) => {
    const values = ['192.168.100.200', '10.100.200.250'];
    expect((await readColumn(values, {}, delimiter)).documents.map(({ v }) => v)).toEqual(values);
  });

  test('addresses say nothing of the decimal mark, and an option that they once needed still counts', async () => {
    await expect(read('ip;n\n10.100.200.250;1.234\n192.168.100.200;5\n')).rejects.toMatchObject(
      ambiguous('decimalMark', /"n"/),
    );
    const table = await open('h,ip\na,10.100.200.250\nb,192.168.100.200\n', { decimalMark: '.' });
    expect(table.readWith).toEqual({ decimalMark: '.' });
  });

  test('lists stay text, by their name or beside a number without separators', async () => {
    const { documents } = await read('ports,b,load\n"80,443","22,443",0.5\n80,8080,1.5\n');
    expect(documents[0]).toEqual({ ports: '80,443', b: '22,443', load: 0.5 });
  });

  test('where they are taken off, a notice shows it', async () => {
    const { documents, notices } = await read('a,b\n"80,443",0.5\n');
    expect(documents).toEqual([{ a: 80443, b: 0.5 }]);
    expect(notices).toMatch(/"a" is read as numbers, so "80,443" on line 2 loses its separators/);
  });
});

test('a row of units, and day numbers, are not passed over', async () => {
  await expect(read('id,name,cost\n,,$\n1,Ann,5\n2,Bob,6\n')).rejects.toMatchObject(
    ambiguous('skipLines', /line 2/),
  );
  expect((await read('id,born\n1,30766\n')).notices).toMatch(/"born" may hold .*born=excel_serial/);
});

test('coordinates are numbers, however they are padded', async () => {
  expect((await read('Latitude,lon\n52.5200,13.40\n48.85,2.3\n')).types).toEqual(['float64', 'float64']);
});
