/** Decides each field's name and mapping. The index has the first say, then the user, a template, the data. */
import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field, PlanPreview } from '../../../common/plan';
import { type Column, elementType, typeName } from '../../../common/values';
import { dynamicMapping } from './dynamic_templates';
import { bytesFormOf, misfit } from './fit';
import { choicesFor, type Decision, infer, mappingAs, type Subject, withoutCoercion } from './infer';
import { isOff, isOpenObject, type Mapping, type Paths, pathsOf, UNMAPPED } from './mappings';
import { ancestorsOf, type Level, nameSiblings } from './names';
import { emptyProfile, type Profiles } from './profile';
import { innermostType, joinPath, keysOf, membersOf, place, typesWithin } from './schema';
import { exists, originOf, type Target } from './target';

export interface Evidence {
  /** Merged over the plan's files. */
  schema: Column[];
  profiles: Profiles;
  options: PlanOptions;
  target: Target;
  /** Whether the cluster has `knn_vector`. */
  hasVectors: boolean;
}

type Source = 'target' | 'user' | 'inferred' | 'parent';
type Sourced = Decision & { source: Source };

interface Parent {
  address?: string;
  path?: string;
  level: Level;
  include: boolean;
  repeated: boolean;
  timeZone?: string;
  /** The type that covers all that is inside it, at the level `unmapped`. */
  cover?: string;
}

export function planFields(evidence: Evidence): { fields: Field[]; problems: PlanPreview['problems'] } {
  const { schema, profiles, options, target, hasVectors } = evidence;
  const problems: PlanPreview['problems'] = [];
  const keys = keysOf(schema);
  const overrides = new Map(Object.entries(options.fields ?? {}));
  const mapper = new Mapper(target, options);

  function plan(columns: Column[], parent: Parent): Field[] {
    const placed = place(columns, parent.address).map((column) => {
      const key = keys.get(column.address) ?? column.name;
      const override: FieldOverride = overrides.get(key) ?? {};
      return { ...column, key, override, chosen: override.name, include: override.include !== false };
    });
    const namings = nameSiblings(placed, parent.level);

    return placed.map(({ key, override, address, type, fitsLong, ...column }, at): Field => {
      const { name, renamed, problem: nameProblem } = namings[at];
      const path = joinPath(parent.path, name);
      const include = parent.include && column.include;
      const complain = (message?: string) => message && include && problems.push({ message, field: key });
      const inner = innermostType(type);
      const zone = override.timeZone ?? parent.timeZone;
      const subject: Subject = {
        type,
        fitsLong,
        profile: profiles.get(address) ?? emptyProfile(),
        repeated: parent.repeated || type.kind === 'list',
        timeZone: inner.kind === 'timestamp' && !inner.utc ? zone : undefined,
      };
      subject.bytes = bytesFormFor(subject, override);

      const { mapping, reason, source }: Sourced = parent.cover
        ? { mapping: { type: parent.cover }, reason: `Kept as a part of "${parent.path}".`, source: 'parent' }
        : mapper.decide(path, subject, override);
      if (inner.kind === 'bytes' && inner.length === undefined)
        subject.bytes = bytesFormOf(mapping) ?? subject.bytes;

      complain(nameProblem);
      const wish = override.type ?? mapper.given.get(path)?.type ?? mapping.type;
      if (wish !== mapping.type) complain(`"${key}" cannot become ${wish}: it is ${mapping.type}. ${reason}`);
      if (override.timeZone && !typesWithin(type).some((each) => each.kind === 'timestamp' && !each.utc)) {
        complain(`"${key}" is ${typeName(type)}. Only a timestamp with no zone can be given one.`);
      }
      if (mapping.type === 'knn_vector' && !hasVectors && source === 'user') {
        complain(`"${key}" cannot become knn_vector: the cluster has no k-NN plugin.`);
      }
      const harm =
        source === 'user' && !options.pipeline ? misfit(subject, mapping, target.settings) : undefined;
      if (harm?.kind === 'bent' && harm.exactUpTo === undefined) {
        complain(`"${key}" is ${typeName(type)} and cannot become ${mapping.type}: ${harm.why}.`);
      }

      const members = membersOf(type);
      const open = source !== 'parent' && isOpenObject(mapping) && elementType(type).kind === 'struct';
      const settled = source === 'parent' || (exists(target) && mapper.known.has(path));
      return {
        key,
        column: column.name,
        occurrence: column.occurrence,
        name,
        renamed,
        type,
        include,
        mapping,
        reason,
        choices: settled ? [] : choicesFor(subject, hasVectors),
        bytes: subject.bytes,
        timeZone: subject.timeZone,
        fields:
          members &&
          plan(members, {
            address,
            path,
            include,
            level: open ? 'object' : 'unmapped',
            repeated: mapping.type !== 'nested' && subject.repeated === true,
            timeZone: zone,
            cover: open ? undefined : mapping.type,
          }),
      };
    });
  }

  const fields = plan(schema, { level: 'root', include: true, repeated: false, timeZone: options.timeZone });
  return { fields, problems };
}

