/** ISO 8601 text. The patterns here check only its form: `DateTimeParser` reads and checks the values. */
import { isDigit, ZERO } from './ascii';
import { DAY_SECONDS, ERA_DAYS, ERA_YEARS } from './calendar';
import { DateTimeParser } from './date_time';

const ISO = /^(\d{4}|[+-]\d{4,12})(-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(Z|[+-]\d\d:\d\d)?)?)$/;
/** Forms that OpenSearch's `strict_date_optional_time` reads. */
const STRICT_FORM = /^0000-00-00(T00:00(:00(\.0{1,9})?)?(Z|[+-]00:?00)?)?$/;
const YEAR_OR_MONTH = /^\d{4}(-(0[1-9]|1[0-2]))?$/;
const DAY_LENGTH = '2024-02-29'.length;

const parser = new DateTimeParser();
const zeroed = (byte: number) => (isDigit(byte) ? ZERO : byte);

/** A date of any year, with or without a time and a zone. `nanos` count from 1970, in UTC where it has a `zone`. */
export function parseIsoDate(text: string) {
  const [, year, rest, zone] = (ISO.exec(text) ?? []) as Array<string | undefined>;
  const eras = Math.floor((Number(year) - 2000) / ERA_YEARS);
  const bytes = Buffer.from(`${Number(year) - eras * ERA_YEARS}${rest}`);
  if (!rest || !parser.read(bytes, 0, bytes.length)) return undefined;
  const { days, seconds, fraction, digits, hasTime } = parser;
  const whole = BigInt(days + eras * ERA_DAYS) * BigInt(DAY_SECONDS) + BigInt(seconds);
  const nanos = whole * 1_000_000_000n + BigInt(fraction * 10 ** (9 - digits));
  return { nanos, hasTime, fractionDigits: digits, zone };
}

/** Recognizes the dates that OpenSearch reads, and the empty string. A form is checked only when it differs from the last. */
export class IsoDates {
  /** Whether one named its day. Without such a one, `2020` and `2011-12` may as well be codes. */
  sawDay = false;
  private form: Uint8Array = new Uint8Array(0);

  holds(bytes: Buffer, start: number, end: number): boolean {
    if (start === end) return true;
    if (end - start < DAY_LENGTH) return YEAR_OR_MONTH.test(bytes.toString('latin1', start, end));
    if (!parser.read(bytes, start, end)) return false;
    const { form } = this;
    let same = form.length === end - start;
    for (let at = 0; same && at < form.length; at++) same = form[at] === zeroed(bytes[start + at]);
    if (same) return true;
    const found = bytes.toString('latin1', start, end).replace(/\d/g, '0');
    if (!STRICT_FORM.test(found)) return false;
    this.form = Buffer.from(found);
    return (this.sawDay = true);
  }
}
