/** Plans the entries that share an index, and excludes those whose values the plan would alter. */
import { setImmediate } from 'timers/promises';
import type { Limits } from '../../../common/limits';
import type { PlanOptions } from '../../../common/options';
import type { Plan, Shards } from '../../../common/plan';
import { type Diagnostic, type Notice, Problem } from '../../../common/problem';
import type { Column, ValueType } from '../../../common/values';
import { groupBy } from '../basics/collections';
import { digest } from '../basics/digest';
import type { Cluster } from '../opensearch/cluster';
import { describeTarget } from '../opensearch/target';
import { readKnn, readPipeline } from '../opensearch/target_reads';
import type { DraftPlan } from '../plan/build';
import type { Finding } from '../plan/check';
import { mappedFields } from '../plan/field_tree';
import { indexNameProblem } from '../plan/index_name';
import { isOn, pathsOf } from '../plan/mappings';
import { mergeSchemas } from '../columns/merge';
import { addProfiles, profileAt, type Profiles } from '../plan/profile';
import { addressOf, isFloatList, keysOf, place, typesWithin } from '../columns/schema';
import { NUMBER_OF_SHARDS } from '../plan/shards';
import { type Target, unknownTarget } from '../plan/target';
import { PlanValidator, type Pipeline, pipelineNames, redirection } from '../plan/validator';
import { DERIVED_SOURCE, type Knn } from '../plan/vectors';
import type { Thread } from '../worker/pool';
import { wantedAsText, wantedAsTypes } from './as_text';
import { checkSamples } from './sampled_values';
import { shardsFor } from './shards';
import {
  addNotice,
  blame,
  type Inspector,
  MOST_SAMPLED_FILES,
  type PartFile,
  type PlannedEntry,
  spreadOf,
} from './inspector';

export interface PlannedGroup {
  /** The index name before this plan's own override. */
  key: string;
  index: string;
  /** Unset when no file can be read. */
  plan?: Plan;
  target?: Target;
  shards?: Shards;
  /** A digest of the options that change what a document holds. */
  shaping: string;
  entries: PlannedEntry[];
  /** What stops every entry. */
  problems: Diagnostic[];
  notices: Notice[];
}

interface GroupJob {
  key: string;
  entries: PlannedEntry[];
  files: PartFile[];
  options: PlanOptions;
  inspector: Inspector;
  thread: Thread;
  limits: Limits;
  cluster?: Cluster;
  glance: boolean;
}

export async function planGroup(job: GroupJob): Promise<PlannedGroup> {
  const { key, entries, options, cluster } = job;
  const index = options.index ?? key;
  const nameProblem = cluster && indexNameProblem(index);
  const problems: Diagnostic[] = nameProblem ? [{ code: 'index_name', message: nameProblem }] : [];
  const group = { key, index, shaping: shapingOf(options), entries, problems, notices: [] };
  for (const planned of entries)
    if (planned.entry.parts.length === 0) planned.problem ??= 'It holds no data files.';
  const planner = new GroupPlanner(job);
  if (planner.live().length === 0) return group;

  // The preview is where another index is chosen, so it must survive a refusal. A load pauses instead.
  const refused = (error: unknown) => {
    if (!(job.glance && error instanceof Problem && error.kind === 'forbidden')) throw error;
    problems.push(error.diagnostic);
    return unknownTarget(index);
  };
  const [target] = await Promise.all([
    cluster && !nameProblem ? describeTarget(cluster, index).catch(refused) : unknownTarget(index),
    planner.sample(),
  ]);
  await planner.settleGuesses(target);
  if (planner.live().length === 0) return { ...group, target };

  const pipelines: Pipeline[] = [];
  for (const name of pipelineNames(options, target)) {
    const found = cluster ? await readPipeline(cluster, name) : {};
    if (found) pipelines.push({ name, ...found });
    else problems.push({ code: 'unknown_pipeline', message: `There is no ingest pipeline "${name}".` });
  }
  problems.push(...pipelines.flatMap((pipeline) => redirection(pipeline, index) ?? []));
  const { warnings, ...draft } = await planner.plan(target, pipelines);
  for (const planned of entries) warnings.forEach((warning) => addNotice(planned, warning));
  const found = entries.map(({ entry }) => entry);
  const shards = cluster && (await shardsFor(found, target, { options, limits: job.limits, cluster }));
  if (shards?.chosen) draft.plan.settings[NUMBER_OF_SHARDS] = shards.count;
  return { ...group, ...draft, target, shards, problems: [...problems, ...draft.problems] };
}

