/**
 * The user's choices within a draft. One about a column holds for that column in every file, so no change of files
 * or indices can lose it. The others belong to an index, and all files of that index share them.
 */
import type { FieldOverride, LoadRequest, PlanOptions } from '../common/options';

type Choices = Pick<LoadRequest, 'options' | 'plans' | 'onChange' | 'read'>;

/** Keys come from files, so `constructor` is a name like any other. */
export function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.getOwnPropertyDescriptor(record, key)?.value;
}

const mapValues = <Value>(record: Record<string, Value> = {}, change: (value: Value, key: string) => Value) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

const filtered = <Whole extends object>(whole: Whole, keep: (name: string, value: unknown) => boolean) =>
  Object.fromEntries(Object.entries(whole).filter(([name, value]) => keep(name, value))) as Whole;

const defined = <Whole extends object>(whole: Whole) => filtered(whole, (_, value) => value !== undefined);

/** Later ones win, but a column that any of them leaves out stays out. */
function combined(layers: Array<PlanOptions | undefined>): PlanOptions {
  const fields = new Map<string, FieldOverride>();
  for (const [key, field] of layers.flatMap((layer) => Object.entries(layer?.fields ?? {}))) {
    const earlier = fields.get(key);
    fields.set(key, { ...earlier, ...defined(field), ...(earlier?.include === false && { include: false }) });
  }
  const options = Object.assign({}, ...layers.map((layer = {}) => defined(layer)));
  return defined({ ...options, fields: fields.size > 0 ? Object.fromEntries(fields) : undefined });
}

export const isOneIndex = ({ options }: Choices) => options?.index !== undefined;

/** `key` is a plan's key: the index that its files go to by default. */
export const indexOf = ({ options, plans }: Choices, key: string) =>
  options?.index ?? own(plans, key)?.index ?? key;

/** The keys of the plans that go to the same index as this one, which is among them. */
function sharing(draft: Choices, key: string): string[] {
  const index = indexOf(draft, key);
  const keys = new Set([index, ...Object.keys(draft.plans ?? {}), key].sort());
  return Array.from(keys).filter((other) => indexOf(draft, other) === index);
}

const ofIndex = (draft: Choices, key: string) =>
  combined(sharing(draft, key).map((other) => own(draft.plans, other)));

/** All that holds for a plan. */
export const optionsOf = (draft: Choices, key: string): PlanOptions =>
  isOneIndex(draft) ? (draft.options ?? {}) : combined([draft.options, ofIndex(draft, key)]);

/** For a request. Plans of one index get equal options, by which the server makes one plan of them. */
export function plansOf(draft: Choices): Choices['plans'] {
  if (!draft.plans || isOneIndex(draft)) return undefined;
  // Files that go to the index by default need an entry only to get its other options.
  const hasMore = (key: string) => Object.keys(ofIndex(draft, key)).some((name) => name !== 'index');
  const keys = Object.keys(draft.plans).flatMap((key) => (hasMore(key) ? sharing(draft, key) : [key]));
  return Object.fromEntries(keys.map((key) => [key, ofIndex(draft, key)]));
}

/** An option is changed where it is held: for the whole load, or else for the index of the plan `key`. */
export function withOptions<Draft extends Choices>(
  draft: Draft,
  key: string | undefined,
  change: PlanOptions,
): Draft {
  const held = defined(draft.options ?? {});
  const isGeneral = (name: string) => key === undefined || isOneIndex(draft) || name in held;
  const options = { ...held, ...filtered(change, isGeneral) };
  if (key === undefined || Object.keys(change).every(isGeneral)) return { ...draft, options };
  const rest = filtered(change, (name) => !isGeneral(name));
  // A new name takes only this plan's files along.
  const keys = 'index' in change ? [key] : sharing(draft, key);
  const changed = keys.map((each) => [each, { ...own(draft.plans, each), ...rest }]);
  return { ...draft, options, plans: { ...draft.plans, ...Object.fromEntries(changed) } };
}

/** With no `change`, every choice about the column is forgotten. */
export function withField<Draft extends Choices>(draft: Draft, key: string, change?: FieldOverride): Draft {
  const edited = (options: PlanOptions = {}, added?: FieldOverride): PlanOptions => {
    const kept = filtered(own(options.fields, key) ?? {}, (name) => !!change && !(name in change));
    const fields = { ...options.fields, [key]: defined({ ...kept, ...added }) };
    const left = filtered(fields, (_, field) => Object.keys(field as object).length > 0);
    return { ...options, fields: Object.keys(left).length > 0 ? left : undefined };
  };
  const plans = draft.plans && mapValues(draft.plans, (plan) => edited(plan));
  return { ...draft, options: edited(draft.options, change), plans };
}

/** All files go to the index of the plan `key`, with every choice so far. Their own names are kept for `apart`. */
export function intoOneIndex<Draft extends Choices>(draft: Draft, key: string): Draft {
  const all = combined([draft.options, ...Object.values(draft.plans ?? {}), own(draft.plans, key)]);
  return {
    ...draft,
    options: { ...all, index: own(draft.plans, key)?.index ?? indexOf(draft, key) },
    plans: mapValues(draft.plans, ({ index }) => ({ index })),
  };
}

export const apart = <Draft extends Choices>(draft: Draft): Draft => ({
  ...draft,
  options: { ...draft.options, index: undefined },
});

/** The keys of the columns that are left out. */
export function leftOut({ options, plans = {} }: Choices): string[] {
  const { fields = {} } = combined([options, ...Object.values(plans)]);
  return Object.keys(fields).filter((key) => fields[key].include === false);
}

export const hasChoices = ({ plans, options = {}, onChange, read }: Choices) =>
  Boolean(plans ?? onChange ?? read) || Object.keys(defined(options)).length > 0;
