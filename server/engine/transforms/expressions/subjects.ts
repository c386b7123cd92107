/** The functions that start an expression, and those that bring several values down to one. */
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { hostname, networkInterfaces } from 'node:os';
import { attributeOf } from '../attributes';
import { uuidFrom } from './encodings';
import { cached, joined } from './limits';
import { anything, optional, pattern, repeated, type Signature, text, textOrEmpty } from './signature';
import { isTrue, toText, type Value } from './values';

export interface Scope {
  attributes: Map<string, string>;
  /** The time of the file's first attempt, in milliseconds. */
  now: number;
}

interface Subject extends Signature {
  /** `place` is different for each call in each expression. */
  give(args: Value[], scope: Scope, place: string): Value;
  /** Attributes that it reads. */
  reads?: string[];
}

interface MultiSubject extends Signature {
  quantifier: 'some' | 'every';
  /** What its arguments are. */
  by: 'names' | 'patterns' | 'text';
  select(args: Value[], scope: Scope): Value[];
}

interface Reducer extends Signature {
  reduce(values: Value[], args: Value[]): Value;
}

/** A deterministic source of randomness, so that a retry gets the same values. */
function draw({ attributes, now }: Scope, place: string): Buffer {
  return createHash('sha256')
    .update(`${attributes.get('uuid') ?? now}\n${place}`)
    .digest();
}

export const derivedUuid = (scope: Scope, place: string) => uuidFrom(draw(scope, place), 4);

const MACHINE: Record<string, () => string | undefined> = {
  name: hostname,
  // Node can ask the resolver only asynchronously. Where the command is missing, the plain name will do.
  fullName() {
    const { status, stdout } = spawnSync('hostname', ['-f'], { encoding: 'utf8', timeout: 1000 });
    return (status === 0 && stdout.trim()) || hostname();
  },
  address: () =>
    Object.values(networkInterfaces())
      .flat()
      .find((it) => it?.family === 'IPv4' && !it.internal)?.address,
};
const machine = cached(3, (fact) => MACHINE[fact]() ?? '127.0.0.1');

export const SUBJECTS = new Map<string, Subject>([
  ['literal', { params: [anything], give: ([value]) => value }],
  ['now', { params: [], give: (_, { now }) => new Date(now) }],
  ['UUID', { params: [], reads: ['uuid'], give: (_, scope, place) => derivedUuid(scope, place) }],
  ['random', { params: [], reads: ['uuid'], give: (_, ...seed) => draw(...seed).readBigUInt64BE() >> 1n }],
  [
    'hostname',
    { params: [optional(isTrue)], give: ([full]) => machine(isTrue(full ?? null) ? 'fullName' : 'name') },
  ],
  ['ip', { params: [], give: () => machine('address') }],
]);

const BY_NAME: Omit<MultiSubject, 'quantifier'> = {
  by: 'names',
  params: [repeated(text)],
  select: (names, { attributes }) => names.map((name) => attributeOf(attributes, text(name)) ?? null),
};
const BY_PATTERN: typeof BY_NAME = {
  by: 'patterns',
  params: [repeated(pattern)],
  select: (patterns, { attributes }) =>
    patterns.flatMap((it) =>
      [...attributes].filter(([name]) => pattern(it).on(name).matches()).map(([, value]) => value),
    ),
};
const BY_DELIMITER: typeof BY_NAME = {
  by: 'text',
  params: [toText, pattern],
  select: ([list, delimiter]) => (list === null ? [] : pattern(delimiter).split(text(list))),
};

export const SELECTIONS = new Map<string, MultiSubject>([
  ['anyAttribute', { ...BY_NAME, quantifier: 'some' }],
  ['allAttributes', { ...BY_NAME, quantifier: 'every' }],
  ['anyMatchingAttribute', { ...BY_PATTERN, quantifier: 'some' }],
  ['allMatchingAttributes', { ...BY_PATTERN, quantifier: 'every' }],
  ['anyDelineatedValue', { ...BY_DELIMITER, quantifier: 'some' }],
  ['allDelineatedValues', { ...BY_DELIMITER, quantifier: 'every' }],
]);

export const REDUCERS = new Map<string, Reducer>([
  ['join', { params: [text], reduce: (values, [glue]) => joined(values.map(textOrEmpty), text(glue)) }],
  ['count', { params: [], reduce: (all) => BigInt(all.filter((it) => it !== null && it !== false).length) }],
]);
