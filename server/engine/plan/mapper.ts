/** Decides a field's mapping. In order of precedence: an existing index, the user, a template, the data. */
import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field, Json } from '../../../common/plan';
import { dynamicMapping } from './dynamic_templates';
import { bytesFormOf } from './compatibility';
import { type MappingChoice, infer, mappingAs, type ColumnInfo, withoutCoercion } from './infer';
import { asJson, dynamicRule, isOff, type Paths, pathsOf, UNMAPPED } from './mappings';
import { ancestorsOf } from './names';
import { joinPath, scalarsOf } from '../columns/schema';
import { isOursToCreate, originOf, type Target } from './target';

export interface FieldMapping extends MappingChoice, Pick<Field, 'bytes'> {
  by: 'index' | 'user' | 'default';
  /** The type that the user asked for. */
  requested?: string;
}

const NUMBERS_AS = new Map<unknown, string>([
  ['epoch_second', ' By their size, the numbers are seconds since 1970.'],
  ['epoch_millis', ' By their size, the numbers are milliseconds since 1970.'],
  ['basic_date', ' The numbers are read as year, month and day.'],
]);

/** In `_meta`: how bytes are written where their mapping cannot say, as in a flat_object. Later files follow it. */
const BYTES_RECORD = 'parquet_ingest_bytes';

export function bytesRecord(fields: Field[]): Json | undefined {
  const entries = (level: Field[], parent?: string): Array<[string, string]> =>
    level.flatMap(({ name, type, bytes, mapping, fields: members = [] }) => {
      const path = joinPath(parent, name);
      const unsaid = bytes && !bytesFormOf(mapping) && scalarsOf(type).some(({ kind }) => kind === 'bytes');
      return [...(unsaid ? [[path, bytes] as [string, string]] : []), ...entries(members, path)];
    });
  const found = entries(fields);
  return found.length > 0 ? { [BYTES_RECORD]: Object.fromEntries(found) } : undefined;
}

export class Mapper {
  private readonly known: Paths;
  private readonly given: Paths;
  private readonly dynamicTemplates: unknown[];

  constructor(
    private readonly target: Target,
    options: PlanOptions,
  ) {
    this.known = pathsOf(target.mappings);
    this.given = pathsOf(options.mappings ?? {});
    this.dynamicTemplates = [options.mappings?.dynamic_templates, target.mappings.dynamic_templates].flat();
  }

  /** `cover` is the type of an ancestor that indexes its members itself, such as a flat_object. */
  decide(path: string, column: ColumnInfo, override: FieldOverride, cover?: string): FieldMapping {
    const { bytes, open } = this.bytesForm(path, column, override);
    const decided: FieldMapping = cover
      ? { mapping: { type: cover }, reason: 'It has no mapping of its own inside its parent.', by: 'default' }
      : this.rule(path, { ...column, bytes }, override);
    const requested = override.type ?? this.given.get(path)?.type;
    return { ...decided, requested, bytes: (open && bytesFormOf(decided.mapping)) || bytes };
  }

  /** It is `open` if the mapping may still override it. */
  private bytesForm(path: string, { type, profile }: ColumnInfo, override: FieldOverride) {
    const scalars = scalarsOf(type);
    const raw = scalars.flatMap((scalar) => (scalar.kind === 'bytes' ? scalar : []));
    const form = (bytes: Field['bytes'], open = false) => ({ bytes, open });
    // A string in one file may be bare bytes in another.
    if (raw.length === 0) return form(scalars.some(({ kind }) => kind === 'string') ? 'text' : undefined);
    if (raw.some(({ length }) => length !== undefined)) return form('base64');
    const recorded = asJson(asJson(this.target.mappings._meta)[BYTES_RECORD])[path];
    if (recorded === 'text' || recorded === 'base64') return form(recorded, true);
    const readable = profile.unprintable === 0 && (profile.texts > 0 || override.type !== undefined);
    return form(readable ? 'text' : 'base64', true);
  }

  private rule(path: string, column: ColumnInfo, { type }: FieldOverride): FieldMapping {
    const [known, given] = [this.known.get(path), this.given.get(path)];
    const theirs = known && { mapping: known, reason: `As ${originOf(this.target)} maps it.` };
    if (theirs && !isOursToCreate(this.target)) return { ...theirs, by: 'index' };
    if (given)
      return { mapping: withoutCoercion(given, column), reason: 'Given in the mappings.', by: 'user' };
    if (type) {
      const mapping = mappingAs(type, column);
      return { mapping, reason: `Your choice.${NUMBERS_AS.get(mapping.format) ?? ''}`, by: 'user' };
    }
    return { ...(theirs ?? this.forNewField(path, column)), by: 'default' };
  }

  private forNewField(path: string, column: ColumnInfo): MappingChoice {
    const inferred = infer(column);
    if (inferred.mapping.type === UNMAPPED) return inferred;
    const unmapped = (reason: string) => ({ mapping: { type: UNMAPPED }, reason });
    const ancestors = ancestorsOf(path).map(
      (ancestor) => this.given.get(ancestor) ?? this.known.get(ancestor),
    );
    if (ancestors.some((ancestor) => isOff(ancestor?.enabled)))
      return unmapped('It lies in a disabled object.');

    const rule = dynamicRule(path, this.known, this.target.mappings.dynamic);
    const dynamic = dynamicMapping(this.dynamicTemplates, path, column.type, inferred.mapping);
    if (dynamic && (rule === 'true' || rule.endsWith('allow_templates'))) {
      return { mapping: dynamic.mapping, reason: `By the dynamic template "${dynamic.template}".` };
    }
    if (rule === 'true') return inferred;
    return unmapped(
      `New fields are not mapped in ${originOf(this.target)} (dynamic: ${rule}). Choose a type to add it.`,
    );
  }
}
