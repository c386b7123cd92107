import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field } from '../../../common/plan';
import type { ChangeDraft, Draft } from '../../draft';

/** Keys come from files, so `constructor` is a name like any other. */
export function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.getOwnPropertyDescriptor(record, key)?.value;
}

/** One plan's overrides, with their setters. */
export interface Overrides {
  options: PlanOptions;
  set(change: PlanOptions): void;
  ofField(key: string): FieldOverride;
  setField(key: string, change: FieldOverride): void;
  removePoint(name: string): void;
}

export function overridesOf(planKey: string, draft: Draft, changeDraft: ChangeDraft): Overrides {
  const options = own(draft.plans, planKey) ?? {};
  const ofField = (key: string) => own(options.fields, key) ?? {};
  const set = (change: PlanOptions) =>
    changeDraft((current) => ({
      ...current,
      plans: { ...current.plans, [planKey]: { ...own(current.plans, planKey), ...change } },
    }));
  return {
    options,
    set,
    ofField,
    removePoint(name) {
      const { [name]: _, ...points } = options.points ?? {};
      set({ points: Object.keys(points).length > 0 ? points : undefined });
    },
    setField: (key, change) => set({ fields: { ...options.fields, [key]: { ...ofField(key), ...change } } }),
  };
}

export interface FieldRow {
  field: Field;
  parents: Field[];
}

/** Each field, followed by its members. */
export function flatten(fields: Field[], parents: Field[] = []): FieldRow[] {
  return fields.flatMap((field) => [{ field, parents }, ...flatten(field.fields ?? [], [...parents, field])]);
}
