/** Settings that are valid one by one, and yet cannot do what their author meant. */
import type { Flow, FlowCheck } from '../../../common/flows';
import { isHiddenHeader } from '../transforms/attributes';
import { compile } from '../transforms/expressions';
import { parseText } from '../transforms/expressions/syntax';
import { isTrue } from '../transforms/expressions/values';
import type { NamedFolder } from '../ledger/flow_records';

/** Call it only for a flow whose expressions compile. */
export function expressionFaults({ rules, destinations, processors }: Flow): string[] {
  const conditions = [
    ...rules.rules.flatMap(({ when }) => when),
    ...destinations.flatMap(({ when }) => when ?? []),
  ];
  const values = [
    ...[rules.defaults, ...rules.rules.map(({ set }) => set)].flatMap((set) => Object.values(set)),
    ...destinations.flatMap((each) => (each.type === 'index' ? (each.index ?? []) : each.path)),
  ];
  const properties = processors.flatMap((step) => Object.values(step.properties).map(String));
  const read = [
    ...[...conditions, ...values].flatMap((text) => compile(text).attributes),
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

export function settingFaults({
  source,
  destinations,
}: Flow): Pick<Record<FlowCheck['subject'], string[]>, 'source' | 'destinations'> {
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
