/** Puts a plan together, and says what stops it. */
import type { Field, Json, Plan, PlanPreview } from '../../../common/plan';
import { typeName, type ValueType } from '../../../common/values';
import { allFields, type Evidence, mappedFields, planFields } from './fields';
import {
  flatSettings,
  asJson,
  isOff,
  isOn,
  type Paths,
  pathsOf,
  propertiesOf,
  subfieldsOf,
  UNMAPPED,
} from './mappings';
import { ancestorsOf } from './names';
import { typesWithin } from './schema';
import { exists, isOursToCreate, nounOf, originOf, type Target } from './target';

export interface Draft {
  plan: Plan;
  problems: PlanPreview['problems'];
  notices: string[];
}

export function buildPlan(evidence: Evidence): Draft {
  const { options, target } = evidence;
  const { fields, problems } = planFields(evidence);
  const notices: string[] = [];
  const wanted = wantedPaths(fields, options.mappings ?? {});
  const known = pathsOf(target.mappings);
  const added: Paths = exists(target) ? new Map([...wanted].filter(([path]) => !known.has(path))) : wanted;

  const { properties: _, ...rootOptions } = options.mappings ?? {};
  const defaults = target.mappings.date_detection === undefined && { date_detection: false };
  const mappings = {
    ...(!exists(target) && { ...defaults, ...rootOptions }),
    properties: propertiesOf(added, known),
  };
  const settings = isOursToCreate(target) ? flatSettings(options.settings ?? {}) : {};
  const { id, operation = 'create', pipeline } = options;
  const plan: Plan = { index: target.name, fields, id, operation, pipeline, mappings, settings };

  if (isOursToCreate(target)) {
    for (const { setting, needed, raised, what } of exceededLimits(plan, target)) {
      if (setting in settings) continue;
      settings[setting] = raised;
      notices.push(`The index needs ${needed} ${what}, so ${setting} is raised to ${raised}.`);
    }
    if ([...added.values()].some(({ type }) => type === 'knn_vector')) settings['index.knn'] ??= true;
  } else if (Object.keys({ ...options.settings, ...(exists(target) && rootOptions) }).length > 0) {
    notices.push(
      `Settings${exists(target) ? ' and index-wide mapping options' : ''} are not applied: those of ${originOf(target)} stay as they are.`,
    );
  }

  const stops = [...idProblems(plan), ...targetProblems(plan, target)];
  problems.push(...stops.map((message) => ({ message })));
  return { plan, problems, notices: [...targetNotices(plan, target), ...notices, ...zoneNotices(fields)] };
}

/** All that the documents need mapped, and whatever else `mappings` has. */
export function wantedPaths(fields: Field[], mappings: Json): Paths {
  const own = mappedFields(fields).filter(({ field }) => field.mapping.type !== UNMAPPED);
  const paths: Paths = new Map(own.map(({ field, path }) => [path, field.mapping]));
  for (const [path, mapping] of pathsOf(mappings)) if (!paths.has(path)) paths.set(path, mapping);
  return paths;
}

/** The depth limit also applies to the arrays on the way to a value, inside a flat_object too. */
function listDepth(type: ValueType): number {
  if (type.kind === 'struct') return Math.max(0, ...type.fields.map((field) => listDepth(field.type)));
  if (type.kind === 'map') return listDepth(type.value);
  return type.kind === 'list' ? 1 + listDepth(type.element) : 0;
}

function exceededLimits(plan: Plan, target: Target) {
  const paths = [...new Map([...pathsOf(target.mappings), ...pathsOf(plan.mappings)])];
  const most = (counts: number[]) => counts.reduce((a, b) => Math.max(a, b), 0);
  const fields = paths.reduce((sum, [, mapping]) => sum + 1 + subfieldsOf(mapping).size, 0);
  const depth = most([
    ...paths.map(
      ([path, { type }]) => ancestorsOf(path).length + (type === 'object' || type === 'nested' ? 2 : 1),
    ),
    ...plan.fields.filter((field) => field.include).map((field) => listDepth(field.type)),
  ]);
  const settings = { ...target.settings, ...plan.settings };
  return [
    {
      setting: 'index.mapping.total_fields.limit',
      standard: 1000,
      needed: fields,
      // With room for the columns that later files add.
      raised: Math.ceil(fields / 1000 + 0.5) * 1000,
      what: 'fields, counting objects and subfields',
    },
    { setting: 'index.mapping.depth.limit', standard: 20, needed: depth, raised: depth + 10, what: 'levels' },
  ]
    .map((limit) => ({ ...limit, allowed: Number(settings[limit.setting] ?? limit.standard) }))
    .filter(({ needed, allowed }) => needed > allowed);
}

