import { isDigit, ZERO } from './ascii';
import { DateTimeParser } from './date_time';

/** Forms that OpenSearch's `strict_date_optional_time` reads. */
const ISO_FORM = /^0000-00-00(T00:00(:00(\.0{1,9})?)?(Z|[+-]00:?00)?)?$/;
const YEAR_OR_MONTH = /^\d{4}(-(0[1-9]|1[0-2]))?$/;
const LONGEST_ISO = '2024-02-29T12:00:00.123456789+01:00'.length;
const DAY_LENGTH = '2024-02-29'.length;

const moment = new DateTimeParser();
const zeroed = (byte: number) => (isDigit(byte) ? ZERO : byte);

/** Tells ISO 8601 dates, and lets an empty string stand for none. A form is only checked when it differs from the last. */
export class IsoDates {
  /** Whether one named its day. Without such a one, `2020` and `2011-12` may as well be codes. */
  sawDay = false;
  private form: Uint8Array = new Uint8Array(0);

  holds(bytes: Buffer, start: number, end: number): boolean {
    if (start === end) return true;
    if (end - start < DAY_LENGTH) return YEAR_OR_MONTH.test(bytes.toString('latin1', start, end));
    if (end - start > LONGEST_ISO || !moment.read(bytes, start, end)) return false;
    const { form } = this;
    let same = form.length === end - start;
    for (let at = 0; same && at < form.length; at++) same = form[at] === zeroed(bytes[start + at]);
    if (same) return true;
    const found = bytes.toString('latin1', start, end).replace(/\d/g, '0');
    if (!ISO_FORM.test(found)) return false;
    this.form = Buffer.from(found);
    return (this.sawDay = true);
  }
}
