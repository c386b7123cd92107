/**
 * Spark 2, and later versions in legacy mode, store dates before 15 October 1582 in the Julian calendar, and
 * timestamps before 1900 with their zone's modern offset. They mark such files, and this reads them as Spark does.
 */
import { Data, Vector } from 'apache-arrow';
import type { TimeUnit, ValueType } from '../../../common/values';
import { viewAs, viewOf } from '../basics/bytes';
import {
  DAY_NANOS,
  DAY_SECONDS,
  daysOf,
  DAYS_FROM_MARCH_0000_TO_1970,
  FRACTION_DIGITS,
  JULIAN_DAY_OF_1970,
} from '../basics/calendar';
import { getOrCreate } from '../basics/collections';
import { floorDivide } from '../basics/int64';
import { Zone } from '../basics/zones';
import { ArrowType, Validity, wordsOf } from '../columns/arrow_data';
import { batchOf } from '../columns/batch';
import { childrenOf } from '../columns/dense/column';
import { typesWithin } from '../columns/schema';
import { refusal } from './damage';
import type { Table } from './format';
import { mapBatches } from './map_batches';

export const SPARK_KEYS = {
  version: 'org.apache.spark.version',
  legacyDateTime: 'org.apache.spark.legacyDateTime',
  legacyInt96: 'org.apache.spark.legacyINT96',
  timeZone: 'org.apache.spark.timeZone',
};

const FIRST_GREGORIAN_DAY = daysOf(1582, 10, 15);
const FIRST_DAY_OF_1900 = daysOf(1900, 1, 1);
const INT96_BYTES = 12;

/** The day that has, in the Gregorian calendar, the date that `day` had in the Julian. Both count from 1970. */
function rebaseDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return day;
  const yearFromMarch = Math.floor((4 * (day + DAYS_FROM_MARCH_0000_TO_1970 + 2) + 3) / 1461);
  return day - Math.floor(yearFromMarch / 100) + Math.floor(yearFromMarch / 400) + 2;
}

/** In seconds: what Java's old time zones take for all years before 1900, and the true offset at a local time. */
function offsetsOf(name: string): { standard: number; at(local: number): number } {
  const [fixed, sign, hours = 0, minutes = 0] =
    /^(?:Z|UTC|GMT|UT)?(?:([+-])(\d\d?):?(\d\d)?)?$/.exec(name) ?? [];
  if (fixed !== undefined) {
    const standard = (sign === '-' ? -60 : 60) * (60 * Number(hours) + Number(minutes));
    return { standard, at: () => standard };
  }
  let zone: Zone;
  try {
    zone = Zone.named(name);
  } catch {
    throw refusal(`The file has Spark's legacy timestamps in the unknown time zone "${name.slice(0, 60)}".`);
  }
  const [winter, summer] = [1, 7].map((month) => zone.on(daysOf(2025, month, 1)).before.seconds);
  return {
    standard: Math.min(winter, summer),
    at(local) {
      const day = Math.floor(local / DAY_SECONDS);
      const { before, after, clearFrom } = zone.on(day);
      return (local - day * DAY_SECONDS < clearFrom ? before : after).seconds;
    },
  };
}

/** Of a column's children in Arrow, where a map is a list of structs. */
function childTypesOf(type: ValueType): ValueType[] | undefined {
  if (type.kind === 'struct') return type.fields.map((field) => field.type);
  if (type.kind === 'list') return [type.element];
  return type.kind === 'map' ? [{ kind: 'struct', fields: childrenOf(type) }] : undefined;
}

class Rebaser {
  private offsets?: ReturnType<typeof offsetsOf>;
  private readonly dictionaries = new WeakMap<Vector, Vector>();

  constructor(private readonly legacy: { dateTime: boolean; int96: boolean; timeZone: string }) {}

  column(data: Data, type: ValueType): Data {
    if (data.typeId === ArrowType.Null || !typesWithin(type).some(isRebased)) return data;
    const types = childTypesOf(type);
    if (types)
      return Object.assign(data.clone(), {
        children: data.children.map((child, at) => this.column(child, types[at])),
      });
    if (data.dictionary)
      return Object.assign(data.clone(), { dictionary: this.dictionary(data.dictionary, type) });
    return Object.assign(data.clone(), { values: this.values(data, type) });
  }

