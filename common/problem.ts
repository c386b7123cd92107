import type { FieldOverride, LoadRequest, PlanOptions } from './options';
import type { ReadOptions } from './formats';

export type ProblemKind =
  /** The request or the command is wrong. */
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  /** Not possible in the present state, such as undoing a run that is still going. */
  | 'conflict'
  | 'too_large'
  /** A queue is full. Trying again later can succeed. */
  | 'busy'
  /** A source is damaged, unreadable, unsupported or would lose precision. It fails alone. */
  | 'bad_source'
  /** The cluster or a store cannot be reached, or takes no writes. Trying again later can succeed. */
  | 'unavailable';

/** One way to solve a problem: an option to set. The panel shows it as a button, and the command line as a flag. */
export interface Remedy {
  /** What it does, in a few words: "Day first". */
  label: string;
  /** As the API spells it. */
  option:
    keyof LoadRequest | keyof ReadOptions | keyof PlanOptions | keyof FieldOverride | 'swap' | 'removeOthers';
  /** The key of the field, for an option of one field. */
  field?: string;
  /** Unset when the user has to supply it. */
  value?: string | number | boolean | object;
}

/** A problem or a notice as data. Programs go by `code`, never by the wording of `message`. */
export interface Diagnostic {
  /** In snake case. */
  code: string;
  /** The cause alone. It names no flag and no button. */
  message: string;
  /** The key of the field that it is about. */
  field?: string;
  remedies?: Remedy[];
}

export type Notice = string | Diagnostic;

function asSetting({ option, field, value }: Remedy): string {
  const name = field === undefined ? option : `${option} of "${field}"`;
  return `set the option ${name}${value === undefined ? '' : ` to ${JSON.stringify(value)}`}`;
}

/** The cause and its remedies as one text, for where no button can be shown. */
export function textOf(notice: Notice, spell: (remedy: Remedy) => string = asSetting): string {
  if (typeof notice === 'string') return notice;
  const { message, remedies = [] } = notice;
  return [message, ...remedies.map((remedy) => `${remedy.label}: ${spell(remedy)}.`)].join(' ');
}

/** An expected failure. Its message is written for the user, and names the cause and any remedies. */
export class Problem extends Error {
  readonly diagnostic: Diagnostic;

  /** Given only a text, the code is the kind. */
  constructor(
    readonly kind: ProblemKind,
    cause: string | Diagnostic,
  ) {
    super(textOf(cause));
    this.diagnostic = typeof cause === 'string' ? { code: kind, message: cause } : cause;
  }
}

/** For a `catch` that handles only expected failures. Any other error is thrown again. */
export function ifProblem<T>(handle: (problem: Problem) => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof Problem) return handle(error);
    throw error;
  };
}

export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error
    ? String(error.message)
    : String(error);
}
