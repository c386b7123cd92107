/** Expressions that are not valid, and settings that are valid one by one but cannot do what their author meant. */
import type { Flow } from '../../../common/flows';
import { ifProblem, messageOf } from '../../../common/problem';
import { indexNameProblem } from '../plan/index_name';
import { tidyPath } from '../stores/names';
import { isHiddenHeader } from '../transforms/attributes';
import { compile } from '../transforms/expressions';
import { parseText } from '../transforms/expressions/syntax';
import { isTrue } from '../transforms/expressions/values';
import type { NamedFolder } from '../ledger/flow_records';
import { pathProblem } from './routing';

interface PlacedExpression {
  place: string;
  text?: string;
  isCondition?: boolean;
  /** What is wrong with its value, where that is the same for every file. */
  judge?(constant: string): string | undefined;
}

function expressionsOf({ rules, destinations }: Flow) {
  const all: PlacedExpression[] = [];
  for (const [name, text] of Object.entries(rules.defaults))
    all.push({ place: `The default of ${name}`, text });
  for (const { name, when, set } of rules.rules)
    [...when, ...Object.values(set)].forEach((text, at) =>
      all.push({ place: `Rule "${name}"`, text, isCondition: at < when.length }),
    );
  destinations.forEach((destination, n) => {
    const place = `Destination ${destination.name ?? n + 1}`;
    all.push({ place, text: destination.when, isCondition: true });
    if (destination.type === 'index') all.push({ place, text: destination.index, judge: indexNameProblem });
    else
      all.push({
        place,
        text: destination.path,
        judge: (path) => pathProblem(tidyPath(path).replace(/^\//, '')),
      });
  });
  return all.flatMap(({ text, ...rest }) => (text === undefined ? [] : { ...rest, text }));
}

export function expressionProblems(flow: Flow): string[] {
  return expressionsOf(flow).flatMap(({ place, text, judge }) => {
    let problem;
    try {
      const { constant, evaluate } = compile(text);
      problem = constant && judge?.(evaluate({ attributes: new Map(), now: 0 }));
    } catch (error) {
      problem = ifProblem(messageOf)(error);
    }
    return problem ? `${place}: ${problem}` : [];
  });
}

/** Call it only for a flow whose expressions compile. */
export function expressionFaults(flow: Flow): string[] {
  const expressions = expressionsOf(flow);
  const conditions = expressions.flatMap(({ text, isCondition }) => (isCondition ? text : []));
  const properties = flow.processors.flatMap((step) => Object.values(step.properties).map(String));
  const read = [
    ...expressions.flatMap(({ text }) => compile(text).attributes),
    // A property need not be an expression.
    ...properties.flatMap((text) =>
      Array.from(text.matchAll(/\$\{\s*'?(http\.header\.[\w.-]+)/g), ([, name]) => name),
    ),
  ];
  return [
    ...conditions
      .filter(isNeverTrue)
      .map(
        (text) =>
          `The condition ${JSON.stringify(text)} is never true, since text outside \${…} is not evaluated. ` +
          "Write it as one expression, such as ${filename:equals('a.csv')}.",
      ),
    ...read
      .filter(isHiddenHeader)
      .map(
        (name) =>
          `\${${name}} is always empty: a header whose name suggests a credential is never kept. Give the header another name.`,
      ),
  ];
}

function isNeverTrue(condition: string): boolean {
  const node = parseText(condition.trim());
  if (node.kind === 'value') return !isTrue(node.value) && !/^false$/i.test(String(node.value));
  return node.kind === 'text' && node.parts.length > 1;
}

const directoryFaults = (folders: Array<NamedFolder | undefined>, advice = '') =>
  folders.flatMap((folder) =>
    folder?.directory.includes('${')
      ? `The directory "${folder.directory}" cannot hold an expression.${advice}`
      : [],
  );

export function settingFaults({ source, destinations }: Flow): Record<'source' | 'destinations', string[]> {
  const folder = source.type === 'folder' ? source : undefined;
  const replaces = destinations.some((each) => each.type === 'index' && each.onChange === 'replace');
  const neverReplaced =
    `With "after: ${folder?.after}" the next file of a name is a new file, so "onChange: replace" would only add its rows. ` +
    'Keep the files, or leave out onChange.';
  return {
    source: directoryFaults([folder, folder?.moveTo]),
    destinations: [
      ...directoryFaults(
        destinations.filter((each) => each.type === 'folder'),
        ' Put that part into the path.',
      ),
      ...(replaces && folder && folder.after !== 'keep' ? [neverReplaced] : []),
    ],
  };
}
