/** What is worth knowing about a plan. */
import type { PlanOptions } from '../../../common/options';
import type { Field, Json, Plan } from '../../../common/plan';
import { elementType } from '../../../common/values';
import { allFields, mappedFields } from './field_tree';
import { asJson, flatSettings, isJson, pathsOf, UNMAPPED } from './mappings';
import { isLocalTime, scalarsOf } from '../columns/schema';
import { exists, nounOf, originOf, type Target } from './target';
import { DERIVED_SOURCE, rewritesSource } from './vectors';

/** A few names for a sentence. */
export function listed(names: string[]): string {
  const shown = names.slice(0, 5).map((name) => `"${name}"`);
  return shown.join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}

export function targetNotices(plan: Plan, target: Target): string[] {
  const { name, templates, indices } = target;
  const noun = nounOf(target);
  const known = pathsOf(target.mappings);
  const fields = mappedFields(plan.fields);
  const unmapped = fields.filter(({ field }) => field.mapping.type === UNMAPPED);
  const added = fields.filter(({ field, path }) => field.mapping.type !== UNMAPPED && !known.has(path));
  const unsearchable = unmapped.filter(({ field }) => elementType(field.type).kind !== 'null');
  const [addedPaths, unsearchablePaths] = [added, unsearchable].map((some) => some.map(({ path }) => path));
  const gain =
    added.length === 0
      ? 'no new fields'
      : `${added.length} new field${added.length > 1 ? 's' : ''}: ${listed(addedPaths)}`;

  const notices = [
    exists(target) && `The ${noun} "${name}" exists, and gets ${gain}.`,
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

export function zoneNotices(fields: Field[]): string[] {
  const assumed = allFields(fields).filter(
    ({ include, timeZone, type }) => include && !timeZone && scalarsOf(type).some(isLocalTime),
  );
  if (assumed.length === 0) return [];
  return [
    `Times in ${listed(assumed.map(({ key }) => key))} have no zone, so OpenSearch reads them as UTC. Name a time zone if they are local.`,
  ];
}

/** OpenSearch leaves a parameter out of a mapping where it has its default. */
const DEFAULTS: Json = {
  ...{ index: true, doc_values: true, enabled: true, coerce: true, dynamic: true },
  ...{ store: false, ignore_malformed: false, fielddata: false, eager_global_ordinals: false },
};

/** The dotted names of what `wanted` sets, and `actual` lacks or has otherwise. */
function differences(wanted: Json, actual: Json): string[] {
  const text = (value: unknown) =>
    [value]
      .flat()
      .map((each) => (isJson(each) ? JSON.stringify(each) : String(each)))
      .join();
  return Object.entries(wanted).flatMap(([name, value]) => {
    if (isJson(value)) return differences(value, asJson(actual[name])).map((inner) => `${name}.${inner}`);
    return text(value) === text(actual[name] ?? DEFAULTS[name]) ? [] : name;
  });
}

/** What the user's mappings and settings ask of a target that keeps its own. */
export function ignoredOptions({ mappings = {}, settings = {} }: PlanOptions, target: Target): string[] {
  const { properties: _, ...root } = mappings;
  const known = pathsOf(target.mappings);
  const ignored = [
    ...[...pathsOf(mappings)].flatMap(([path, mapping]) => {
      const actual = known.get(path);
      return actual ? differences(mapping, actual).map((name) => `${name} of "${path}"`) : [];
    }),
    ...differences(root, target.mappings),
    ...differences(flatSettings(settings), target.settings),
  ];
  if (ignored.length === 0) return [];
  return [
    `Not applied, because ${originOf(target)} keeps its own mappings and settings: ${ignored.join(', ')}. Load into a new index to get them.`,
  ];
}

export function rewriteWarnings(plan: Plan, target: Target): string[] {
  const paths = new Map([...pathsOf(target.mappings), ...pathsOf(plan.mappings)]);
  if (!rewritesSource(paths, { ...target.settings, ...plan.settings })) return [];
  return [`With ${DERIVED_SOURCE}, OpenSearch writes each number again: 1.50 comes back as 1.5.`];
}
