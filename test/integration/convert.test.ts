import { existsSync, linkSync, readFileSync, renameSync, statSync } from 'fs';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { join } from 'path';
import { gunzipSync } from 'zlib';
import { cli } from '../support/cli';
import { byValue, expectedDocuments } from '../support/documents';
import { CASES, newFolder, parquet, put, upTo } from '../support/loading';
import { needs } from '../support/needs';
import { filesIn, readByPeers, textsIn } from '../support/outputs';

const convert = (...args) => cli(['convert', ...args], { env: { OPENSEARCH_URL: undefined } });
const documentsOf = async (...args) =>
  (await convert(...args, '--to', 'ndjson')).stdout.trimEnd().split('\n').sort();

needs('python').test.concurrent(
  'delimited text with an Avro schema becomes Parquet, ORC and Avro that other readers take',
  async () => {
    const [source, folder] = [join(CASES, 'visits.tsv'), newFolder()];
    const paths = ['parquet', 'orc', 'avro'].map((format) => join(folder, `visits.${format}`));
    for (const path of paths) {
      const options = ['--schema', join(CASES, 'visits.avsc'), '--out', path, '--json'];
      const { code, json } = await convert(source, '--to', path.split('.').at(-1), ...options);
      const sizes = { bytesBefore: statSync(source).size, bytesAfter: statSync(path).size };
      expect([code, json.output]).toEqual([0, { path, files: 1, rows: 2, ...sizes }]);
    }
    const rows = [
      [
        '9007199254740993',
        "'north'",
        "'01234'",
        'datetime.date(2024, 2, 29)',
        '12',
        '19.99',
        'True',
        "'café'",
      ],
      ['2', "'south'", "'90210'", 'datetime.date(1969, 12, 31)', '0', '-0.5', 'False', 'None'],
    ];
    const names = ['visit_id', 'site', 'zip', 'day', 'minutes', 'cost', 'urgent', 'note'];
    const expected = rows.map((row) => Object.fromEntries(row.map((value, at) => [names[at], value])));
    expect(await readByPeers(...paths)).toEqual([expected, expected, expected]);
    expect(filesIn(folder)).toHaveLength(3);
  },
);

test.concurrent('a data set whose schema drifts becomes one file with the same rows', async () => {
  const [source, out] = [join(CASES, 'drift'), join(newFolder(), 'all.parquet')];
  expect((await convert(source, '--to', 'parquet', '--out', out)).stderr).toMatch(
    /rows, .* before, .* after/,
  );
  const { stdout } = await convert(out, '--to', 'ndjson');
  expect(stdout.trimEnd().split('\n').map(byValue)).toEqual(expectedDocuments(source));
});

test.concurrent('partitions are escaped as Hive does it, and read back as the same rows', async () => {
  const keys = ['007', 'a/b=c', '..', '', null, '100%', 'größe #1', '007'];
  const source = parquet({ _key: keys, day: keys.map((_, n) => `d${n % 2}`), n: upTo(keys.length) });
  const out = join(newFolder(), 'parts');
  const { json } = await convert(
    source,
    '--to',
    'parquet',
    '--partition-by',
    '_key',
    '--partition-by',
    'day',
    '--out',
    out,
    '--json',
  );
  expect(json.output).toMatchObject({ files: 8, rows: 8 });
  const folders = [
    '007/day=d0',
    '007/day=d1',
    'a%2Fb%3Dc/day=d1',
    '../day=d0',
    '/day=d1',
    '100%25/day=d1',
    'größe %231/day=d0',
    '__HIVE_DEFAULT_PARTITION__/day=d0',
  ];
  expect(filesIn(out)).toEqual(folders.map((folder) => `%5Fkey=${folder}/rows.parquet`).sort());
  const inOrder = async (path) =>
    (await documentsOf(path)).map((line) => JSON.parse(line)).sort((a, b) => a.n - b.n);
  expect(await inOrder(out)).toEqual(await inOrder(source));
});

test.concurrent(
  'NDJSON is partitioned and compressed too, and numbers keep their digits in folders',
  async () => {
    const [source, out] = [parquet({ id: [9007199254740993n, 1n, 1n], v: ['a', 'b', 'c'] }), newFolder()];
    await convert(source, '--to', 'ndjson', '--compression', 'gzip', '--partition-by', 'id', '--out', out);
    expect(filesIn(out).map((path) => [path, String(gunzipSync(readFileSync(join(out, path))))])).toEqual([
      ['id=1/rows.ndjson.gz', '{"id":1,"v":"b"}\n{"id":1,"v":"c"}\n'],
      ['id=9007199254740993/rows.ndjson.gz', '{"id":9007199254740993,"v":"a"}\n'],
    ]);
    expect((await documentsOf(out, '--format', 'ndjson'))[2]).toBe('{"id":9007199254740993,"v":"a"}');
  },
);

test.concurrent.each(['parquet', 'avro', 'ndjson'])(
  'partitions of %s come back with their types',
  async (format) => {
    const text = 'year,ok,rate,zip,v\n2020,true,1.5,01234,a\n-1,false,2.25,90210,b\n,,,null,c\n';
    const [source, out] = [put(join(newFolder(), 'rows.csv'), text), newFolder()];
    const by = ['year', 'ok', 'rate', 'zip'].flatMap((column) => ['--partition-by', column]);
    await convert(source, '--to', format, ...by, '--out', out);
    const rows = (await documentsOf(out, '--format', format)).map((line) => JSON.parse(line));
    expect(rows.sort((a, b) => a.v.localeCompare(b.v))).toEqual([
      { year: 2020, ok: true, rate: 1.5, zip: '01234', v: 'a' },
      { year: -1, ok: false, rate: 2.25, zip: '90210', v: 'b' },
      { zip: 'null', v: 'c' },
    ]);
    expect(filesIn(out).at(-1)).toContain('/zip=%6Eull/');
  },
);

