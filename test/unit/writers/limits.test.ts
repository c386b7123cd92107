/** What the writers refuse, and how much they hold. */
import { denseConverter } from '../../../server/engine/columns/dense';
import { NO_VALUES } from '../../../server/engine/columns/dense/column';
import { createWriter } from '../../../server/engine/formats/writers';
import { instant, int, map, STRING, struct, tableOf, text, write } from './support';

test.each([
  [
    'parquet',
    instant('s'),
    2n ** 62n,
    `"c0" has a value that Parquet's timestamp(s, UTC) cannot hold exactly.`,
  ],
  [
    'parquet',
    map(STRING, int(8)),
    [[null, 1n]],
    '"c0" has a map with a null key, which Parquet cannot hold.',
  ],
  [
    'orc',
    struct({ at: instant('s') }),
    [2n ** 62n],
    `"c0.at" has a value that ORC's timestamp cannot hold exactly.`,
  ],
])('%s refuses what it cannot hold of %j', async (format, type, value, message) => {
  await expect(write(format, tableOf([[type, [value]]]))).rejects.toThrow(message);
});

test.each(['parquet', 'orc'] as const)('%s holds no more than about one group', async (format) => {
  const stripeBytes = 200_000;
  const values = Array.from({ length: 20_000 }, (_, at) => text(`${at}`.padEnd(100, '.')));
  const { columns, batches } = tableOf([[STRING, values]], { batchRows: 500 });
  const writer = await createWriter(format, columns, { compression: 'none', stripeBytes });
  let given = 0;
  const held = batches.map((batch, at) => {
    for (const bytes of writer.write(denseConverter(columns)(batch))) given += bytes.length;
    return (at + 1) * 500 * 100 - given;
  });
  expect(Math.max(...held)).toBeGreaterThan(stripeBytes / 2);
  expect(Math.max(...held)).toBeLessThan(stripeBytes);
});

test.each(['parquet', 'orc'] as const)(
  '%s takes a dictionary of large values a few rows at a time',
  async (format) => {
    const size = 2_000_000;
    const writer = await createWriter(format, [{ name: 'v', type: { kind: 'bytes' } }], {
      compression: 'none',
      stripeBytes: size,
    });
    const values = {
      bytes: new Uint8Array(size),
      offsets: Int32Array.of(0, size),
      keys: new Int32Array(1000),
    };
    const [first] = writer.write({
      rows: 1000,
      columns: [{ ...NO_VALUES, ...values, length: 1000, count: 1000 }],
    });
    expect(first.length).toBeLessThan(2 * size);
  },
);
