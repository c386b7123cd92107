/** Builds a plan, with its problems and notices. */
import { keyColumns, keyName } from '../../../common/keys';
import type { Field, Json, Plan } from '../../../common/plan';
import type { Diagnostic, Notice } from '../../../common/problem';
import { typeName } from '../../../common/values';
import { planChanges } from './change_rules';
import { allFields, missingPaths, singleFields } from './field_tree';
import { type PlanInput, planFields } from './fields';
import { bytesRecord } from './mapper';
import { asJson, flatSettings, pathsOf, propertiesOf } from './mappings';
import { ignoredOptions, rewriteWarnings, targetNotices, zoneNotices } from './notices';
import { planPoints, pointOffers } from './points';
import { isOursToCreate, type Target } from './target';
import { exceededLimits, targetProblems } from './target_rules';
import { vectorSettings } from './vectors';

export interface DraftPlan {
  plan: Plan;
  problems: Diagnostic[];
  notices: Notice[];
  /** What the report of a load repeats for each file, since not every load has a preview. */
  warnings: string[];
}

export function buildPlan(input: PlanInput): DraftPlan {
  const { options, target, knn } = input;
  const { fields: columns, problems, notices } = planFields(input);
  const points = planPoints(columns, options, target);
  const fields = [...columns, ...points.added];
  const key = keyColumns(options.id);
  const { operation = 'create', pipeline, mappings: given = {}, settings = {} } = options;
  const { properties: _, ...rootOptions } = given;
  const ours = isOursToCreate(target);
  const known = pathsOf(target.mappings);
  const added = missingPaths(fields, given, ours ? new Map() : known);
  const { changes, ...ofChanges } = planChanges(options, columns);

  const plan: Plan = {
    ...{ index: target.name, fields, id: keyName(key), operation, pipeline },
    ...(key.length > 1 && { key }),
    ...(changes && { changes }),
    mappings: { ...(ours && newRoot(rootOptions, fields, target)), properties: propertiesOf(added, known) },
    settings: ours ? flatSettings(settings) : {},
  };
  if (ours) {
    Object.assign(plan.settings, vectorSettings(added, { ...target.settings, ...plan.settings }, knn));
    notices.push(...raiseLimits(plan, target));
  }

  const stops = [...idProblems(plan), ...ofChanges.stops, ...targetProblems(plan, target)].map((message) => ({
    code: 'plan_refused',
    message,
  }));
  return {
    plan,
    problems: [...problems, ...points.problems, ...stops],
    notices: [
      ...targetNotices(plan, target),
      ...ofChanges.notices,
      ...notices,
      ...zoneNotices(fields),
      ...pointOffers(columns, options),
    ],
    warnings: [...(ours ? [] : ignoredOptions(options, target)), ...rewriteWarnings(plan, target)],
  };
}

/** A new index's own mapping options. */
function newRoot(given: Json, fields: Field[], { mappings }: Target): Json {
  const record = bytesRecord(fields);
  return {
    date_detection: mappings.date_detection ?? false,
    ...given,
    ...(record && { _meta: { ...asJson(given._meta ?? mappings._meta), ...record } }),
  };
}

/** Raises the limits that the user has not set, and returns a notice for each. */
function raiseLimits(plan: Plan, target: Target): string[] {
  return exceededLimits(plan, target)
    .filter(({ setting }) => !(setting in plan.settings))
    .map(({ setting, needed, raised, what }) => {
      plan.settings[setting] = raised;
      return `The index needs ${needed} ${what}, so ${setting} is raised to ${raised}.`;
    });
}

function idProblems({ id, key = keyColumns(id), operation, fields }: Plan): string[] {
  if (id === undefined) return operation === 'index' ? ['The operation "index" needs an id column.'] : [];
  return key.flatMap((column) => keyColumnProblems(column, fields));
}

function keyColumnProblems(id: string, fields: Field[]): string[] {
  const field = allFields(fields).find(({ key }) => key === id);
  if (!field) return [];
  if (!field.include)
    return [
      `"${id}" cannot be both left out and the id: each document's id would show its value. Keep it, choose another id, or mask it with a hash in a flow.`,
    ];
  if (['list', 'map', 'struct', 'geometry'].includes(field.type.kind)) {
    return [`"${id}" cannot be the id: it is ${typeName(field.type)}.`];
  }
  return singleFields(fields).includes(field)
    ? []
    : [`"${id}" cannot be the id: it lies in a list or a map.`];
}
