/** Holds a finished plan against its target as that is now, which others may have changed since. */
import type { Field, Json, Plan } from '../../../common/plan';
import { Problem } from '../../../common/problem';
import { targetProblems, wantedPaths } from './build';
import { checker } from './check';
import { mappedFields } from './fields';
import { type Paths, pathsOf, propertiesOf } from './mappings';
import { exists, type Target } from './target';

/** The mappings to create the target with, or to add to it. `planned` is the target that the plan was made for. */
export function reconcile(plan: Plan, planned: Target, target: Target): { mappings: Json; changes: boolean } {
  const known = pathsOf(target.mappings);
  // Templates that could not be read must not be overridden: such an index is created bare, and then looked at.
  const blind = !exists(target) && !target.templates;
  const wanted: Paths = blind ? new Map() : wantedPaths(plan.fields, plan.mappings);
  const added: Paths = exists(target) ? new Map([...wanted].filter(([path]) => !known.has(path))) : wanted;
  const mappings = {
    ...(!exists(target) && { date_detection: false, ...plan.mappings }),
    properties: propertiesOf(added, known),
  };

  if (exists(target)) {
    const fault = firstFault({ ...plan, mappings, settings: {} }, planned, target, known);
    if (fault) throw new Problem('bad_source', fault);
  }
  return { mappings, changes: added.size > 0 };
}

function firstFault(plan: Plan, planned: Target, target: Target, known: Paths): string | undefined {
  const actual = new Map(mappedFields(plan.fields).map(({ field, path }) => [field, known.get(path)]));
  const withActual = (field: Field): Field => ({
    ...field,
    mapping: actual.get(field) ?? field.mapping,
    fields: field.fields?.map(withActual),
  });

  // The files were judged by their own types and values, which the plan does not keep. So a finding counts only
  // where the same merged type drew none from the mapping that was planned.
  const schema = plan.fields.map(({ column, type }) => ({ name: column, type }));
  const bentIn = (fields: Field[], place: Target) =>
    checker({ ...plan, fields }, place)(schema).filter(({ kind }) => kind === 'bent');
  const accepted = new Map(bentIn(plan.fields, planned).map(({ field }) => [field.key, field.mapping.type]));
  const fresh = bentIn(plan.fields.map(withActual), target).find(
    ({ field }) => accepted.get(field.key) !== field.mapping.type,
  );
  return targetProblems(plan, target)[0] ?? fresh?.message;
}
