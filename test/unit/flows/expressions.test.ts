import { readFileSync } from 'fs';
import { hostname } from 'os';
import fc from 'fast-check';
import { Problem } from '../../../common/problem';
import { compile } from '../../../server/engine/transforms/expressions';
import { FUNCTIONS } from '../../../server/engine/transforms/expressions/functions';
import { REDUCERS, SELECTIONS, SUBJECTS } from '../../../server/engine/transforms/expressions/subjects';

const ATTRIBUTES = {
  filename: 'Sales.2024.parquet',
  'file.size': '2048',
  'site name': 'North',
  blank: '  ',
  pointer: 'filename',
  tags: 'red,green,,blue,,',
  row: 'one,"two, too",thr\\,ee',
  code: '${filename}',
  uuid: '0b9f0c2e-6a55-4c0e-9d53-0a1c2f3e4d5b',
};
const NOW = Date.parse('2024-12-30T23:05:09.042Z');
const scope = (more = {}) => ({ attributes: new Map(Object.entries({ ...ATTRIBUTES, ...more })), now: NOW });
const evaluate = (text, more?) => compile(text).evaluate(scope(more));

/** Each line is an expression, an arrow and what is expected. */
const table = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.split(/ +→ ?/));
const cases = (name) => table(readFileSync(`${__dirname}/../../fixtures/expressions/${name}.txt`, 'utf8'));
const problem = (kind, message) =>
  expect.objectContaining({ kind, message: expect.stringContaining(message) });

test.each(cases('values'))('%s gives "%s"', (text, expected) => {
  expect(evaluate(text)).toBe(expected);
});

test.each([
  ['${v:trim()}', '\u0001 \u00a0x\u2003\t', '\u00a0x\u2003'],
  ['${v:isEmpty()}', '\u00a0', 'false'],
  ['${v:isEmpty()}', '\u001c\u2003', 'true'],
  ['${v:multiply(0.0)} ${v:multiply(0.0):math("abs")}', '-7', '-0.0 0.0'],
  ["[${v:math('min', ${missing})}]", '42', '[]'],
  ['${v:escapeJson()}', '\u007f', '\\u007F'],
  ['${v:escapeXml()}', '\u0001\u007f\t<', '&#127;\t&lt;'],
  ["${v:replaceAll('.', '')}", 'a\nb\r\n', '\n\r\n'],
  ["${v:matches('(?s)a.[.]')}", 'a\r.', 'true'],
  ["${v:format('z VV', 'GMT+2')}", '0', 'GMT+02:00 GMT+02:00'],
])('%s of %j gives %j, as in NiFi 2.6', (text, v, expected) => {
  expect(evaluate(text, { v })).toBe(expected);
});

test('one character is not Base64', () => {
  expect(() => evaluate('${v:base64Decode()}', { v: '0' })).toThrow('is not Base64');
});

test.each(cases('refused'))('%s is refused when compiled', (text, message) => {
  expect(() => compile(text)).toThrow(problem('invalid', message));
});

test.each(cases('failing'))('%s fails for the file', (text, message) => {
  const expression = compile(text);
  expect(() => expression.evaluate(scope())).toThrow(problem('bad_source', message));
});

test('line breaks and comments may stand between the parts', () => {
  expect(evaluate("${ filename # the file's\n\t:substring( 0 , 5 )\n:append('\\t\\n') }")).toBe('Sales\t\n');
});

test('a condition holds only for the word true', () => {
  const holds = ['true', ' TRUE ', 'yes', '1', ''].map((it) => compile('${it}').test(scope({ it })));
  expect(holds).toEqual([true, true, false, false, false]);
});

test('it tells what it reads', () => {
  expect(compile("${a:append('-${b}')}${anyAttribute('c','a'):isNull()}${UUID()}")).toMatchObject({
    attributes: ['a', 'b', 'c', 'uuid'],
    constant: false,
  });
  const texts = [
    'plain',
    "${literal('A'):toLower()}",
    '${now()}',
    '${hostname()}',
    "${anyMatchingAttribute('.*'):isNull()}",
  ];
  expect(texts.map((text) => compile(text).constant)).toEqual([true, true, false, false, false]);
});

