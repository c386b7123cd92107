import { explain, type ErrorBody } from './errors';

const LONGEST = 300;

/** Messages that name fields, and quote nothing of the row up to the end of the match. */
const ABOUT_FIELDS = [
  /^failed to parse field \[.*?\] of type \[\w+\]/s,
  /^object mapping for \[.*/s,
  /^mapping set to \w+, dynamic introduction of .*/s,
  /^Document contains at least one immense term in field=".*?"/s,
  /^Limit of .*/s,
  /^(data stream timestamp )?field \[[^\]]*\] (is missing|not present|already exists|is null)/,
];

/** From the first bracket or quote to the last, since a value may hold any of them; or a bare value at the end. */
const QUOTED = /(\[|(?<!\w)['"]).*[\]'"]|(?<=against source: ).*/s;

/** As the JSON parser and the field types put it. */
const OUT_OF_RANGE = /^(Numeric value \([^)]*\)|Value \[[^\]]*\] is) out of range/;

/** Why a row was rejected, without the row's id and values, so that rows with one cause share one reason. */
export function rejectionReason(error: ErrorBody): string {
  const said = error.reason === 'failed to parse' ? explain(error) : (error.reason ?? '');
  const text =
    ABOUT_FIELDS.map((pattern) => pattern.exec(said)?.[0]).find(Boolean) ??
    said
      .replace(/ in document with id .*/s, '')
      .replace(QUOTED, '[…]')
      .replace(/(?<![\w.-])-?\d[\d.]*\b/g, '…');
  const cause =
    error.caused_by && OUT_OF_RANGE.test(explain(error.caused_by)) ? ': the number is out of its range' : '';
  return `${error.type ?? 'error'}: ${text}${cause}`.slice(0, LONGEST);
}