/** A string column gets `text` where another file stores the same column as bare bytes. */
function bytesFormFor({ type, profile }: Subject, override: FieldOverride): Field['bytes'] {
  const inner = innermostType(type);
  if (inner.kind === 'string') return 'text';
  if (inner.kind !== 'bytes') return undefined;
  const readable = profile.unprintable === 0 && (profile.texts > 0 || override.type !== undefined);
  return inner.length === undefined && readable && override.type !== 'binary' ? 'text' : 'base64';
}

/** The `dynamic` rule in force for a new field: that of its nearest object that has one. */
export function dynamicRule(path: string, known: Paths, rootRule: unknown): string {
  const rules = [rootRule, ...ancestorsOf(path).map((ancestor) => known.get(ancestor)?.dynamic)];
  return String(rules.filter((rule) => rule !== undefined).pop() ?? true);
}

class Mapper {
  readonly known: Paths;
  readonly given: Paths;
  private readonly dynamicTemplates: unknown;

  constructor(
    private readonly target: Target,
    options: PlanOptions,
  ) {
    this.known = pathsOf(target.mappings);
    this.given = pathsOf(options.mappings ?? {});
    this.dynamicTemplates = [options.mappings?.dynamic_templates, target.mappings.dynamic_templates].flat();
  }

  decide(path: string, subject: Subject, override: FieldOverride): Sourced {
    const known = this.known.get(path);
    const theirs = known && this.fromTarget(known, `As ${originOf(this.target)} maps it.`);
    if (theirs && exists(this.target)) return theirs;
    return this.fromUser(path, subject, override) ?? theirs ?? this.forNewField(path, subject);
  }

  private fromTarget(mapping: Mapping, reason: string): Sourced {
    return { mapping, reason, source: 'target' };
  }

  private fromUser(path: string, subject: Subject, { type }: FieldOverride): Sourced | undefined {
    const given = this.given.get(path);
    if (given)
      return { mapping: withoutCoercion(given, subject), reason: 'Given in the mappings.', source: 'user' };
    if (!type) return undefined;
    const unit = type.startsWith('date') && elementType(subject.type).kind === 'integer';
    const reason = unit ? 'Your choice. Numbers are read as milliseconds since 1970.' : 'Your choice.';
    return { mapping: mappingAs(type, subject), reason, source: 'user' };
  }

  private forNewField(path: string, subject: Subject): Sourced {
    const inferred: Sourced = { ...infer(subject), source: 'inferred' };
    if (inferred.mapping.type === UNMAPPED) return inferred;
    const origin = originOf(this.target);

    const ancestors = ancestorsOf(path).map(
      (ancestor) => this.given.get(ancestor) ?? this.known.get(ancestor),
    );
    if (ancestors.some((ancestor) => isOff(ancestor?.enabled))) {
      return this.fromTarget({ type: UNMAPPED }, 'Kept, not searched: it lies in a disabled object.');
    }
    const rule = dynamicRule(path, this.known, this.target.mappings.dynamic);
    const dynamic = dynamicMapping(this.dynamicTemplates, path, subject.type, inferred.mapping);
    if (dynamic && (rule === 'true' || rule.endsWith('allow_templates'))) {
      return this.fromTarget(dynamic.mapping, `By the dynamic template "${dynamic.template}".`);
    }
    if (rule === 'true') return inferred;
    return this.fromTarget(
      { type: UNMAPPED },
      `New fields are not mapped in ${origin} (dynamic: ${rule}). Choose a type to add it.`,
    );
  }
}

export interface MappedField {
  field: Field;
  /** In the document. */
  path: string;
}

/** The included fields that have a place of their own in a mapping, parents first. */
export function mappedFields(fields: Field[], parent?: string): MappedField[] {
  return fields
    .filter((field) => field.include)
    .flatMap((field) => {
      const path = joinPath(parent, field.name);
      return [{ field, path }, ...(hasMappedMembers(field) ? mappedFields(field.fields ?? [], path) : [])];
    });
}

export function hasMappedMembers({ mapping, type }: Field): boolean {
  return isOpenObject(mapping) && elementType(type).kind === 'struct';
}

export function allFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...allFields(field.fields ?? [])]);
}
