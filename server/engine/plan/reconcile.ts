/** Checks a finished plan against its target again, since others may have changed the target. */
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
  const withActualMapping = (field: Field): Field => ({
    ...field,
    mapping: actual.get(field) ?? field.mapping,
    fields: field.fields?.map(withActualMapping),
  });
  const missing = missingPaths(plan.fields, plan.mappings, known);
  const mappings = { properties: propertiesOf(missing, known) };
  const now = { ...plan, fields: plan.fields.map(withActualMapping), mappings, settings: {} };

  // The plan has only merged types, so a finding that the planned mapping also gives was cleared file by file.
  const schema = plan.fields.map(({ column, type }) => ({ name: column, type }));
  const lossyFindings = (one: Plan, place: Target) =>
    checker(one, place)(schema).filter(({ kind }) => kind === 'lossy');
  const findings = lossyFindings(now, target);
  const earlier = findings.length > 0 ? lossyFindings(plan, planned) : [];
  const accepted = new Map(earlier.map(({ field }) => [field.key, field.mapping.type]));
  const fresh = findings.find(({ field }) => accepted.get(field.key) !== field.mapping.type);
  const fault = fresh?.message ?? targetProblems(now, target)[0];
  if (fault) throw new Problem('bad_source', fault);
  return missing.size > 0 ? mappings : undefined;
}
