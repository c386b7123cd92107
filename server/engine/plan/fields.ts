/** Turns a schema into a plan's fields: their names, mappings and ways of writing. */
import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field } from '../../../common/plan';
import type { Diagnostic, Notice } from '../../../common/problem';
import { type Column, typeName } from '../../../common/values';
import { hasMappedMembers } from './field_tree';
import { mismatch } from './compatibility';
import { choicesFor, FLAT_ENTRY_BYTES, type ColumnInfo } from './infer';
import { Mapper, type FieldMapping } from './mapper';
import { type Level, nameSiblings, type Naming } from './names';
import { emptyProfile, type Profiles } from './profile';
import {
  isLocalTime,
  joinPath,
  keysOf,
  membersOf,
  place,
  type PlacedColumn,
  scalarsOf,
  typesWithin,
} from '../columns/schema';
import { isOn } from './mappings';
import { isOursToCreate, originOf, type Target } from './target';
import { isVector, type Knn, VECTOR_LENGTH } from './vectors';

export interface PlanInput {
  /** Merged over the plan's files. */
  schema: Column[];
  profiles: Profiles;
  options: PlanOptions;
  target: Target;
  knn: Knn;
}

interface Parent {
  address?: string;
  path?: string;
  level: Level;
  include: boolean;
  repeated: boolean;
  timeZone?: string;
  /** At the level `unmapped`: the mapping type that covers all that is inside. */
  cover?: string;
}

type FieldColumn = PlacedColumn & { key: string; override: FieldOverride; include: boolean };

export function planFields({ schema, profiles, options, target, knn }: PlanInput) {
  const problems: Diagnostic[] = [];
  const notices: Notice[] = [];
  const hasVectors = knn !== 'absent';
  const takesVectors = isOursToCreate(target) || isOn(target.settings['index.knn']);
  const keys = keysOf(schema);
  const overrides = new Map(Object.entries(options.fields ?? {}));
  const mapper = new Mapper(target, options);

  function planMembers(columns: Column[], parent: Parent): Field[] {
    const members = place(columns, parent.address).map((column) => {
      const key = keys.get(column.address) ?? column.name;
      const override = overrides.get(key) ?? {};
      return { ...column, key, override, chosen: override.name, include: override.include !== false };
    });
    return nameSiblings(members, parent.level).map((naming, at) => planField(members[at], naming, parent));
  }

  function planField(member: FieldColumn, { name, renamed, problem }: Naming, parent: Parent): Field {
    const { key, override, address, type, fitsLong, occurrence } = member;
    const path = joinPath(parent.path, name);
    const zone = override.timeZone ?? parent.timeZone;
    const column: ColumnInfo = {
      name: member.name,
      type,
      fitsLong,
      profile: profiles.get(address) ?? emptyProfile(),
      repeated: parent.repeated || type.kind === 'list',
      timeZone: scalarsOf(type).some(isLocalTime) ? zone : undefined,
    };
    const decided = mapper.decide(path, column, override, parent.cover);
    const { mapping, reason, bytes } = decided;
    const { analyzer } = override;
    const field: Field = {
      ...{ key, column: member.name, occurrence, name, renamed, type, reason, bytes },
      mapping: analyzer && decided.by !== 'index' ? { ...mapping, analyzer } : mapping,
      include: parent.include && member.include,
      choices:
        decided.by === 'index' || parent.cover
          ? []
          : choicesFor({ ...column, bytes }, hasVectors && takesVectors),
      timeZone: column.timeZone,
    };

    if (field.include) {
      const messages = [problem, overrideProblem(decided, member, column)];
      for (const message of messages)
        if (message) problems.push({ code: 'invalid_choice', message, field: key });
      const isEmbedding = field.choices.includes('knn_vector') && column.profile.longestList >= VECTOR_LENGTH;
      if (isEmbedding && decided.by === 'default' && mapping.type !== 'knn_vector') {
        notices.push({
          code: 'vector_offer',
          message: `"${key}" holds lists of ${column.profile.longestList} numbers, as embeddings do.`,
          field: key,
          remedies: [{ label: 'Search it by k-NN', option: 'type', field: key, value: 'knn_vector' }],
        });
      }
      if (mapping.type === 'flat_object' && column.profile.longestEntry > FLAT_ENTRY_BYTES) {
        notices.push(
          `"${key}" has very long entries. A flat_object rejects the row of one over 32,766 bytes.`,
        );
      }
    }

    const members = membersOf(type);
    if (!members) return field;
    const open = !parent.cover && hasMappedMembers(field);
    const fields = planMembers(members, {
      ...{ address, path, include: field.include, timeZone: zone },
      level: open ? 'object' : 'unmapped',
      repeated: mapping.type !== 'nested' && column.repeated === true,
      cover: open ? undefined : mapping.type,
    });
    return { ...field, fields };
  }

  /** Why the user's overrides for a field cannot be applied. */
  function overrideProblem(
    { mapping, reason, requested, by, bytes }: FieldMapping,
    member: FieldColumn,
    column: ColumnInfo,
  ) {
    const { key, type, override } = member;
    if (requested && requested !== mapping.type)
      return `"${key}" cannot become ${requested}: it is ${mapping.type}. ${reason}`;
    if (override.analyzer && mapping.type !== 'text')
      return `"${key}" is ${mapping.type}. Only a text field can be given an analyzer.`;
    if (override.analyzer && by === 'index' && override.analyzer !== (mapping.analyzer ?? 'standard'))
      return `"${key}" cannot get the analyzer ${override.analyzer}: it is mapped already. ${reason}`;
    if (override.timeZone && !typesWithin(type).some(isLocalTime)) {
      return `"${key}" is ${typeName(type)}. Only a timestamp with no zone can be given one.`;
    }
    if (by !== 'user') return undefined;
    if (mapping.type === 'knn_vector' && !hasVectors) {
      return `"${key}" cannot become knn_vector: the cluster has no k-NN plugin.`;
    }
    if (mapping.type === 'knn_vector' && !takesVectors)
      return `"${key}" cannot become knn_vector: ${originOf(target)} lacks index.knn, which only a new index can get.`;
    if (override.type === 'knn_vector' && !isVector(column))
      return `"${key}" cannot become knn_vector: that needs lists of floats, all of one length up to 16,000.`;
    // A pipeline may convert the values, which is checked for each file.
    const loss = options.pipeline ? undefined : mismatch({ ...column, bytes }, mapping, target.settings);
    const certain = loss?.kind === 'lossy' && !loss.clearedBy;
    return certain
      ? `"${key}" is ${typeName(type)} and cannot become ${mapping.type}: ${loss.why}.`
      : undefined;
  }

  const root: Parent = { level: 'root', include: true, repeated: false, timeZone: options.timeZone };
  return { fields: planMembers(schema, root), problems, notices };
}
