/** UpdateAttribute, with the rules of its advanced tab. */
import type { Rules } from '../../../../common/flows';
import { unescapeXml } from '../../transforms/expressions/encodings';
import type { Component } from './component';

/** NiFi writes the rules as XML with no attributes, and with no element inside one of the same name. */
const elements = (xml: string, tag: string) =>
  xml
    .split(`<${tag}>`)
    .slice(1)
    .map((rest) => rest.split(`</${tag}>`, 1)[0]);
const textOf = (xml: string, tag: string) => unescapeXml(elements(xml, tag)[0] ?? '');

export function rulesOf(update: Component): Rules {
  if (update.take('Delete Attributes Expression'))
    update.note('missing', '"Delete Attributes Expression" was left out: attributes cannot be deleted.');
  if (/^Store/.test(update.take('Store State') ?? ''))
    update.note('missing', 'Rules keep no state between files.');
  update.take('Stateful Variables Initial Value');
  update.take('Cache Value Lookup Cache Size');

  const xml = update.json.annotationData?.trim() ?? '';
  if (xml && !xml.includes('<criteria')) update.note('missing', 'Its advanced rules could not be read.');
  const rules = elements(xml, 'rules').map((rule, at) => {
    const name = textOf(rule, 'name') || `rule ${at + 1}`;
    const set = elements(rule, 'actions').flatMap((action) => {
      const attribute = textOf(action, 'attribute');
      const value = update.admit(attribute, textOf(action, 'value'));
      return value === undefined ? [] : [[attribute, value]];
    });
    const when = elements(rule, 'conditions').map(
      (it) => update.admit('Condition', textOf(it, 'expression')) ?? 'false',
    );
    return { name, when, set: Object.fromEntries(set) };
  });
  const clones = rules.length > 1 && textOf(xml, 'flowFilePolicy') !== 'USE_ORIGINAL';
  return { policy: clones ? 'clone' : 'original', defaults: Object.fromEntries(update.takeRest()), rules };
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
