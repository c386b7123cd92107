/** How a function declares what it takes. */
import { clockOf } from './clocks';
import { datePattern } from './dates';
import { Pattern } from './patterns';
import { toText, toWhole, type Value } from './values';

/** Takes an argument as the type that is needed. A literal is put through it when compiled, to fail early. */
export type Param<T = unknown> = ((value: Value) => T) & { optional?: boolean; repeats?: boolean };

export interface Signature {
  params: Param[];
}

export interface Operation extends Signature {
  /** An argument is evaluated only if it is asked for. */
  apply(subject: Value, ...args: Array<() => Value>): Value;
}

export const optional = <T>(param: Param<T>): Param<T | null> =>
  Object.assign((value: Value) => (value === null ? null : param(value)), { optional: true });

export const repeated = <T>(param: Param<T>): Param<T> =>
  Object.assign((value: Value) => param(value), { repeats: true });

function required<T>(value: T | null, what: string): T {
  if (value === null) throw new Error(`an argument is missing or is not ${what}`);
  return value;
}

const checked = (check: (text: string) => unknown) => (value: Value) => {
  check(text(value));
  return text(value);
};

export const anything = (value: Value) => value;
export const text = (value: Value) => required(toText(value), 'text');
export const textOrEmpty = (value: Value) => toText(value) ?? '';
export const integer = (value: Value) => Number(required(toWhole(value), 'a number'));
export const pattern = (value: Value) => Pattern.of(text(value));
export const dateForm = checked(datePattern);
export const zone = optional(checked(clockOf));

/** Makes functions whose subject is taken by `cast`, and whose result is `ifNull` when there is none. */
export const on =
  <S>(cast: (value: Value) => S | null, ifNull: Value = null) =>
  <A extends unknown[]>(
    params: { [K in keyof A]: Param<A[K]> },
    body: (subject: S, ...args: A) => Value,
  ): Operation => ({
    params,
    apply(value, ...args) {
      const subject = cast(value);
      if (subject === null) return ifNull;
      return body(subject, ...(params.map((param, at) => param(args[at]?.() ?? null)) as A));
    },
  });