function shapingOf({ timeZone, pipeline, fields = {}, points, orderBy, deleteWhen }: PlanOptions): string {
  const choices = Object.entries(fields)
    .filter(([, field]) => field.name ?? field.timeZone ?? field.include === false)
    .map(([key, field]) => digest(key, field.name, field.timeZone, field.include === false));
  const changes = (orderBy ?? deleteWhen) ? [[orderBy, deleteWhen]] : [];
  return digest(timeZone, pipeline, choices.sort(), ...(points ? [points] : []), ...changes);
}

/** Text or bytes, a map, or a list of floats: what its type alone cannot map. */
function needsSample(type: ValueType): boolean {
  return typesWithin(type).some(
    (each) => ['string', 'json', 'bytes', 'map'].includes(each.kind) || isFloatList(each),
  );
}

function holdsLongEntries(type: ValueType): boolean {
  return (
    type.kind !== 'struct' &&
    typesWithin(type).some(({ kind }) => ['string', 'json', 'bytes', 'geometry'].includes(kind))
  );
}

class GroupPlanner {
  private readonly profiles: Profiles = new Map();
  private readonly scannedMaps = new Set<string>();
  private knn?: Knn;

  constructor(private readonly job: GroupJob) {}

  live(): PartFile[] {
    return this.job.files.filter(({ owner }) => !owner.problem);
  }

  /** Evenly spaced files, and then the first file of any column that those lack. */
  async sample(): Promise<void> {
    const files = this.live();
    const chosen = spreadOf(files);
    const addresses = new Set<string>();
    const seen = new Set<Column[]>();
    const given = pathsOf(this.job.options.mappings ?? {});
    for (const file of [...chosen, ...files.filter(({ rows }) => rows > 0)]) {
      if (seen.has(file.schema)) continue;
      seen.add(file.schema);
      await setImmediate();
      const before = addresses.size;
      const keys = keysOf(file.schema);
      const typed = [...keys].flatMap(([address, key]) =>
        this.overrideOf(key)?.type || given.has(key) ? address : [],
      );
      for (const { type, address } of place(file.schema)) {
        const isWanted = needsSample(type) || typed.some((inner) => inner.startsWith(address));
        if (isWanted && this.overrideOf(keys.get(address))?.include !== false) addresses.add(address);
      }
      if (addresses.size > before && chosen.length < MOST_SAMPLED_FILES && !chosen.includes(file))
        chosen.push(file);
    }
    if (addresses.size === 0) return;
    for (const profiles of (await this.job.inspector.sample(chosen, [...addresses])).values())
      addProfiles(this.profiles, profiles);
  }

  async settleGuesses(target: Target): Promise<void> {
    const files = this.live();
    const schemas = [...new Set(files.map(({ schema }) => schema))];
    const asText = wantedAsText(schemas, this.job.options, target);
    const asTypes = wantedAsTypes(schemas, this.job.options, target);
    if (asText.length === 0 && !asTypes) return;
    await this.job.inspector.readAs(files, { asText, asTypes });
    this.profiles.clear();
    await this.sample();
  }

  /** Plans again after each exclusion, so that an excluded entry neither shapes the plan nor blocks another. */
  async plan(target: Target, pipelines: Pipeline[]): Promise<DraftPlan> {
    const { options, cluster, thread } = this.job;
    for (;;) {
      const files = this.live();
      const { schema, merged, conflicts } = await this.merge(files);
      const input = {
        schema,
        profiles: this.profiles,
        options,
        target,
        knn: await this.knnFor(schema, target),
      };
      // A data stream takes no setting from a plan, so it gets the cluster's default.
      if (target.kind === 'new_data_stream' && input.knn === 'derives')
        target.settings[DERIVED_SOURCE] ??= target.settings['index.knn'];
      const build = () => thread.call('buildPlan', input);
      let draft = await build();
      if (cluster && (await this.scanMaps(draft.plan, files))) draft = await build();

      const validator = new PlanValidator(draft.plan, target, pipelines);
      if (draft.problems.length === 0) await this.excludeLossy(merged, validator);
      if (draft.problems.length === 0 && this.live().length === files.length)
        await checkSamples(merged, this.job.inspector, { ...input, plan: draft.plan, validator });
      const left = this.live().length;
      if (left === files.length) for (const [file, conflict] of conflicts) blame(file, conflict);
      // With no file left, the plan stays, so that the user can leave out or rename what is in the way.
      if (left === files.length || left === 0)
        return { ...draft, notices: [...draft.notices, ...validator.notices()] };
    }
  }

  private overrideOf(key: string | undefined) {
    const { fields = {} } = this.job.options;
    return key !== undefined && Object.hasOwn(fields, key) ? fields[key] : undefined;
  }

