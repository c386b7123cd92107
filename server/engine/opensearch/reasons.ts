import { explain, type ErrorBody } from './errors';

const LONGEST = 300;

/** Why a row was rejected, without the row's id and values, so that rows with one cause share one reason. */
export function rejectionReason(error: ErrorBody): string {
  const own = error.reason ?? '';
  const field = /^failed to parse field \[.*?\] of type \[\w+\]/s.exec(own)?.[0];
  const text =
    field ??
    (own === 'failed to parse' ? explain(error) : own)
      .replace(/ in document with id .*/s, '')
      .replace(
        /\bvalue \[.*?\]|(unable to convert |unable to parse \w+ )\[.*?\]/gis,
        (_, lead = 'value ') => `${lead}[…]`,
      )
      .replace(/\[[-\d, ]+\.*\]/g, '[…]');
  return `${error.type ?? 'error'}: ${text}`.slice(0, LONGEST);
}
