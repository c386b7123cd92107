/** Lossless conversions of times between units, and to and from INT96. */
import type { TimeUnit } from '../../../../common/values';
import { viewAs } from '../../basics/bytes';
import { DAY_NANOS, FRACTION_DIGITS } from '../../basics/calendar';
import { fitsLong } from '../../basics/exact';
import { floorDivide } from '../../basics/int64';
import type { DenseColumn } from './column';

type TimeCounts = Pick<DenseColumn, 'words' | 'days'>;

/** Some writers let an INT96's nanoseconds run outside their day. Changes both arrays. */
export function withinDays(words: Int32Array, days: Int32Array): void {
  const nanos = viewAs(BigInt64Array, words);
  const surelyWithin = Number(DAY_NANOS >> 32n);
  for (let at = 0; at < days.length; at++) {
    if (words[2 * at + 1] >>> 0 < surelyWithin) continue;
    const carried = floorDivide(nanos[at], DAY_NANOS);
    nanos[at] -= carried * DAY_NANOS;
    days[at] += Number(carried);
  }
}

/** In a finer unit, or the same one with no `days`. Gives nothing where 64 bits cannot hold one of them. */
export function countsIn({ words, days }: TimeCounts, from: TimeUnit, to: TimeUnit): Int32Array | undefined {
  if (from === to && !days) return words;
  const factor = 10n ** BigInt(FRACTION_DIGITS[to] - FRACTION_DIGITS[from]);
  const counts = viewAs(BigInt64Array, words).slice();
  for (let at = 0; at < counts.length; at++) {
    const count = counts[at] * factor + (days ? BigInt(days[at]) * DAY_NANOS : 0n);
    if (!fitsLong(count)) return undefined;
    counts[at] = count;
  }
  return viewAs(Int32Array, counts);
}

/** As days and nanoseconds. Gives nothing where 32 bits cannot hold a day. */
export function daysAndNanos(counts: TimeCounts, unit: TimeUnit): Required<TimeCounts> | undefined {
  if (counts.days) return { words: counts.words, days: counts.days };
  const factor = 10n ** BigInt(9 - FRACTION_DIGITS[unit]);
  const nanos = viewAs(BigInt64Array, counts.words).slice();
  const days = new Int32Array(nanos.length);
  for (let at = 0; at < nanos.length; at++) {
    const day = floorDivide(nanos[at] * factor, DAY_NANOS);
    days[at] = Number(day);
    if (days[at] !== Number(day)) return undefined;
    nanos[at] = nanos[at] * factor - day * DAY_NANOS;
  }
  return { words: viewAs(Int32Array, nanos), days };
}
