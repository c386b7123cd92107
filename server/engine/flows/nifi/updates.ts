/** UpdateAttribute, with the rules of its advanced tab. */
import type { Rules } from '../../../../common/flows';
import { unescapeXml } from '../../transforms/expressions/encodings';
import type { Component } from './component';
import { WITHHELD } from './secrets';

/** NiFi writes the rules as XML with no attributes, and with no element inside one of the same name. */
const elements = (xml: string, tag: string) =>
  xml
    .split(`<${tag}>`)
    .slice(1)
    .map((rest) => rest.split(`</${tag}>`, 1)[0]);
const textOf = (xml: string, tag: string) => unescapeXml(elements(xml, tag)[0] ?? '');

/** `adapt` is given each expression, with its name. */
export function rulesOf(update: Component, adapt: (name: string, text: string) => string): Rules {
  if (update.take('Delete Attributes Expression'))
    update.note('missing', '"Delete Attributes Expression" was left out: attributes cannot be deleted.');
  if (/^Store/.test(update.take('Store State') ?? ''))
    update.note('missing', '"Store State" was left out: rules keep no state between files.');
  const adapted = (values: Array<[string, string | undefined]>) =>
    Object.fromEntries(
      values.flatMap(([name, text]) => (text === undefined ? [] : [[name, adapt(name, text)]])),
    );

  const xml = update.json.annotationData?.trim() ?? '';
  if (xml && !xml.includes('<criteria')) update.note('missing', 'Its advanced rules could not be read.');
  const rules = elements(xml, 'rules').map((rule, at) => {
    const name = textOf(rule, 'name') || `rule ${at + 1}`;
    const set = elements(rule, 'actions').map((action): [string, string | undefined] => {
      const attribute = textOf(action, 'attribute');
      return [attribute, update.admit(attribute, textOf(action, 'value'))];
    });
    const when = elements(rule, 'conditions').map((it) =>
      adapt(name, update.admit('Condition', textOf(it, 'expression')) ?? WITHHELD),
    );
    return { name, when, set: adapted(set) };
  });
  const clones = rules.length > 1 && textOf(xml, 'flowFilePolicy') !== 'USE_ORIGINAL';
  return { policy: clones ? 'clone' : 'original', defaults: adapted(update.takeRest()), rules };
}

export const namesSet = ({ defaults, rules }: Rules) =>
  [defaults, ...rules.map(({ set }) => set)].flatMap(Object.keys);

/** One stage that does what two do in a row. The later one's defaults win over the earlier one's rules. */
export function merged(earlier: Rules, later: Rules, update: Component): Rules {
  const clones = earlier.policy === 'clone' || later.policy === 'clone';
  const clash = clones && earlier.rules.length > 0 && later.rules.length > 0;
  if (clash)
    update.note('missing', 'Its rules were left out: rules that clone cannot be combined with others.');
  const kept = earlier.rules.map((rule) => ({
    ...rule,
    set: Object.fromEntries(
      Object.entries(rule.set).filter(([name]) => !Object.hasOwn(later.defaults, name)),
    ),
  }));
  return {
    policy: earlier.rules.length > 0 ? earlier.policy : later.policy,
    defaults: { ...earlier.defaults, ...later.defaults },
    rules: clash ? kept : [...kept, ...later.rules],
  };
}