  private dictionary(entries: Vector, type: ValueType): Vector {
    const rebase = () => new Vector(entries.data.map((data) => this.column(data, type)));
    return getOrCreate(this.dictionaries, entries, rebase);
  }

  private values(data: Data, type: ValueType): ArrayBufferView {
    const isInt96 = data.typeId === ArrowType.FixedSizeBinary;
    if (!(isInt96 ? this.legacy.int96 : this.legacy.dateTime)) return data.values;
    if (type.kind !== 'timestamp') return wordsOf(data).map(rebaseDay);
    return isInt96 ? this.int96(data) : this.int64(data, type.unit);
  }

  private int64(data: Data, unit: TimeUnit): BigInt64Array {
    const perSecond = 10n ** BigInt(FRACTION_DIGITS[unit]);
    const from1900 = BigInt(FIRST_DAY_OF_1900 * DAY_SECONDS) * perSecond;
    const counts = viewAs(BigInt64Array, data.values);
    return counts.some((count) => count < from1900)
      ? counts.map((count) => this.instant(count, perSecond))
      : counts;
  }

  private int96(data: Data): Uint8Array {
    const bytes = new Uint8Array(data.values);
    const [view, validity] = [viewOf(bytes), new Validity(data)];
    for (let row = 0, at = 0; row < data.length; row++, at += INT96_BYTES) {
      const day = view.getInt32(at + 8, true) - JULIAN_DAY_OF_1970;
      if (day > FIRST_DAY_OF_1900 || !validity.has(row)) continue;
      const nanos = this.instant(BigInt(day) * DAY_NANOS + view.getBigInt64(at, true), 1_000_000_000n);
      const newDay = floorDivide(nanos, DAY_NANOS);
      view.setBigInt64(at, nanos - newDay * DAY_NANOS, true);
      view.setInt32(at + 8, Number(newDay) + JULIAN_DAY_OF_1970, true);
    }
    return bytes;
  }

  /** Keeps the date and time that the writer saw on its wall clock. */
  private instant(count: bigint, perSecond: bigint): bigint {
    const seconds = Number(floorDivide(count, perSecond));
    if (seconds >= FIRST_DAY_OF_1900 * DAY_SECONDS) return count;
    const { standard, at } = (this.offsets ??= offsetsOf(this.legacy.timeZone));
    const day = Math.floor((seconds + standard) / DAY_SECONDS);
    const toLocal = standard + (rebaseDay(day) - day) * DAY_SECONDS;
    return count + BigInt(toLocal - at(seconds + toLocal)) * perSecond;
  }
}

/** Timestamps without a zone came after the change of calendar, and Spark never rebases them. */
const isRebased = (type: ValueType) => type.kind === 'date' || (type.kind === 'timestamp' && type.utc);

/** `metadata` looks up a key in the file's key-value metadata. */
export function withSparkCalendar(table: Table, metadata: (key: string) => string | undefined): Table {
  const [major, minor] = (metadata(SPARK_KEYS.version) ?? '').split('.').map((part) => parseInt(part));
  const dateTime = major < 3 || metadata(SPARK_KEYS.legacyDateTime) !== undefined;
  const int96 = major < 3 || (major === 3 && minor < 1) || metadata(SPARK_KEYS.legacyInt96) !== undefined;
  if (!dateTime && !int96) return table;
  // Before 3.2, Spark did not record its zone.
  const rebaser = new Rebaser({ dateTime, int96, timeZone: metadata(SPARK_KEYS.timeZone) ?? 'UTC' });

  return mapBatches(table, ({ data, numRows, refused }, positions) => {
    const columns = positions?.map((at) => table.columns[at]) ?? table.columns;
    const children = data.children.map((child, at) => rebaser.column(child, columns[at].type));
    return Object.assign(batchOf(children, numRows), refused && { refused });
  });
}