test('the environment is out of reach', () => {
  expect(process.env.PATH).toBeTruthy();
  expect(evaluate("${PATH}${user.home}${allMatchingAttributes('PATH'):join('')}")).toBe('');
});

test('UUID and random differ by call and by file, and stay the same on a retry', () => {
  const text = '${UUID()} ${UUID()} ${random()}';
  const [first, second, random] = evaluate(text).split(' ');
  expect(first).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect(second).not.toBe(first);
  expect(random).toMatch(/^\d+$/);
  expect(evaluate(text)).toBe(`${first} ${second} ${random}`);
  expect(evaluate(text, { uuid: 'another' })).not.toContain(first);
});

test('it knows its machine', () => {
  expect(evaluate('${hostname()}')).toBe(hostname());
  expect(evaluate('${hostname(true)}')).toMatch(/^[\w.-]+$/);
  expect(evaluate('${ip()}')).toMatch(/^\d+(\.\d+){3}$/);
});

test("without a zone, dates are in the machine's", () => {
  expect(evaluate("${now():format('H')}")).toBe(String(new Date(NOW).getHours()));
  expect(evaluate("${literal('2024/03/05 06:07:08'):toDate():toNumber()}")).toBe(
    String(new Date(2024, 2, 5, 6, 7, 8).getTime()),
  );
});

describe('nothing hangs the host', () => {
  const long = { long: 'a'.repeat(200_000) };

  test('a pattern that would make a backtracking engine explode', () => {
    expect(evaluate("${long:append('!'):matches('(a+)+')}", long)).toBe('false');
  });

  test.each([
    ["${long:replaceAll('a*b|a', 'x')}", 'too much work'],
    ["${long:find('a{900}b')}", 'too much work'],
    ["${long:lastIndexOf(${long:substring(100000):append('b')})}", 'too much work'],
    ["${allDelineatedValues(${long}, ''):append(${long}):count()}", 'too much work'],
    [`\${long${':toUpper()'.repeat(900)}}`, 'too much work'],
    ["${long:replace('a', ${long})}", 'longer than'],
    ["${long:replaceAll('a', ${long})}", 'longer than'],
    ['${long}'.repeat(6), 'longer than'],
    ['${filename:matches(${long})}', 'too long'],
    ['${now():format(${long})}', 'too long'],
  ])('case %#', (text, message) => {
    expect(() => evaluate(text, long)).toThrow(problem('bad_source', message));
  });

  test('length and depth are bounded', () => {
    expect(() => compile('x'.repeat(10_001))).toThrow('longer than 10000');
    expect(() => compile(`${'${'.repeat(3000)}a${'}'.repeat(3000)}`)).toThrow('nested more than 32 deep');
  });

  test('any text gives a value or a Problem', () => {
    const pieces = [
      '${',
      '}',
      '$',
      "'",
      '"',
      '\\',
      ':',
      '(',
      ')',
      ',',
      '#',
      '1',
      'filename',
      ':append(',
      'now()',
    ];
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 15 }), (text) => {
        try {
          return typeof evaluate(text) === 'string';
        } catch (error) {
          return error instanceof Problem;
        }
      }),
      { numRuns: 2000 },
    );
  });
});

describe('docs/expressions.md', () => {
  const page = readFileSync(`${__dirname}/../../../docs/expressions.md`, 'utf8');

  test('names every function', () => {
    const names = [FUNCTIONS, SUBJECTS, SELECTIONS, REDUCERS].flatMap((it) => [...it.keys()]);
    expect(names.filter((name) => !page.includes(`\`${name}(`))).toEqual([]);
  });

  const examples = [...page.matchAll(/^\| `(.*\$\{.*)` +\| `(.*?)` +\|/gm)].map((row) => row.slice(1));
  test.each(examples)('%s gives %s', (text, expected) => {
    expect(evaluate(text)).toBe(expected);
  });
});
