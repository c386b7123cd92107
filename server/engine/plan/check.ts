/** Checks one file's columns against a plan and its target. */
import type { Field, Plan } from '../../../common/plan';
import { type Column, elementType, typeName, type ValueType } from '../../../common/values';
import { hasMappedMembers } from './field_tree';
import { type Mismatch, mismatch } from './compatibility';
import {
  asJson,
  dynamicRule,
  isOff,
  isOn,
  isOpenObject,
  matchesPattern,
  type Paths,
  pathsOf,
  UNMAPPED,
} from './mappings';
import { ancestorsOf } from './names';
import { addressOf, innermostType, joinPath, membersOf, place } from '../columns/schema';
import { originOf, type Target } from './target';
import { DERIVED_SOURCE, isAlteredByRewrite, rewritesSource } from './vectors';

export interface Finding extends Omit<Mismatch, 'why'> {
  field: Field;
  address: string;
  /** For `lossy`, a sentence. For `partial`, what happens to which values. */
  message: string;
}

const USE_NEW_INDEX =
  ' A field keeps its type, so load all the files together into a new index, or rename this column.';

/** One plan is checked against many schemas. */
export function checker(plan: Plan, target: Target): (schema: Column[]) => Finding[] {
  const known = pathsOf(target.mappings);
  const paths: Paths = new Map([...known, ...pathsOf(plan.mappings)]);
  const root = { ...target.mappings, ...plan.mappings };
  const settings = { ...target.settings, ...plan.settings };
  const origin = originOf(target);
  const rewrites = rewritesSource(paths, settings);

  function blocker(field: Field, path: string, type: ValueType): string | undefined {
    if (rewrites && !hasMappedMembers(field) && isAlteredByRewrite(type, field.mapping))
      return `would lose digits: ${origin} rebuilds _source from its vectors. Use an index with ${DERIVED_SOURCE} set to false, as a load creates one`;
    const dots = ancestorsOf(path).slice(ancestorsOf(path).length - ancestorsOf(field.name).length);
    for (const ancestor of dots) {
      const { type: found = 'object' } = paths.get(ancestor) ?? {};
      if (found !== 'object') return `needs "${ancestor}" to be an object, but ${origin} maps it as ${found}`;
    }
    const ignored = dots.some((ancestor) => isOff(paths.get(ancestor)?.enabled));
    if (field.mapping.type === UNMAPPED && !ignored) {
      const strict = dynamicRule(path, paths, root.dynamic).startsWith('strict');
      if (strict) return `is not in ${origin}, which is strict. Choose a type to add it, or leave it out`;
    }
    return isDropped(path, hasMappedMembers(field), root._source)
      ? `would be lost: ${origin} leaves it out of _source`
      : undefined;
  }

  /** A map in an ordinary object: each key is a field, mapped already or left to dynamic mapping. */
  function keysAsFields(path: string, value: ValueType): Mismatch | undefined {
    for (const [key, mapping] of paths) {
      const member = key.startsWith(`${path}.`) && !isOpenObject(mapping);
      const found = member ? mismatch({ type: value }, mapping, settings) : undefined;
      if (found?.kind === 'lossy')
        return { kind: 'lossy', why: `"${key}" is ${mapping.type}, and ${found.why}` };
    }
    const rule = dynamicRule(`${path}.key`, paths, root.dynamic);
    if (rule === 'false') return undefined;
    if (rule === 'strict') return { kind: 'partial', why: 'keys that it does not know' };
    const inner = elementType(value);
    const guessed =
      ['string', 'boolean', 'null'].includes(inner.kind) || !mismatch({ type: inner }, { type: 'long' });
    if (guessed && !root.dynamic_templates && !isOn(root.numeric_detection)) {
      return { kind: 'partial', why: 'keys that cannot become fields of their own' };
    }
    return { kind: 'lossy', why: 'each key would become a field of a guessed type' };
  }

  return (schema) => {
    const findings: Finding[] = [];
    const visit = (
      columns: Column[],
      fields: Field[],
      parent?: { address: string; path: string; repeated: boolean },
    ) => {
      const byAddress = new Map(
        fields.map((field) => [addressOf(parent?.address ?? '', field.column, field.occurrence), field]),
      );
      for (const { type, fitsLong, inferred, address } of place(columns, parent?.address)) {
        const field = byAddress.get(address);
        if (!field?.include || type.kind === 'null') continue;
        const { mapping, bytes } = field;
        const path = joinPath(parent?.path, field.name);
        const repeated = parent?.repeated || type.kind === 'list';
        const column = `Column "${field.key}" (${typeName(type)})`;

        const blocked = blocker(field, path, type) ?? shapeClash(type, field);
        if (blocked) {
          findings.push({ kind: 'lossy', field, address, message: `${column} ${blocked}.` });
          continue;
        }
        const unnamed = isOpenObject(mapping) && valuesUnderAnyKey(elementType(type));
        const found = unnamed
          ? keysAsFields(path, unnamed)
          : mismatch({ type, fitsLong, inferred, bytes, repeated }, mapping, settings);
        if (found) {
          const where = `${mapping.type} field "${path}"${known.has(path) ? ` of ${origin}` : ''}`;
          const ignored =
            isOn(mapping.ignore_malformed ?? settings['index.mapping.ignore_malformed']) &&
            mapping.type !== 'keyword';
          const message =
            found.kind === 'lossy'
              ? `${column} does not fit the ${where}: ${found.why}.${inferred && known.has(path) ? USE_NEW_INDEX : ''}`
              : `${found.why} are ${ignored ? 'kept, but not indexed' : 'rejected with their rows'}`;
          findings.push({ kind: found.kind, clearedBy: found.clearedBy, field, address, message });
        }
        if (hasMappedMembers(field)) {
          visit(membersOf(type) ?? [], field.fields ?? [], {
            address,
            path,
            repeated: repeated && mapping.type !== 'nested',
          });
        }
      }
    };
    visit(schema, plan.fields);
    return findings;
  };
}

/** Set for objects whose members the schema does not name. */
function valuesUnderAnyKey(type: ValueType): ValueType | undefined {
  if (type.kind === 'json' && type.holds === 'objects') return { kind: 'json', holds: 'anything' };
  return type.kind === 'map' ? type.value : undefined;
}

/** A chosen type can resolve a conflict between two kinds of plain values, but not one with a struct. */
function shapeClash(type: ValueType, field: Field): string | undefined {
  const { kind } = innermostType(type);
  const clashes = kind !== 'null' && (kind === 'struct') !== (field.fields !== undefined);
  return clashes ? `is ${typeName(field.type)} in another file` : undefined;
}

/** Whether the mapping's `_source` rules leave a field out. An object is checked member by member. */
function isDropped(path: string, hasMembers: boolean, source: unknown): boolean {
  const { includes = [], excludes = [] } = asJson(source);
  const [kept, dropped] = [includes, excludes].map((patterns) => [patterns].flat().map(String));
  const covers = (pattern: string) =>
    [...ancestorsOf(path), path].some((each) => matchesPattern(pattern, each));
  if (dropped.some(covers)) return true;
  return (
    !hasMembers &&
    (dropped.some((pattern) => pattern.startsWith(`${path}.`)) || (kept.length > 0 && !kept.some(covers)))
  );
}
