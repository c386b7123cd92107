/** Holds a finished plan against its target as that is now, which others may have changed since. */
import type { Field, Json, Plan } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { checker } from './check';
import { mappedFields, missingPaths } from './field_tree';
import { type Paths, pathsOf, propertiesOf } from './mappings';
import type { Target } from './target';
import { targetProblems } from './target_rules';

/** The mappings to create an index with. The plan has only additions if it was made for one that is gone. */
export function creationMappings(plan: Plan, target: Target): Json {
  // Templates that could not be read must not be overridden: such an index is created bare, and then looked at.
  const paths: Paths = target.templates ? missingPaths(plan.fields, plan.mappings, new Map()) : new Map();
  const properties = propertiesOf(paths, pathsOf(target.mappings));
  return { date_detection: target.mappings.date_detection ?? false, ...plan.mappings, properties };
}

/** What an existing target still lacks. It throws where the plan, made for `planned`, no longer suits it. */
export function missingMappings(plan: Plan, planned: Target, target: Target): Json | undefined {
  const known = pathsOf(target.mappings);
  const actual = new Map(mappedFields(plan.fields).map(({ field, path }) => [field, known.get(path)]));
  const asItIs = (field: Field): Field => ({
    ...field,
    mapping: actual.get(field) ?? field.mapping,
    fields: field.fields?.map(asItIs),
  });
  const missing = missingPaths(plan.fields, plan.mappings, known);
  const mappings = { properties: propertiesOf(missing, known) };
  const now = { ...plan, fields: plan.fields.map(asItIs), mappings, settings: {} };

  // Each file was judged by its own types and values, and the plan keeps only the merged types. So a finding
  // counts only where the mapping that was planned did not draw one too.
  const schema = plan.fields.map(({ column, type }) => ({ name: column, type }));
  const bentBy = (one: Plan, place: Target) =>
    checker(one, place)(schema).filter(({ kind }) => kind === 'bent');
  const findings = bentBy(now, target);
  const earlier = findings.length > 0 ? bentBy(plan, planned) : [];
  const accepted = new Map(earlier.map(({ field }) => [field.key, field.mapping.type]));
  const fresh = findings.find(({ field }) => accepted.get(field.key) !== field.mapping.type);
  const fault = fresh?.message ?? targetProblems(now, target)[0];
  if (fault) throw new Problem('bad_source', fault);
  return missing.size > 0 ? mappings : undefined;
}
