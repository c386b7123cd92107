import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { encodeValues } from '../../support/encoding';

fc.configureGlobal({ seed: 19700101, numRuns: 20 });
const many = (values) => fc.array(values, { minLength: 200, maxLength: 200 });
const longs = (values) => arrow.makeVector(BigInt64Array.from(values, BigInt));
const MAX = 2n ** 63n - 1n;

function written(type, data, field?) {
  const { texts, noted } = encodeValues(type, data, field);
  return { texts: texts.map((text) => JSON.parse(text)), noted };
}

const timestamps = (unit, values, field?) =>
  written({ kind: 'timestamp', unit, utc: true }, longs(values), field);

function twelveBytes(rows, write) {
  const buffers = rows.map((row) => {
    const bytes = Buffer.alloc(12);
    write(bytes, row);
    return bytes;
  });
  return arrow.vectorFromArray(buffers, new arrow.FixedSizeBinary(12));
}

test('dates', () => {
  const days = Int32Array.of(0, 19782, -719162, -719528, -719529, 2932896, 2932897, 2 ** 31 - 1, -(2 ** 31));
  expect(written({ kind: 'date' }, arrow.makeVector(days)).texts.join(' ')).toBe(
    '1970-01-01 2024-02-29 0001-01-01 0000-01-01 -0001-12-31 9999-12-31 +10000-01-01 +5881580-07-11 -5877641-06-23',
  );
});

describe('timestamps', () => {
  test.each([
    ['s', '+292277026596-12-04T15:30:07Z', '-292277022657-01-27T08:29:52Z'],
    ['ms', '+292278994-08-17T07:12:55.807Z', '-292275055-05-16T16:47:04.192Z'],
    ['us', '+294247-01-10T04:00:54.775807Z', '-290308-12-21T19:59:05.224192Z'],
    ['ns', '2262-04-11T23:47:16.854775807Z', '1677-09-21T00:12:43.145224192Z'],
  ])('span all 64 bits of %s', (unit, last, first) => {
    expect(timestamps(unit, [MAX, -MAX - 1n]).texts).toEqual([last, first]);
  });

  test.each([
    ['ms', 0],
    ['us', 3],
    ['ns', 6],
  ])('in %s agree with Date', (unit, extraDigits) => {
    const perMilli = 10n ** BigInt(extraDigits);
    const most = Math.min(8.64e15, Number(MAX / perMilli) - 1000);
    const millis = fc.noBias(fc.integer({ min: -most, max: most }));
    const nearWholeSecond = millis.map((time) => time - (time % 1000) - Math.abs(time % 2));
    const extra = fc.oneof(fc.constantFrom(0n, perMilli - 1n), fc.bigInt({ min: 0n, max: perMilli - 1n }));
    const iso = ([time, rest]) =>
      new Date(time)
        .toISOString()
        .replace(/^([+-])0{1,2}/, '$1')
        .replace('Z', `${String(perMilli + rest).slice(1)}Z`);
    fc.assert(
      fc.property(many(fc.tuple(fc.oneof(millis, nearWholeSecond), extra)), (pairs) => {
        const counts = pairs.map(([time, rest]) => BigInt(time) * perMilli + rest);
        expect(timestamps(unit, counts).texts).toEqual(pairs.map(iso));
      }),
    );
  });

  test('as INT96 reach from year 1 to 9999, and carry nanoseconds that leave their day', () => {
    const rows = [
      [1721426, 0n],
      [5373484, 86_399_999_999_999n],
      [2440588, -1n],
    ];
    const data = twelveBytes(rows, (bytes, [day, nanos]) =>
      bytes.writeInt32LE(day, bytes.writeBigInt64LE(nanos)),
    );
    expect(written({ kind: 'timestamp', unit: 'ns', utc: true }, data).texts).toEqual([
      '0001-01-01T00:00:00.000000000Z',
      '9999-12-31T23:59:59.999999999Z',
      '1969-12-31T23:59:59.999999999Z',
    ]);
  });

  test('outside what their mapping holds are noted', () => {
    const nanos = timestamps('us', [-1, 0, MAX / 1000n, MAX / 1000n + 10n], {
      mapping: { type: 'date_nanos' },
    });
    expect(nanos.noted).toEqual({ unindexable_value: [0, 3] });
    expect(timestamps('s', [10n ** 15n, MAX], { mapping: { type: 'date' } }).noted).toEqual({
      unindexable_value: [1],
    });
  });
});

