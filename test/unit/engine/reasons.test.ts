import { rejectionReason } from '../../../server/engine/opensearch/reasons';

const mapping = (reason, caused_by?) => ({ type: 'mapper_parsing_exception', reason, caused_by });
const illegal = (reason) => ({ type: 'illegal_argument_exception', reason });
const field = (name, type) => (value) =>
  mapping(
    `failed to parse field [${name}] of type [${type}] in document with id '${value}'. Preview of field's value: '${value}'`,
    illegal(`For input string: "${value}"`),
  );

/** As OpenSearch 3.5 words them, each for a row's value. */
const CAUSES = {
  'failed to parse field [n] of type [byte]': field('n', 'byte'),
  'failed to parse field [a.b] of type [date]': field('a.b', 'date'),
  'failed to parse field [s] of type [geo_shape]': (value) =>
    mapping('failed to parse field [s] of type [geo_shape]', illegal(`Unknown geometry type: ${value}`)),
  'object mapping for [o] tried to parse field [o] as object, but found a concrete value': () =>
    mapping('object mapping for [o] tried to parse field [o] as object, but found a concrete value'),
  'failed to parse: field name cannot be an empty string': () =>
    mapping('failed to parse', illegal('field name cannot be an empty string')),
  'Document contains at least one immense term in field="k"': (value) =>
    illegal(
      `Document contains at least one immense term in field="k" (whose UTF8 encoding is longer than the max length 32766), all of which were skipped. The prefix of the first immense term is: '[${[...Buffer.from(value)].join(', ')}]...', original message: bytes can be at most 32766 in length; got ${40_000 + value.length}`,
    ),
  'unable to convert […] to integer': (value) => illegal(`unable to convert [${value}] to integer`),
  'unable to parse date […]': (value) => illegal(`unable to parse date [${value}]`),
  '[…] is not a boolean value, cannot convert to boolean': (value) =>
    illegal(`[${value}] is not a boolean value, cannot convert to boolean`),
  'Provided Grok expressions do not match field value: […]': (value) =>
    illegal(`Provided Grok expressions do not match field value: [${value}]`),
  'Unable to find match for dissect pattern: %{a} - %{b} against source: […]': (value) => ({
    type: 'find_match',
    reason: `Unable to find match for dissect pattern: %{a} - %{b} against source: ${value}`,
  }),
  'com.fasterxml.jackson.core.JsonParseException: Unrecognized token […]': (value) =>
    illegal(
      `com.fasterxml.jackson.core.JsonParseException: Unrecognized token '${value}': was expecting (JSON String, Number, Array, Object or token 'null', 'true' or 'false')\n at [Source: REDACTED; line: 1, column: ${value.length}]`,
    ),
};

const VALUES = ['secret', '-12.5', `a] b ['c' "d"`, 'two\nlines', '', 'x'.repeat(5000)];

test.each(Object.entries(CAUSES))('%s', (text, errorFor) => {
  for (const error of VALUES.map(errorFor)) expect(rejectionReason(error)).toMatch(`${error.type}: ${text}`);
  expect(new Set(VALUES.map((value) => rejectionReason(errorFor(value)))).size).toBe(1);
});

test.each([
  'Numeric value (1099511627776) out of range of int (-2147483648 - 2147483647)',
  'Value [3.0E10] is out of range for an integer',
])('a number that is too large for its field is named as the cause: %s', (cause) => {
  const failed = 'failed to parse field [n] of type [integer]';
  expect(rejectionReason(mapping(`${failed} in document with id '1'`, illegal(cause)))).toBe(
    `mapper_parsing_exception: ${failed}: the number is out of its range`,
  );
});
