/** Ways to walk a plan's fields. */
import type { Field, Json } from '../../../common/plan';
import { elementType } from '../../../common/values';
import { isOpenObject, type Paths, pathsOf, UNMAPPED } from './mappings';
import { joinPath } from '../columns/schema';

export function allFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...allFields(field.fields ?? [])]);
}

/** The fields that have one plain value a row: no container, and inside no list or map. */
export function singleFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => {
    if (field.type.kind === 'struct') return singleFields(field.fields ?? []);
    return ['list', 'map', 'geometry'].includes(field.type.kind) ? [] : field;
  });
}

export const excludedKeys = (fields: Field[]) =>
  allFields(fields).flatMap(({ key, include }) => (include ? [] : key));

export function hasMappedMembers({ mapping, type }: Field): boolean {
  return isOpenObject(mapping) && elementType(type).kind === 'struct';
}

/** The included fields that have a place of their own in a mapping, parents first, with their paths there. */
export function mappedFields(fields: Field[], parent?: string): Array<{ field: Field; path: string }> {
  return fields
    .filter((field) => field.include)
    .flatMap((field) => {
      const path = joinPath(parent, field.name);
      return [{ field, path }, ...(hasMappedMembers(field) ? mappedFields(field.fields ?? [], path) : [])];
    });
}

/** The paths of `fields` and of `mappings` that are not `present`. */
export function missingPaths(fields: Field[], mappings: Json, present: Paths): Paths {
  const own = mappedFields(fields).filter(({ field }) => field.mapping.type !== UNMAPPED);
  const paths: Paths = new Map(own.map(({ field, path }) => [path, field.mapping]));
  for (const [path, mapping] of pathsOf(mappings)) if (!paths.has(path)) paths.set(path, mapping);
  for (const path of present.keys()) paths.delete(path);
  return paths;
}