describe('a time zone', () => {
  const local = (timeZone, clocks) => {
    const seconds = clocks.map((clock) => Date.parse(`${clock}Z`) / 1000);
    return written({ kind: 'timestamp', unit: 's', utc: false }, longs(seconds), { timeZone });
  };

  test.each([
    [undefined, '2024-07-01T12:00:00', ''],
    ['UTC', '2024-07-01T12:00:00', '+00:00'],
    ['Europe/London', '2024-01-01T12:00:00', '+00:00'],
    ['Europe/London', '9999-07-01T12:00:00', '+01:00'],
    ['Europe/London', '0001-07-01T12:00:00', '-00:01:15'],
    ['Asia/Kathmandu', '2024-07-01T12:00:00', '+05:45'],
    ['America/St_Johns', '2024-07-01T12:00:00', '-02:30'],
  ])('%s adds to %s the offset "%s"', (zone, clock, offset) => {
    expect(local(zone, [clock])).toEqual({ texts: [clock + offset], noted: {} });
  });

  test('gives skipped and repeated times the offset from before the change, and notes them', () => {
    const spring = ['01:59:59', '02:00:00', '02:59:59', '03:00:00'].map((time) => `2024-03-10T${time}`);
    const autumn = ['00:59:59', '01:00:00', '01:59:59', '02:00:00'].map((time) => `2024-11-03T${time}`);
    const { texts, noted } = local('America/New_York', [...spring, ...autumn]);
    expect(texts.map((text) => text.slice(19, 22)).join(' ')).toBe('-05 -05 -05 -04 -04 -04 -04 -05');
    expect(noted).toEqual({ unclear_local_time: [1, 2, 5, 6] });
  });

  test('is not applied to a timestamp that is already UTC', () => {
    expect(timestamps('s', [0], { timeZone: 'Asia/Tokyo' }).texts).toEqual(['1970-01-01T00:00:00Z']);
  });

  test.each(['Europe/Berlin', 'Australia/Lord_Howe', 'Pacific/Apia'])(
    '%s leads back to the instant',
    (timeZone) => {
      const wallClock = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
      fc.assert(
        fc.property(many(fc.noBias(fc.integer({ min: 0, max: 3e10 }))), (instants) => {
          const clocks = instants.map((instant) => wallClock.format(instant * 1000).replace(' ', 'T'));
          const { texts, noted } = local(timeZone, clocks);
          const isClear = (_, row) => !noted.unclear_local_time?.includes(row);
          expect(texts.map((text) => Date.parse(text) / 1000).filter(isClear)).toEqual(
            instants.filter(isClear),
          );
        }),
        { numRuns: 5 },
      );
    },
  );
});

test('times of day, and counts that are none', () => {
  const millis = arrow.makeVector(Int32Array.of(0, 86_399_999, 86_400_000, -1500, -86_400_000));
  expect(written({ kind: 'time', unit: 'ms' }, millis).texts.join(' ')).toBe(
    '00:00:00.000 23:59:59.999 24:00:00.000 -00:00:01.500 -24:00:00.000',
  );
  expect(written({ kind: 'time', unit: 'ns' }, longs([45_296_000_000_007, 3_020_399e9])).texts).toEqual([
    '12:34:56.000000007',
    '838:59:59.000000000',
  ]);
});

test('durations and intervals', () => {
  expect(encodeValues({ kind: 'duration', unit: 'ns' }, longs([-3, MAX])).texts).toEqual(['-3', String(MAX)]);
  const rows = [
    [1, 2, 3000],
    [0, 0, 1],
    [2 ** 32 - 1, 2 ** 32 - 1, 2 ** 32 - 1],
  ];
  const data = twelveBytes(rows, (bytes, parts) =>
    parts.forEach((part, i) => bytes.writeUInt32LE(part, 4 * i)),
  );
  expect(written({ kind: 'interval' }, data).texts).toEqual([
    'P1M2DT3S',
    'P0M0DT0.001S',
    'P4294967295M4294967295DT4294967.295S',
  ]);
});