function idProblems({ id, operation, fields }: Plan): string[] {
  if (id === undefined) return operation === 'index' ? ['The operation "index" needs an id column.'] : [];
  const single = (level: Field[]): Field[] =>
    level.flatMap((field) => (field.type.kind === 'struct' ? single(field.fields ?? []) : field));
  const field = allFields(fields).find(({ key }) => key === id);
  if (!field) return [];
  if (['list', 'map', 'struct', 'geometry'].includes(field.type.kind)) {
    return [`"${id}" cannot be the id: it is ${typeName(field.type)}.`];
  }
  return single(fields).includes(field) ? [] : [`"${id}" cannot be the id: it lies in a list or a map.`];
}

/** What stops the plan whichever file is loaded. */
export function targetProblems(plan: Plan, target: Target): string[] {
  const root = { ...target.mappings, ...plan.mappings };
  const settings = { ...target.settings, ...plan.settings };
  const subject = `The ${nounOf(target)} "${target.name}"`;
  const spread = target.timestampField !== undefined || target.indices.length > 1;
  const problems = [
    target.problem,
    isOff(asJson(root._source).enabled) &&
      `${subject} has _source disabled, so the values would not be kept.`,
    isOn(settings['index.derived_source.enabled']) &&
      `${subject} derives _source from what it indexes, so the values would not be kept exactly.`,
    isOn(asJson(root._routing).required) &&
      `${subject} requires a routing value for each document, and rows have none.`,
    isOn(settings['index.append_only.enabled']) &&
      `${subject} is append-only and takes no document ids, so a repeated write would double rows.`,
    plan.operation === 'index' &&
      spread &&
      `${subject} takes only the operation "create": a document in one of its older indices cannot be overwritten.`,
    ...exceededLimits(plan, target).map(
      ({ setting, needed, allowed, what }) =>
        `${subject} would need ${needed} ${what}, but its ${setting} is ${allowed}. Raise that setting, or leave columns out.`,
    ),
  ];
  return problems.filter((problem): problem is string => typeof problem === 'string');
}

/** A few names for a sentence. */
export function listed(names: string[]): string {
  const shown = names.slice(0, 5).map((name) => `"${name}"`);
  return shown.join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}

function targetNotices(plan: Plan, target: Target): string[] {
  const { name, templates, indices } = target;
  const noun = nounOf(target);
  const known = pathsOf(target.mappings);
  const fields = mappedFields(plan.fields);
  const unmapped = fields.filter(({ field }) => field.mapping.type === UNMAPPED);
  const added = fields.filter(({ field, path }) => field.mapping.type !== UNMAPPED && !known.has(path));
  const unsearchable = unmapped.filter(({ field }) => typesWithin(field.type).pop()?.kind !== 'null');
  const [addedPaths, unsearchablePaths] = [added, unsearchable].map((some) => some.map(({ path }) => path));
  const gain =
    added.length === 0
      ? 'no new fields'
      : `${added.length} new field${added.length > 1 ? 's' : ''}: ${listed(addedPaths)}`;

  const notices = [
    exists(target) && `The ${noun} "${name}" exists. Rows are added to it, with ${gain}.`,
    target.kind === 'alias' && `It writes to the index "${indices[0].name}".`,
    !exists(target) &&
      !templates &&
      'You may not read index templates. What they add to the index is checked once it is created, before the first write.',
    !exists(target) && templates?.length && `The ${noun} "${name}" is created from ${originOf(target)}.`,
    (noun === 'data stream' || indices.length > 1) &&
      added.length > 0 &&
      'New fields are mapped in the present write index. Add them to the index template to keep their types after a rollover.',
    unsearchable.length > 0 && `Not mapped, so not searchable: ${listed(unsearchablePaths)}.`,
  ];
  return notices.filter((notice): notice is string => typeof notice === 'string');
}

function zoneNotices(fields: Field[]): string[] {
  const assumed = allFields(fields).filter(
    ({ include, timeZone, type, fields: members }) =>
      include &&
      !timeZone &&
      !members &&
      typesWithin(type).some((each) => each.kind === 'timestamp' && !each.utc),
  );
  if (assumed.length === 0) return [];
  return [
    `Times in ${listed(assumed.map(({ key }) => key))} have no zone, so OpenSearch reads them as UTC. Name a time zone if they are local.`,
  ];
}
