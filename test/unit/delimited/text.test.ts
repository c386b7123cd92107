import { gzipSync } from 'zlib';
import fc from 'fast-check';
import { limits } from '../../../common/limits';
import { Text } from '../../../server/engine/formats/text/text';
import { documentsOf, open, read, sourceOf, ambiguous } from './support';

const SMALL = 'id,name\n1,café €\n';
const utf16 = Buffer.from(`\ufeff${SMALL}`, 'utf16le');
const windows = Buffer.from(SMALL.replace('€', '\x80'), 'latin1');

describe('bytes to text', () => {
  test.each([
    ['gzip', gzipSync(SMALL), {}],
    ['gzip of two members', Buffer.concat([gzipSync(SMALL.slice(0, 9)), gzipSync(SMALL.slice(9))]), {}],
    ['UTF-16', utf16, {}],
    ['big-endian UTF-16 in gzip', gzipSync(Buffer.from(utf16).swap16()), {}],
    ['Windows-1252', windows, { encoding: 'windows-1252' }],
  ])('%s', async (_, content, options) => {
    const { documents, table } = await read(content, options);
    expect([documents, table.readWith]).toEqual([[{ id: 1, name: 'café €' }], options]);
  });

  test('bytes that are not UTF-8 name their line and the option', async () => {
    const late = Buffer.concat([Buffer.from(`id,name\r\n${'1,é\r\n'.repeat(30_000)}`), windows.subarray(8)]);
    await expect(read(late)).rejects.toMatchObject(ambiguous('encoding', /^Line 30002 is not UTF-8/));
    await expect(read(Buffer.from('a,b\n', 'utf16le'))).rejects.toMatchObject(
      ambiguous('encoding', 'Line 1'),
    );
    await expect(read(SMALL, { encoding: 'klingon' })).rejects.toThrow('"klingon" is not known');
  });

  test('a gzip that is cut or damaged says so', async () => {
    const whole = gzipSync(SMALL);
    await expect(read(whole.subarray(0, -4))).rejects.toThrow('The file is incomplete');
    await expect(read(whole.fill(0, whole.length - 8))).rejects.toThrow('gzip stream is damaged');
  });

  test('a gzip bomb is stopped', async () => {
    const bomb = Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(4 << 20))));
    const text = await Text.open(sourceOf(bomb), { options: {}, limits: limits.parse({}) });
    await expect(text.skip(Infinity)).rejects.toThrow('limits.gzipRatio');
  });

  test('a row past the limit is named', () => {
    const content = `a,b\n${'1,x\n'.repeat(50)}2,${'x'.repeat(300_000)}\n`;
    const opening = { limits: limits.parse({ rowBytes: 100_000 }) };
    return expect(open(content, {}, opening)).rejects.toThrow('The row at line 52 is longer');
  });
});

const ROWS = 30_000;
const rowAt = (n) => (n % 1000 === 7 ? 'ragged\r\n\r\n' : `${n},"é ""${'x'.repeat(n % 150)}""\r\nmore"\r\n`);
const LARGE = `id,note\r\n${Array.from({ length: ROWS }, (_, n) => rowAt(n)).join('')}`;

describe.each([
  ['plain', Buffer.from(LARGE)],
  ['gzipped', gzipSync(LARGE)],
])('a large %s file', (key, content) => {
  test('gives from any row on what the whole read gives', async () => {
    const table = await open(content, {}, { key });
    const whole = await documentsOf(table, table.batches());
    expect([table.rows, whole.refused.length, whole.refused.at(-1).line]).toEqual([ROWS, 30, 58_016]);
    await fc.assert(
      fc.asyncProperty(fc.noBias(fc.nat(ROWS)), fc.nat(3000), async (from, count) => {
        const { documents } = await documentsOf(table, table.batches({ from, to: from + count }));
        const expected = whole.documents.filter(({ id }) => id >= from && id < from + count);
        expect(JSON.stringify(documents)).toBe(JSON.stringify(expected));
      }),
      { numRuns: 15 },
    );
  });

  test('is opened again and sampled from end to end with no further pass', async () => {
    await open(content, {}, { key });
    const source = sourceOf(content);
    const table = await open(source, {}, { key });
    expect(source.bytesRead).toBe(0);
    const ids = (await documentsOf(table, table.sample(200))).documents.map(({ id }) => id);
    expect([ids[0], ids.at(-1)]).toEqual([0, ROWS - 1]);
    expect(new Set(ids.map((id) => Math.floor((10 * id) / ROWS))).size).toBe(10);
    expect(ids.length).toBeLessThanOrEqual(200);
    if (key === 'gzipped') expect(source.bytesRead).toBe(0);
  });
});

test('a glance estimates from the start, and is not mistaken for the whole', async () => {
  const content = `day,text\n${`01/02/2024,${'x'.repeat(1000)}\n`.repeat(40_000)}13/02/2024,y\n`;
  const glanced = await open(content, {}, { key: 'glance', glance: true });
  expect(glanced).toMatchObject({ partial: true, notices: [expect.stringMatching('dateOrder')] });
  expect(glanced.rows).toBeCloseTo(40_000, -2);
  const whole = await open(content, {}, { key: 'glance' });
  expect([whole.partial, whole.rows, whole.columns[0].type]).toEqual([undefined, 40_001, { kind: 'date' }]);
});