  /** The earlier entry wins a conflict, unless the user has chosen that column's type or left it out. */
  private async merge(files: PartFile[]) {
    const absorbed = new Set<Column[]>();
    const conflicts = new Map<PartFile, Diagnostic>();
    const refused = new Set<PlannedEntry>();
    let schema: Column[] | undefined;
    let fallback: Column[] | undefined;

    for (const [owner, parts] of await groupBy(files, (file) => file.owner)) {
      let trial = schema;
      const tried = new Set<Column[]>();
      for (const file of parts) {
        if (absorbed.has(file.schema) || tried.has(file.schema)) continue;
        tried.add(file.schema);
        await setImmediate();
        const result = mergeSchemas(trial ?? [], file.schema);
        trial = result.columns;
        const open = result.conflicts.length > 0 && this.unresolved(result, file.schema);
        if (open && !refused.has(owner)) conflicts.set(file, open);
        if (open) refused.add(owner);
      }
      fallback ??= trial;
      if (refused.has(owner)) continue;
      schema = trial;
      tried.forEach((each) => absorbed.add(each));
    }
    return {
      schema: schema ?? fallback ?? [],
      merged: files.filter(({ owner }) => !refused.has(owner)),
      conflicts,
    };
  }

  private unresolved(
    { conflicts }: ReturnType<typeof mergeSchemas>,
    schema: Column[],
  ): Diagnostic | undefined {
    const keys = keysOf(schema);
    const resolved = (address: string) =>
      [...keys].some(([other, key]) => {
        const { include, type } = this.overrideOf(key) ?? {};
        return (other === address && type !== undefined) || (address.startsWith(other) && include === false);
      });
    const conflict = conflicts.find(({ address }) => !resolved(address));
    if (!conflict) return undefined;
    const field = keys.get(conflict.address);
    const message =
      `Column "${field}" is ${conflict.later} here, but ${conflict.earlier} in an earlier file ` +
      'for the same index. Choose a type that holds both, or leave the column out.';
    return { code: 'column_conflict', message, field };
  }

  /** The cluster is asked only where the answer matters. */
  private async knnFor(schema: Column[], { settings }: Target): Promise<Knn> {
    const { cluster, options } = this.job;
    if (!cluster) return 'derives';
    const matters =
      JSON.stringify(options).includes('knn') ||
      isOn(settings['index.knn']) ||
      schema.some(({ type }) => typesWithin(type).some(isFloatList));
    return matters ? (this.knn ??= await readKnn(cluster)) : 'absent';
  }

  /** One long entry would cost its row, so a sample is not enough to choose `flat_object`. */
  private async scanMaps({ fields }: Plan, files: PartFile[]): Promise<boolean> {
    const addresses = fields
      .filter((root) =>
        mappedFields([root]).some(
          ({ field }) =>
            field.mapping.type === 'flat_object' && field.choices.length > 0 && holdsLongEntries(field.type),
        ),
      )
      .map(({ column, occurrence }) => addressOf('', column, occurrence))
      .filter((address) => !this.scannedMaps.has(address));
    if (addresses.length === 0) return false;
    addresses.forEach((address) => this.scannedMaps.add(address));
    const found = await this.job.inspector.scan(files, addresses, this.job.glance);
    for (const profiles of found.values()) addProfiles(this.profiles, profiles);
    return true;
  }

  private async excludeLossy(files: PartFile[], validator: PlanValidator): Promise<void> {
    const toScan = new Map<PartFile[], Finding[]>();
    for (const [schema, alike] of await groupBy(files, (file) => file.schema)) {
      await setImmediate();
      const { problem, unproven } = validator.validate(schema);
      if (problem) alike.forEach((file) => blame(file, problem));
      else if (unproven.length > 0) toScan.set(alike, unproven);
    }
    // The excluded file may be what widened a type, so the scan waits for the next plan.
    if (files.some(({ owner }) => owner.problem)) return;
    for (const [alike, unproven] of toScan) await this.scanUnproven(alike, unproven);
  }

  /** Only the values can tell, for example, whether a double holds a column of 64-bit integers. */
  private async scanUnproven(files: PartFile[], unproven: Finding[]): Promise<void> {
    const addresses = place(files[0].schema)
      .map(({ address }) => address)
      .filter((root) => unproven.some(({ address }) => address.startsWith(root)));
    for (const [file, profiles] of await this.job.inspector.scan(files, addresses, this.job.glance)) {
      const broken = unproven.find(({ address, clearedBy }) => !clearedBy?.(profileAt(profiles, address)));
      if (broken) blame(file, { code: 'mapping_conflict', message: broken.message, field: broken.field.key });
    }
  }
}
