/** Runs a plan's sample checks, and tells each entry what they find in its own files. */
import type { PlanOptions } from '../../../common/options';
import type { Plan } from '../../../common/plan';
import type { Column } from '../../../common/values';
import { groupBy } from '../basics/collections';
import { keysOf, place } from '../columns/schema';
import { mappedFields } from '../plan/field_tree';
import { pathsOf } from '../plan/mappings';
import { addProfiles, profileAt, type Profiles } from '../plan/profile';
import { sampleCheck } from '../plan/sample_checks';
import type { PlanValidator } from '../plan/validator';
import { addNotice, blame, type Inspector, type PartFile } from './inspector';

interface Sampled {
  plan: Plan;
  options: PlanOptions;
  schema: Column[];
  /** Merged over the files. Single files are sampled only where a check fails on these. */
  profiles: Profiles;
  validator: PlanValidator;
}

export async function checkSamples(files: PartFile[], inspector: Inspector, sampled: Sampled): Promise<void> {
  const { plan, options, schema, profiles, validator } = sampled;
  const addresses = new Map([...keysOf(schema)].map(([address, key]) => [key, address]));
  const [overrides, given] = [new Map(Object.entries(options.fields ?? {})), pathsOf(options.mappings ?? {})];
  const failing = mappedFields(plan.fields).flatMap(({ field, path }) => {
    const address = addresses.get(field.key) ?? '';
    const values = profiles.get(address)?.values ?? [];
    const check =
      values.length > 0 &&
      sampleCheck(field, overrides.get(field.key)?.type !== undefined || given.has(path));
    return check && check(values) && !validator.isProcessed(field.name) ? { address, check } : [];
  });
  if (failing.length === 0) return;

  const roots = place(schema)
    .map(({ address }) => address)
    .filter((root) => failing.some(({ address }) => address.startsWith(root)));
  const found = await inspector.sample(files, roots);
  for (const [owner, parts] of await groupBy(files, (file) => file.owner)) {
    const own: Profiles = new Map();
    parts.forEach((file) => addProfiles(own, found.get(file) ?? new Map()));
    for (const { address, check } of failing) {
      const result = check(profileAt(own, address).values);
      if (result?.stops) blame(parts[0], result.diagnostic);
      else if (result) addNotice(owner, result.diagnostic);
    }
  }
}
