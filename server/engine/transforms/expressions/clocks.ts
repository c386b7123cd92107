/** Time zones by the names that Java takes: `Europe/London`, `UTC`, `GMT+2`, `-05:00`. */
import { DAY_SECONDS } from '../../basics/calendar';
import { Zone } from '../../basics/zones';
import { cached, quoted, spend } from './limits';

/** Times are in milliseconds, offsets in seconds. */
export interface Clock {
  id: string;
  offsetAt(instant: number): number;
  /** A time that the clocks skip or repeat gets the offset from before the change. */
  offsetOnWall(wall: number): number;
  nameAt(instant: number, style: 'short' | 'long'): string;
}

const FIXED = /^(?:Z|GMT|UTC?|(?:GMT|UTC?)?([+-])(\d\d?)(?::?([0-5]\d))?)$/i;
/** Each locale has short names only for the zones of its own region. */
const LOCALES = ['en-US', 'en-GB', 'en-CA', 'en-AU', 'en-IN', 'ja-JP'];
const LONG_NAMES: Record<string, string> = { UTC: 'Coordinated Universal Time', GMT: 'Greenwich Mean Time' };
const HOME = cached(1, () => new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC');

/** Without a name, the zone of this machine. */
export const clockOf = (id: string | null): Clock => clocks(id ?? HOME(''));

const clocks = cached(1000, (id): Clock => {
  const fixed = FIXED.exec(id);
  if (!fixed) return regional(id);
  const [, sign, hours = 0, minutes = 0] = fixed;
  if (Number(hours) > 18) throw new Error(`${quoted(id)} is not a time zone`);
  const offset = () => (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
  const digits = [hours, minutes].map((part) => String(part).padStart(2, '0')).join(':');
  const prefix = id.split(/[+-]/)[0];
  const name = offset() === 0 ? prefix || 'Z' : prefix + sign + digits;
  return {
    id: name,
    offsetAt: offset,
    offsetOnWall: offset,
    nameAt: (_, style) => (style === 'long' && LONG_NAMES[name]) || name,
  };
});

function regional(id: string): Clock {
  let zone: Zone;
  try {
    // Intl takes short names that mean something else to most people: its BST is in Bangladesh.
    if (/^(?!CET|EET|WET)[a-z]{3}$/i.test(id)) throw new RangeError();
    zone = Zone.named(id);
  } catch {
    throw new Error(`${quoted(id)} is not a time zone; use a name such as Europe/London`);
  }
  const locate = (time: number) => {
    spend(2000);
    const day = Math.floor(time / 1000 / DAY_SECONDS);
    return { ...zone.on(day), second: time / 1000 - day * DAY_SECONDS };
  };
  const namers = cached(2, (style) =>
    LOCALES.map((it) => new Intl.DateTimeFormat(it, { timeZone: id, timeZoneName: style as 'short' })),
  );
  return {
    id,
    offsetAt(instant) {
      const { before, after, unclearFrom, second } = locate(instant);
      return (second < unclearFrom - Math.min(before.seconds, after.seconds) ? before : after).seconds;
    },
    offsetOnWall(wall) {
      const { before, after, clearFrom, second } = locate(wall);
      return (second < clearFrom ? before : after).seconds;
    },
    nameAt(instant, style) {
      spend(10_000);
      const names = namers(style).map(
        (namer) => namer.formatToParts(instant).find(({ type }) => type === 'timeZoneName')?.value ?? id,
      );
      return names.find((name) => !/\d/.test(name)) ?? names[0];
    },
  };
}
