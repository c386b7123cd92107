/** Checks a step's properties against what its processor declares. */
import { messageOf } from '../../../../common/problem';
import type { PropertySpec, PropertyValue } from '../../../../common/processors';
import { compile, type Scope } from '../expressions';

export type Properties = Record<string, PropertyValue>;

/** A form sends the empty string for a box that was left alone. */
function valueOf(spec: PropertySpec, given: Properties): PropertyValue | undefined {
  const value = Object.hasOwn(given, spec.name) ? given[spec.name] : undefined;
  const isText = spec.type === 'text' || spec.type === 'expression';
  if (isText && (typeof value === 'number' || typeof value === 'boolean')) return String(value);
  // YAML keeps the spelling of 1.10 and True, which matters only to text.
  if (spec.type === 'number' && typeof value === 'string' && value.trim() && isFinite(Number(value)))
    return Number(value);
  if (spec.type === 'boolean' && /^(true|false)$/i.test(String(value))) return /^t/i.test(String(value));
  return (value === '' && !isText ? undefined : value) ?? spec.default;
}

function faultOf(spec: PropertySpec, given: Properties): string | undefined {
  const { type, choices = [], required } = spec;
  const value = valueOf(spec, given);
  if (value === undefined || value === '') return required ? 'is required' : undefined;
  if (type === 'list') {
    if (!Array.isArray(value)) return 'must be a list';
    return required && value.length === 0 ? 'is required' : undefined;
  }
  if (type === 'number') return typeof value === 'number' ? undefined : 'must be a number';
  if (type === 'boolean') return typeof value === 'boolean' ? undefined : 'must be true or false';
  if (typeof value !== 'string') return 'must be text';
  if (type === 'choice') return choices.includes(value) ? undefined : `must be one of: ${choices.join(', ')}`;
  // JSON has rounded such a number before it gets here.
  if (typeof given[spec.name] === 'number' && value.replace(/^[-0.]+|\./g, '').length > 15) {
    return 'has too many digits for a number: put it in quotes';
  }
  try {
    if (type === 'expression') compile(value);
  } catch (error) {
    return `is wrong: ${messageOf(error)}`;
  }
}

export function propertyFaults(specs: PropertySpec[], given: Properties): string[] {
  const unknown = Object.keys(given).filter((key) => !specs.some(({ name }) => name === key));
  return [
    ...unknown.map((name) => `it has no property "${name}"`),
    ...specs.flatMap((spec) => {
      const fault = faultOf(spec, given);
      return fault ? `"${spec.name}" ${fault}` : [];
    }),
  ];
}

/** With defaults filled in and expressions evaluated. `given` has no faults. */
export function resolveProperties(specs: PropertySpec[], given: Properties, scope: Scope): Properties {
  return Object.fromEntries(
    specs.flatMap((spec) => {
      const value = valueOf(spec, given);
      if (value === undefined) return [];
      return [[spec.name, spec.type === 'expression' ? compile(value as string).evaluate(scope) : value]];
    }),
  );
}
