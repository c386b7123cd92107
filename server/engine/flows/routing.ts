/** Where a flow's rules and conditions send a file. */
import { posix } from 'path';
import type { Destination, Flow } from '../../../common/flows';
import { messageOf, Problem } from '../../../common/problem';
import { defaultIndexName, indexNameProblem } from '../plan/index_name';
import { tidyPath } from '../stores/names';
import { compile, type Scope } from './expressions';

export interface Target {
  /** Its position among the flow's destinations. */
  position: number;
  destination: Destination;
  /** The index, or the path in the destination's folder. */
  name: string;
  problem?: string;
}

/** `name` gives the index of a destination that names none. */
export function targetsOf({ destinations }: Flow, scope: Scope, name: string): Target[] {
  return destinations.flatMap((destination, position) => {
    if (destination.when !== undefined && !compile(destination.when).test(scope)) return [];
    const target = { position, destination };
    if (destination.type === 'folder') {
      const path = tidyPath(compile(destination.path).evaluate(scope));
      return { ...target, name: path, problem: pathProblem(path) };
    }
    const index =
      destination.index === undefined ? defaultIndexName(name) : compile(destination.index).evaluate(scope);
    return { ...target, name: index, problem: indexNameProblem(index) };
  });
}

function pathProblem(path: string): string | undefined {
  const leaves = path === '' || posix.isAbsolute(path) || path.split(/[/\\]/).includes('..');
  return leaves
    ? `The path ${JSON.stringify(path)} names no file inside the destination's folder.`
    : undefined;
}

/** What is wrong with the flow's expressions, each with its place. */
export function expressionProblems({ rules, destinations }: Flow): string[] {
  const problems: string[] = [];
  const check = (place: string, text?: string, judge?: (constant: string) => string | undefined) => {
    try {
      const expression = text === undefined ? undefined : compile(text);
      const problem = expression?.constant && judge?.(expression.evaluate({ attributes: new Map(), now: 0 }));
      if (problem) problems.push(`${place}: ${problem}`);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problems.push(`${place}: ${messageOf(error)}`);
    }
  };
  for (const [name, text] of Object.entries(rules.defaults)) check(`The default of ${name}`, text);
  for (const { name, when, set } of rules.rules)
    for (const text of [...when, ...Object.values(set)]) check(`Rule "${name}"`, text);
  destinations.forEach((destination, n) => {
    const place = `Destination ${destination.name ?? n + 1}`;
    check(place, destination.when);
    if (destination.type === 'index') check(place, destination.index, indexNameProblem);
    else check(place, destination.path, pathProblem);
  });
  return problems;
}
