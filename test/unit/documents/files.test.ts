import { readdirSync, statSync } from 'fs';
import { join } from 'path';
import { CASE_FOLDERS } from '../../support/cases';
import { byValue, documentsOf, expectedDocuments } from '../../support/documents';

const cases = CASE_FOLDERS.flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.expected.ndjson.gz'))
    .map((name) => name.replace('.expected.ndjson.gz', '.parquet'))
    .map((name) => [name, join(folder, name)])
    .filter(([, path]) => statSync(path, { throwIfNoEntry: false })?.isFile()),
);

test.each(cases)('%s gives its expected documents', async (_, path) => {
  expect((await documentsOf(path)).map(byValue)).toEqual(expectedDocuments(path));
});

test('comparing by value overlooks spelling, and no digit', () => {
  expect(byValue('{"a":1.50,"b":"10:00:00.000","c":0.00}')).toEqual(
    byValue('{"c":0,"b":"10:00:00","a":15E-1}'),
  );
  expect(byValue('9007199254740993')).not.toEqual(byValue('9007199254740992'));
  expect(byValue('"2024-02-29T10:00:00.100Z"')).not.toEqual(byValue('"2024-02-29T10:00:00.001Z"'));
  expect(byValue('-0.0')).not.toEqual(byValue('0'));
});
