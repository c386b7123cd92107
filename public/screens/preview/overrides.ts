import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field } from '../../../common/plan';
import { optionsOf, own, withField, withOptions } from '../../choices';
import type { ChangeDraft, Draft } from '../../draft';

/** One plan's overrides, with their setters. */
export interface Overrides {
  options: PlanOptions;
  set(change: PlanOptions): void;
  ofField(key: string): FieldOverride;
  /** With no `change`, it forgets every choice about the field. */
  setField(key: string, change?: FieldOverride): void;
  removePoint(name: string): void;
}

export function overridesOf(planKey: string, draft: Draft, changeDraft: ChangeDraft): Overrides {
  const options = optionsOf(draft, planKey);
  const ofField = (key: string) => own(options.fields, key) ?? {};
  const set = (change: PlanOptions) => changeDraft((current) => withOptions(current, planKey, change));
  return {
    options,
    set,
    ofField,
    removePoint(name) {
      const { [name]: _, ...points } = options.points ?? {};
      set({ points: Object.keys(points).length > 0 ? points : undefined });
    },
    setField: (key, change) => changeDraft((current) => withField(current, key, change)),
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
