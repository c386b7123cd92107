/** Turns a tree into closures, and refuses whatever can be seen to be wrong without a file. */
import { messageOf } from '../../../../common/problem';
import { attributeOf } from '../attributes';
import { FUNCTIONS, TESTS } from './functions';
import { allowLength, joined, spend } from './limits';
import { type Signature, textOrEmpty } from './signature';
import { REDUCERS, type Scope, SELECTIONS, SUBJECTS } from './subjects';
import type { Call, Node } from './syntax';
import { isTrue, toText, type Value } from './values';

type Evaluate = (scope: Scope) => Value;
type CallStep = (subject: Value, scope: Scope) => Value;

const STEP_COST = 50;
const HASH_COST = 2000;
const KNOWN = [FUNCTIONS, SUBJECTS, SELECTIONS, REDUCERS];

/** A fault that already names its function. */
class BlamedError extends Error {}
const blame = (name: string, error: unknown) =>
  error instanceof BlamedError ? error : new BlamedError(`${name}: ${messageOf(error)}`);

function metered(value: Value): Value {
  spend(STEP_COST + (typeof value === 'string' ? value.length : 0));
  return value;
}

export class Compiler {
  readonly attributes = new Set<string>();
  constant = true;
  private places = 0;

  constructor(private readonly source: string) {}

  node(node: Node): Evaluate {
    if (node.kind === 'value') return () => node.value;
    if (node.kind === 'text') {
      const parts = node.parts.map((part) => this.node(part));
      return (scope) => joined(parts.map((part) => textOrEmpty(part(scope))));
    }
    if (node.attribute) return this.follow(this.attribute(node.attribute), node.calls);
    const [first, ...calls] = node.calls;
    return SELECTIONS.has(first.name) ? this.several(first, calls) : this.follow(this.subject(first), calls);
  }

  private attribute(name: Node): Evaluate {
    this.noteRead(name);
    const nameIn = this.node(name);
    return (scope) => metered(attributeOf(scope.attributes, textOrEmpty(nameIn(scope))) ?? null);
  }

  private noteRead(name?: Node) {
    this.constant = false;
    if (name?.kind === 'value') this.attributes.add(toText(name.value) ?? '');
  }

  private subject(call: Call): Evaluate {
    const [{ give, reads }, args] = this.resolve(call, SUBJECTS, 'needs a subject before it');
    const place = `${this.places++} ${this.source}`;
    this.constant &&= call.name === 'literal';
    for (const name of reads ?? []) this.attributes.add(name);
    return (scope) => {
      if (reads) spend(HASH_COST + place.length);
      return metered(give(args(scope), scope, place));
    };
  }

  /** The calls are made on each value, up to `join` or `count`, or else to a last one that is a test. */
  private several(first: Call, calls: Call[]): Evaluate {
    const [{ select, quantifier, by }, args] = this.resolve(first, SELECTIONS, '');
    if (by === 'names') first.args.forEach((name) => this.noteRead(name));
    if (by === 'patterns') this.noteRead();
    const end = calls.findIndex(({ name }) => REDUCERS.has(name));
    const each = this.steps(end < 0 ? calls : calls.slice(0, end));
    const results = (scope: Scope) => {
      const values = select(args(scope), scope);
      // As in NiFi, no value at all is tested as one that is missing.
      return (values.length > 0 || end >= 0 ? values : [null]).map((it) => each(metered(it), scope));
    };
    if (end < 0) {
      if (!Object.hasOwn(TESTS, calls.at(-1)?.name ?? ''))
        throw new Error(`${first.name} gives several values; end with a test, or with join or count`);
      return (scope) => results(scope)[quantifier](isTrue);
    }
    const [{ reduce }, reducerArgs] = this.resolve(calls[end], REDUCERS, '');
    return this.follow((scope) => reduce(results(scope), reducerArgs(scope)), calls.slice(end + 1));
  }

  private follow(subject: Evaluate, calls: Call[]): Evaluate {
    const steps = this.steps(calls);
    return (scope) => steps(subject(scope), scope);
  }

  private steps(calls: Call[]): CallStep {
    const steps = calls.map((call): CallStep => {
      const misplaced = REDUCERS.has(call.name) ? 'needs several values' : 'takes no subject';
      const [{ apply }, , args] = this.resolve(call, FUNCTIONS, misplaced);
      return (subject, scope) => {
        try {
          spend(args.length * STEP_COST);
          const result = apply(subject, ...args.map((arg) => () => metered(arg(scope))));
          if (typeof result === 'string') allowLength(result.length);
          return metered(result);
        } catch (error) {
          throw blame(call.name, error);
        }
      };
    });
    return (subject, scope) => steps.reduce((value, step) => step(value, scope), subject);
  }

  /** The function, all its arguments at once, and each of them alone. */
  private resolve<T extends Signature>({ name, args }: Call, table: Map<string, T>, misplaced: string) {
    const found = table.get(name);
    if (!found) throw new Error(KNOWN.some((it) => it.has(name)) ? `${name} ${misplaced}` : unknown(name));
    checkArguments({ name, args }, found);
    const each = args.map((arg) => this.node(arg));
    return [found, (scope: Scope) => each.map((arg) => arg(scope)), each] as const;
  }
}

function unknown(name: string): string {
  const meant = KNOWN.flatMap((it) => [...it.keys()]).find((it) => it.toLowerCase() === name.toLowerCase());
  return `there is no function ${name}${meant ? `; write ${meant}` : ''}`;
}

function checkArguments({ name, args }: Call, { params }: Signature) {
  const least = params.filter((param) => !param.optional).length;
  const most = params.at(-1)?.repeats ? Infinity : params.length;
  if (args.length < least || args.length > most) {
    const count = least === most ? least : most === Infinity ? `${least} or more` : `${least} to ${most}`;
    throw new Error(`${name} takes ${count} argument${count === 1 ? '' : 's'}, not ${args.length}`);
  }
  try {
    for (const [at, arg] of args.entries())
      if (arg.kind === 'value') params[Math.min(at, params.length - 1)](arg.value);
  } catch (error) {
    throw blame(name, error);
  }
}