test.concurrent('where files disagree on the type of a partition, its folders are read as text', async () => {
  const [out, other] = [newFolder(), newFolder()];
  const write = (zip, to) =>
    convert(parquet({ zip: [zip], v: [1] }), '--to', 'parquet', '--partition-by', 'zip', '--out', to);
  await Promise.all([write(90210, out), write('01234', other)]);
  renameSync(join(other, 'zip=01234'), join(out, 'zip=01234'));
  expect(await documentsOf(out)).toEqual(['{"v":1,"zip":"01234"}', '{"v":1,"zip":"90210"}']);
});

test.concurrent('a column is not renamed onto another, and one that names folders not at all', async () => {
  const source = parquet({ a: [1], b: [2], k: ['x'] });
  const rename = (how, format) =>
    convert(source, '--to', format, '--partition-by', 'k', '--rename', how, '--out', newFolder());
  const results = await Promise.all([rename('a=b', 'orc'), rename('a=k', 'ndjson'), rename('k=z', 'avro')]);
  expect(results.map(({ code, stderr }) => [code, /cannot be renamed/.test(stderr)])).toEqual(
    Array(3).fill([2, true]),
  );
});

test.concurrent(
  'rows past what memory holds reach their partitions in order, also from a dictionary of long values',
  async () => {
    const long = ['a', 'b', 'c'].map((letter) => letter.repeat(20_000));
    const rows = upTo(3000);
    const source = parquet({ k: rows.map((n) => n % 2), n: rows, text: rows.map((n) => long[n % 3]) });
    const out = newFolder();
    await convert(source, '--to', 'parquet', '--partition-by', 'k', '--out', out);
    const file = await asyncBufferFromFile(join(out, 'k=1/rows.parquet'));
    const found = (await parquetReadObjects({ file })).map(({ n, text }) => [n, long.indexOf(text)]);
    expect(found).toEqual(rows.filter((n) => n % 2).map((n) => [n, n % 3]));
  },
);

test.concurrent('bytes that are not text name no folder', async () => {
  const k = { name: 'k', type: 'BYTE_ARRAY', data: [Buffer.from('/wA='), Buffer.from([255, 0])] };
  const bytes = parquetWriteBuffer({ columnData: [k, { name: 'v', data: [1, 2] }] });
  const source = put(join(newFolder(), 'rows.parquet'), Buffer.from(bytes));
  const { code, stderr } = await convert(source, '--to', 'orc', '--partition-by', 'k', '--out', newFolder());
  expect([code, stderr]).toEqual([1, expect.stringContaining('"k" is not text')]);
});

test.concurrent('too many partitions leave nothing behind', async () => {
  const [folder, config] = [newFolder(), put(join(newFolder(), 'config.yml'), 'limits: { partitions: 2 }')];
  const options = ['--partition-by', 'k', '--out', join(folder, 'parts'), '--config', config];
  const { code, stderr } = await convert(parquet({ k: upTo(3), v: upTo(3) }), '--to', 'orc', ...options);
  expect([code, stderr, filesIn(folder)]).toEqual([1, expect.stringContaining('limits.partitions'), []]);
});

test.concurrent(
  'a ragged row is named by its line, and the others are written under the chosen names',
  async () => {
    const source = put(join(newFolder(), 'rows.csv'), 'a,b,c\n1,x,p\n2,y,q,extra\n3,z,r\n4,w,s\n');
    const out = join(newFolder(), 'rows.parquet');
    const { code, stderr } = await convert(
      source,
      '--to',
      'parquet',
      '--rename',
      'a=n',
      '--exclude',
      'c',
      '--out',
      out,
    );
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/1 rejected \(line 3\).*3 rows.*lacks 1 rejected row/s),
    ]);
    expect(await documentsOf(out)).toEqual(['{"n":1,"b":"x"}', '{"n":3,"b":"z"}', '{"n":4,"b":"w"}']);
  },
);

test.concurrent('neither the input nor, after a failure, an older file is overwritten', async () => {
  const source = parquet({ v: [1] });
  const [alias, folder] = [join(newFolder(), 'alias.parquet'), newFolder()];
  linkSync(source, alias);
  const inside = join(source, '../all.parquet');
  const results = await Promise.all([
    convert(source, '--to', 'parquet', '--out', alias),
    convert(join(source, '..'), '--to', 'parquet', '--out', inside),
    convert(source, '--to', 'orc', '--compression', 'zstd'),
    convert(
      join(CASES, 'half_copied.parquet'),
      '--to',
      'avro',
      '--out',
      put(join(folder, 'old.avro'), 'old'),
    ),
  ]);
  expect(results.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [/^2 .*is the input/, /^2 .*lies in the folder/, /^2 .*zlib, snappy, none/, /^1 .*incomplete/s].map(
      (text) => expect.stringMatching(text),
    ),
  );
  expect([existsSync(inside), textsIn(folder)]).toEqual([false, ['old']]);
});
