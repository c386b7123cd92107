/** Decides a field's mapping. An existing index has the first say, then the user, a template, and the data. */
import type { FieldOverride, PlanOptions } from '../../../common/options';
import type { Field, Json } from '../../../common/plan';
import { elementType } from '../../../common/values';
import { dynamicMapping } from './dynamic_templates';
import { bytesFormOf } from './fit';
import { type Decision, infer, mappingAs, type Subject, withoutCoercion } from './infer';
import { asJson, dynamicRule, isOff, type Paths, pathsOf, UNMAPPED } from './mappings';
import { ancestorsOf } from './names';
import { joinPath, scalarsOf } from '../columns/schema';
import { isOursToCreate, originOf, type Target } from './target';

export interface Ruling extends Decision, Pick<Field, 'bytes'> {
  by: 'index' | 'user' | 'default';
  /** The type that the user asked for. */
  wish?: string;
}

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

  /** `cover` is the type of a field above, where that one takes all that is inside it. */
  decide(path: string, subject: Subject, override: FieldOverride, cover?: string): Ruling {
    const { bytes, open } = this.bytesForm(path, subject, override);
    const ruling: Ruling = cover
      ? { mapping: { type: cover }, reason: 'It has no mapping of its own inside its parent.', by: 'default' }
      : this.rule(path, { ...subject, bytes }, override);
    const wish = override.type ?? this.given.get(path)?.type;
    return { ...ruling, wish, bytes: (open && bytesFormOf(ruling.mapping)) || bytes };
  }

  /** It is `open` where a mapping may still settle it otherwise. */
  private bytesForm(path: string, { type, profile }: Subject, override: FieldOverride) {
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

  private rule(path: string, subject: Subject, { type }: FieldOverride): Ruling {
    const [known, given] = [this.known.get(path), this.given.get(path)];
    const theirs = known && { mapping: known, reason: `As ${originOf(this.target)} maps it.` };
    if (theirs && !isOursToCreate(this.target)) return { ...theirs, by: 'index' };
    if (given)
      return { mapping: withoutCoercion(given, subject), reason: 'Given in the mappings.', by: 'user' };
    if (type) {
      const counted = type.startsWith('date') && elementType(subject.type).kind === 'integer';
      const reason = `Your choice.${counted ? ' Numbers are read as milliseconds since 1970.' : ''}`;
      return { mapping: mappingAs(type, subject), reason, by: 'user' };
    }
    return { ...(theirs ?? this.forNewField(path, subject)), by: 'default' };
  }

  private forNewField(path: string, subject: Subject): Decision {
    const inferred = infer(subject);
    if (inferred.mapping.type === UNMAPPED) return inferred;
    const unmapped = (reason: string) => ({ mapping: { type: UNMAPPED }, reason });
    const ancestors = ancestorsOf(path).map(
      (ancestor) => this.given.get(ancestor) ?? this.known.get(ancestor),
    );
    if (ancestors.some((ancestor) => isOff(ancestor?.enabled)))
      return unmapped('It lies in a disabled object.');

    const rule = dynamicRule(path, this.known, this.target.mappings.dynamic);
    const dynamic = dynamicMapping(this.dynamicTemplates, path, subject.type, inferred.mapping);
    if (dynamic && (rule === 'true' || rule.endsWith('allow_templates'))) {
      return { mapping: dynamic.mapping, reason: `By the dynamic template "${dynamic.template}".` };
    }
    if (rule === 'true') return inferred;
    return unmapped(
      `New fields are not mapped in ${originOf(this.target)} (dynamic: ${rule}). Choose a type to add it.`,
    );
  }
}
