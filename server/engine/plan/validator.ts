/** Decides whether a plan can load files of one schema, and collects notices. */
import { keyColumns } from '../../../common/keys';
import type { PlanOptions } from '../../../common/options';
import type { Field, Plan } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { checker, type Finding } from './check';
import { allFields, mappedFields } from './field_tree';
import { asJson, flatSettings, isOn, pathsOf } from './mappings';
import { listed } from './notices';
import { keysOf } from '../columns/schema';
import { isOursToCreate, type Target } from './target';
import { rewritesSource } from './vectors';

type IndexOptions = Pick<PlanOptions, 'pipeline' | 'mappings' | 'settings'>;

export interface Pipeline {
  name: string;
  /** Its processors as JSON text, where they can be read. */
  definition?: string;
}

/** The pipelines that documents pass through: the user's or else the index's default, and its final one. */
export function pipelineNames(options: IndexOptions, target: Target): string[] {
  const settings = {
    ...target.settings,
    ...(isOursToCreate(target) && flatSettings(options.settings ?? {})),
  };
  return [options.pipeline ?? settings['index.default_pipeline'], settings['index.final_pipeline']].filter(
    (name): name is string => typeof name === 'string' && name !== '_none',
  );
}

/** Refuses a pipeline that is sure to change a document's id or index. One that only may is caught by the sender. */
export function redirection({ name, definition = '[]' }: Pipeline, index: string): Diagnostic | undefined {
  const processors = [JSON.parse(definition)].flat().flatMap((named) => Object.entries(asJson(named)));
  for (const [kind, given] of processors) {
    const { field, target_field: target, value, ...rest } = asJson(given);
    const isCertain =
      !rest.if &&
      !rest.ignore_failure &&
      !rest.ignore_missing &&
      !rest.ignore_empty_value &&
      rest.override !== false;
    const written = kind === 'date_index_name' ? '_index' : kind === 'set' ? field : target;
    if (!isCertain || !(written === '_id' || (written === '_index' && value !== index))) continue;
    const advice =
      written === '_id' ? 'Take ids from a column instead.' : 'Name the index in the load instead.';
    const message = `The ingest pipeline "${name}" sets ${written}, so rows could not be proven or undone. ${advice}`;
    return { code: 'pipeline_redirects', message };
  }
}

/** Whether a stored document can differ from the one that was sent, by a pipeline, or a filtered or derived source. */
export function changesDocuments(options: IndexOptions, target: Target): boolean {
  const { includes, excludes } = asJson(options.mappings?._source ?? target.mappings._source);
  const settings = { ...target.settings, ...flatSettings(options.settings ?? {}) };
  const paths = new Map([...pathsOf(target.mappings), ...pathsOf(options.mappings ?? {})]);
  const isDerived = isOn(settings['index.derived_source.enabled']) || rewritesSource(paths, settings);
  return pipelineNames(options, target).length > 0 || Boolean(includes ?? excludes) || isDerived;
}

export class PlanValidator {
  private readonly check: ReturnType<typeof checker>;
  /** Field keys, by what happens to some of their values. */
  private readonly partials = new Map<string, Set<string>>();

  constructor(
    private readonly plan: Plan,
    private readonly target: Target,
    private readonly pipelines: Pipeline[],
  ) {
    this.check = checker(plan, target);
  }

  /** `unproven` findings are dropped if a scan of the values shows no loss. */
  validate(schema: Column[]): { problem?: Diagnostic; unproven: Finding[] } {
    const lossy: Finding[] = [];
    for (const finding of this.check(schema)) {
      if (finding.kind === 'partial') this.addPartial(finding.field, finding.message);
      else if (!this.isProcessed(finding.field.name)) lossy.push(finding);
      else
        this.addPartial(
          finding.field,
          'the values do not fit the mapping as they are, and the pipeline is trusted to convert them',
        );
    }
    const certain = lossy.find(({ clearedBy }) => !clearedBy);
    const message = certain?.message ?? this.missingColumn(schema);
    return {
      problem:
        message === undefined ? undefined : { code: 'mapping_conflict', message, field: certain?.field.key },
      unproven: lossy,
    };
  }

  notices(): string[] {
    const partials = [...this.partials].map(([what, keys]) => `In ${listed([...keys])}, ${what}.`);
    const pipelines = this.pipelines.map(({ name }) =>
      this.target.kind === 'unknown'
        ? `The ingest pipeline "${name}" runs in the cluster, so it has not touched these documents.`
        : `Documents pass through the ingest pipeline "${name}". They are shown and checked as they enter it: ` +
          'what it adds, changes or drops is not checked, and _source holds its result.',
    );
    return [...partials, ...pipelines];
  }

  private addPartial({ key }: Field, what: string): void {
    this.partials.set(what, (this.partials.get(what) ?? new Set<string>()).add(key));
  }

  /** Whether a pipeline's processors mention the field, and so may give it another type. */
  isProcessed(name: string): boolean {
    const word = new RegExp(`(?<!\\w)${JSON.stringify(name).slice(1, -1).replace(/\W/g, '\\$&')}(?!\\w|":)`);
    return this.pipelines.some(({ definition = '' }) => word.test(definition));
  }

  private missingColumn(schema: Column[]): string | undefined {
    const { id, key = keyColumns(id), fields } = this.plan;
    const { timestampField, name } = this.target;
    if (id === undefined && timestampField === undefined) return undefined;
    const keys = new Set(keysOf(schema).values());
    const absent = key.find((column) => !keys.has(column));
    if (absent !== undefined) return `There is no column "${absent}" to take ids from.`;
    const { orderBy, deleteWhen } = this.plan.changes ?? {};
    if (orderBy && !keys.has(orderBy.column))
      return `There is no column "${orderBy.column}" to order rows by.`;
    if (deleteWhen && !keys.has(deleteWhen.column))
      return `There is no column "${deleteWhen.column}" to mark deletions.`;
    if (timestampField === undefined || this.isProcessed(timestampField)) return undefined;
    const found = mappedFields(fields).find(({ path }) => path === timestampField)?.field;
    if (found && keys.has(found.key) && found.type.kind !== 'list' && found.type.kind !== 'null')
      return undefined;
    const time = allFields(fields).find(({ type }) => type.kind === 'timestamp')?.key;
    return (
      `The data stream "${name}" needs the field "${timestampField}" in every row. ` +
      `Give that name to a column of times${time === undefined ? '' : `, such as "${time}"`}.`
    );
  }
}
