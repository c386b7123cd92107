import { gzipSync } from 'zlib';
import { detectFormat } from '../../server/engine/formats/detect';
import { sourceOf } from './delimited/support';

const detect = (name, content, options = {}) => detectFormat(sourceOf(content), { name, options });
const latin1 = (text) => Buffer.from(text, 'latin1');

test.each([
  ['a name with no ending', 'export', 'a,b\n1,2\n', 'csv'],
  ['.txt', 'export.txt', 'a\tb\n', 'csv'],
  ['an ending in capitals', 'EXPORT.TSV.GZ', gzipSync('a\tb\n'), 'tsv'],
  ['objects in gzip', 'export.gz', gzipSync('{"a":1}\n'), 'ndjson'],
  ['an array in UTF-16', 'export', Buffer.from('\ufeff [{"a":1}]', 'utf16le'), 'json'],
  ['a header in brackets', 'export', '[id],[name]\n', 'csv'],
  ['Parquet under the name of text', 'export.csv', 'PAR1\x15\0', 'parquet'],
  ['Avro under the name of text', 'export.json', 'Obj\x01\x04', 'avro'],
  ['a workbook under the name of text', 'export.csv', 'PK\x03\x04', 'xlsx'],
  ['text that starts as Parquet does', 'export', 'PAR1,PAR2\n', 'csv'],
  ['text that starts as ORC does', 'export.csv', 'ORCID,name\n', 'csv'],
  ['text with the mark of tar in its place', 'export.csv', `${'a'.repeat(256)}mustard\n`, 'csv'],
  ['a broken file named as Parquet', 'export.parquet', 'a,b\n', 'parquet'],
])('%s', async (_, name, content, format) => {
  expect(await detect(name, content)).toBe(format);
});

test("the user's word outranks the name, but not the bytes", async () => {
  expect(await detect('a.parquet', 'a,b\n', { format: 'csv' })).toBe('csv');
  expect(await detect('a.parquet', 'PAR1\x15\0', { format: 'csv' })).toBe('parquet');
});

test("a named delimiter makes text of Hive's files", async () => {
  await expect(detect('000000_0', '1\x01a\n')).rejects.toThrow('not Parquet, Avro or text');
  expect(await detect('000000_0', '1\x01a\n', { delimiter: '\x01' })).toBe('csv');
});

test.each([
  ['a.xlsx.gz', gzipSync('PK\x03\x04'), /zip file inside gzip/],
  ['a.csv', latin1('\xd0\xcf\x11\xe0'), /spreadsheet/],
  ['a.csv.zst', latin1('\x28\xb5\x2f\xfd'), /zstd stream ends early/],
  ['a.orc', 'ORC\0', /ORC, which can be written/],
  ['a.tgz', gzipSync(`${'a.csv'.padEnd(257, '\0')}ustar`), /tar archive/],
  ['a.parquet.gz', gzipSync('PAR1\x15\0'), /Parquet inside gzip/],
  ['a.csv.gz', latin1('\x1f\x8b\x09 no gzip'), /gzip, but is damaged/],
  ['a', '', /is empty/],
])('%s is refused for what it is', async (name, content, message) => {
  await expect(detect(name, content)).rejects.toThrow(message);
});
