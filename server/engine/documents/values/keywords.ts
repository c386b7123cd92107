/** Counts values that are too long for their keyword mapping. */
import { QUOTE } from '../../basics/ascii';
import { out } from '../output';
import type { WriterContext, Writer } from '../writer';

/** Stands for no limit. Unlike Infinity, it keeps comparisons among small integers. */
const NO_LIMIT = 2 ** 30 - 1;

interface KeywordMapping {
  type: string;
  ignore_above?: number | string;
  fields?: Record<string, KeywordMapping>;
}

/** The longest text that the field and its subfields index as a keyword, in UTF-16 units as Java counts. */
export function keywordLimit({ field }: WriterContext): number {
  const mapping: KeywordMapping = field.mapping;
  const limits = [mapping, ...Object.values(mapping.fields ?? {})].map((one) => one.ignore_above ?? NO_LIMIT);
  return Math.min(NO_LIMIT, ...limits.map(Number));
}

/** Whether these UTF-8 bytes make more than `limit` UTF-16 units. */
export function isLongerThan(limit: number, bytes: Uint8Array, start: number, end: number): boolean {
  if (end - start > 3 * limit) return true;
  let units = 0;
  for (let at = start; at < end && units <= limit; at++) {
    units += +((bytes[at] & 0xc0) !== 0x80) + +(bytes[at] >= 0xf0);
  }
  return units > limit;
}

/** For a writer whose text is ASCII with no escapes. */
export function countingLongKeywords(writer: Writer, context: WriterContext): Writer {
  const limit = keywordLimit(context);
  if (limit === NO_LIMIT) return writer;
  return (data) => {
    const write = writer(data);
    return (index) => {
      const start = out.at;
      write(index);
      const length = out.at - start - (out.bytes[start] === QUOTE ? 2 : 0);
      if (length > limit) out.note(context.field.key, 'too_long_for_keyword');
    };
  };
}
