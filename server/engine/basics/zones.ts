/** The offsets of named time zones. Asking `Intl` is slow, so it is asked about days and not about values. */
import { DAY_SECONDS, ERA_DAYS } from './calendar';
import { getOrCreate } from './collections';

/** No zone changed its clocks before 1800, and from 2200 on each follows one yearly rule. */
const FIRST_DAY = Date.UTC(1800, 0) / 1000 / DAY_SECONDS;
const SETTLED_DAY = Date.UTC(2200, 0) / 1000 / DAY_SECONDS;

export interface Offset {
  seconds: number;
  /** Such as `+01:00`, or `-00:01:15` for a local mean time. */
  text: string;
}

/** A day on the wall clock. From second `unclearFrom` until `clearFrom`, times are repeated or skipped. */
export interface LocalDay {
  before: Offset;
  after: Offset;
  unclearFrom: number;
  clearFrom: number;
}

export class Zone {
  private static readonly known = new Map<string, Zone>();
  private readonly format: Intl.DateTimeFormat;
  private readonly days = new Map<number, LocalDay>();
  /** Days with no change near them, one for each offset. */
  private readonly steadyDays = new Map<string, LocalDay>();

  static named(name: string): Zone {
    return getOrCreate(Zone.known, name.toLowerCase(), () => new Zone(name));
  }

  private constructor(timeZone: string) {
    this.format = new Intl.DateTimeFormat('en', { timeZone, year: 'numeric', timeZoneName: 'longOffset' });
  }

  /** `day` counts from 1970-01-01. */
  on(day: number): LocalDay {
    const alike =
      day > SETTLED_DAY ? SETTLED_DAY + ((day - SETTLED_DAY) % ERA_DAYS) : Math.max(day, FIRST_DAY);
    let found = this.days.get(alike);
    if (!found) this.days.set(alike, (found = this.survey(alike * DAY_SECONDS)));
    return found;
  }

  /** Offsets are under a day, so any change that matters lies in three days. No zone has two so close. */
  private survey(midnight: number): LocalDay {
    let early = midnight - DAY_SECONDS;
    let late = midnight + 2 * DAY_SECONDS;
    const steady = this.steadyDayAt(early);
    const { after } = this.steadyDayAt(late);
    const { before } = steady;
    if (before === after) return steady;
    while (late - early > 1) {
      const middle = Math.floor((early + late) / 2);
      if (this.steadyDayAt(middle) === steady) early = middle;
      else late = middle;
    }
    return {
      before,
      after,
      unclearFrom: late - midnight + Math.min(before.seconds, after.seconds),
      clearFrom: late - midnight + Math.max(before.seconds, after.seconds),
    };
  }

  private steadyDayAt(instant: number): LocalDay {
    const text = this.format.format(instant * 1000).split('GMT')[1] || '+00:00';
    return getOrCreate(this.steadyDays, text, () => {
      const [hours, minutes, seconds = 0] = text.slice(1).split(':').map(Number);
      const offset = { text, seconds: (text[0] === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) };
      return { before: offset, after: offset, unclearFrom: 0, clearFrom: 0 };
    });
  }
}
