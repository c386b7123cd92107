/** A flow's processors: lists them, checks a flow's steps, and puts a file through them. */
import { createHash } from 'crypto';
import { readFile } from 'fs/promises';
import type { Limits } from '../../../../common/limits';
import { messageOf, Problem } from '../../../../common/problem';
import type { ProcessorSpec, ProcessorsConfig, ProcessorStep } from '../../../../common/processors';
import { slices } from '../../basics/batching';
import type { Scope } from '../expressions/subjects';
import type { tryLastEdit } from '../open_part';
import type { Entry } from '../../sources/entry';
import { hasRevision } from '../../sources/stamps';
import { Scratch } from '../../stores/local/scratch';
import { isOutage } from '../../stores/problems';
import { compile } from '../expressions';
import { BUILT_INS, type BuiltIn } from './built_in';
import type { localCopy } from './custom/local_copy';
import { Modules, type Module } from './custom/modules';
import { Sandbox, type SandboxJob } from './custom/sandbox';
import { columnsNamedBy, type Edit } from '../../sources/processing';
import { propertyFaults, resolveProperties, type Properties } from './properties';

interface EditThread {
  call(job: 'tryLastEdit', ...input: Parameters<typeof tryLastEdit>): ReturnType<typeof tryLastEdit>;
  call(job: 'localCopy', ...input: Parameters<typeof localCopy>): ReturnType<typeof localCopy>;
}

export interface ProcessorsOptions {
  config: ProcessorsConfig;
  limits: Limits;
  /** The worker bundle, which is also the program that custom processors run in. */
  workerFile: string;
  workers: { use<T>(work: (thread: EditThread) => Promise<T>): Promise<T> };
}

export interface Processed {
  /** To plan, load or deliver in place of the file. It needs no plan options: its parts carry the steps. */
  entry: Entry;
  attributes: Map<string, string>;
  /** Deletes what custom processors wrote. Call it once `entry` is no longer read. It never fails. */
  release(): Promise<void>;
}

const PARTS_IN_JOB = 250;
const NO_BYTES =
  'it works on rows, but a folder is to get the original bytes; give that destination a format';

const NOT_ITS_BYTES =
  'Its Delta table deletes rows or maps columns in it, so its bytes are not its rows. ' +
  'Give folder destinations a format, and use only processors that work on rows.';

const NO_KEY = 'a custom processor gets no secrets, so it must come before a mask that hashes';

const stepName = ({ type }: ProcessorStep, at: number) => `Processor ${at + 1} (${type})`;

export class Processors {
  private readonly sandbox: Sandbox;
  private readonly modules: Modules;

  constructor(private readonly options: ProcessorsOptions) {
    this.sandbox = new Sandbox(options.workerFile, options.config, options.limits);
    const taken = BUILT_INS.map(({ spec }) => spec.name);
    this.modules = new Modules(options.config.directory, this.sandbox, taken);
  }

  /** The built-in processors, then the folder's. A module that cannot be used has a `problem`. */
  async describe(): Promise<ProcessorSpec[]> {
    return [...BUILT_INS, ...(await this.modules.list())].map(({ spec }) => spec);
  }

  /** The text of the custom processors among these steps. */
  async sourcesOf(steps: ProcessorStep[]): Promise<string[]> {
    const custom = steps.filter(({ type }) => !BUILT_INS.some(({ spec }) => spec.name === type));
    const modules = custom.length > 0 ? await this.modules.list() : [];
    const used = modules.filter(({ spec }) => custom.some(({ type }) => type === spec.name));
    return Promise.all(used.map(({ file }) => readFile(file, 'utf8')));
  }

  /** Whether one of these steps works on a file's bytes, and not on its rows. */
  async takeBytes(steps: ProcessorStep[]): Promise<boolean> {
    const specs = steps.length > 0 ? await this.describe() : [];
    return specs.some(({ name, takes }) => takes === 'content' && steps.some(({ type }) => type === name));
  }

  /** What is wrong with these steps. `needsBytes`: a folder gets the result as it is. */
  async check(steps: ProcessorStep[], { needsBytes = false } = {}): Promise<string[]> {
    const faults: string[] = [];
    let tookRecords = false;
    let hashes = false;
    for (const [at, step] of steps.entries()) {
      try {
        const processor = await this.find(step);
        const { takes } = processor.spec;
        if (takes === 'records' && needsBytes) throw new Error(NO_BYTES);
        if (takes === 'content' && tookRecords) {
          throw new Error('it works on bytes, so it must come before the processors that work on rows');
        }
        tookRecords ||= takes === 'records';
        if ('edit' in processor) validateEdit(processor, step.properties, this.options.config);
        else if (hashes) throw new Error(NO_KEY);
        hashes ||= step.type === 'mask' && step.properties.method === 'hash';
      } catch (error) {
        faults.push(`${stepName(step, at)}: ${sentence(error)}`);
      }
    }
    return faults;
  }

  /**
   * Runs the custom steps to their end, and notes the built-in ones on the entry's parts. The source is only
   * read. A failure is a `Problem` of kind `bad_source` that names the step, unless a store is down. An abort
   * throws the signal's reason.
   */
  async apply(
    steps: ProcessorStep[],
    entry: Entry,
    scope: Scope,
    { needsBytes = false, signal }: { needsBytes?: boolean; signal?: AbortSignal } = {},
  ): Promise<Processed> {
    const faults = entry.problem ? [entry.problem] : await this.check(steps, { needsBytes });
    if (faults.length > 0) throw new Problem('bad_source', faults.join(' '));
    if (entry.parts.some(hasRevision) && (needsBytes || (await this.takeBytes(steps))))
      throw new Problem('bad_source', NOT_ITS_BYTES);
    const scratch = new Scratch();
    const recipe = createHash('sha256');
    let done = { entry, attributes: new Map(scope.attributes) };
    for (const [at, step] of steps.entries()) {
      try {
        signal?.throwIfAborted();
        const processor = await this.find(step);
        recipe.update(JSON.stringify([step, 'code' in processor && processor.code]));
        const current = { attributes: done.attributes, now: scope.now };
        const properties = resolveProperties(processor.spec.properties, step.properties, current);
        if ('edit' in processor) {
          done.entry = await this.withEdit(
            done.entry,
            processor.edit(properties, this.options.config),
            !properties.optional,
          );
        } else {
          const input = await this.onThisMachine(done.entry, scratch);
          const job = { ...current, module: processor.file, properties, entry: done.entry, input };
          done = await this.sandbox.run(job, await scratch.folder(), signal);
        }
      } catch (error) {
        await scratch.remove();
        signal?.throwIfAborted();
        if (isOutage(error)) throw error;
        throw new Problem('bad_source', `${stepName(step, at)}: ${sentence(error)}`);
      }
    }
    const digest = recipe.digest('base64url');
    const parts = done.entry.parts.map((part) =>
      part.processing ? { ...part, processing: { ...part.processing, recipe: digest } } : part,
    );
    return { ...done, entry: { ...done.entry, parts }, release: () => scratch.remove() };
  }

  private async onThisMachine({ store, parts }: Entry, scratch: Scratch): Promise<SandboxJob['input']> {
    if (store.kind === 'local') return { store, parts };
    const directory = await scratch.folder();
    return this.options.workers.use((thread) => thread.call('localCopy', { store, parts }, directory));
  }

  /** The step's processor, if it is usable and the step's properties suit it. */
  private async find({ type, properties }: ProcessorStep): Promise<BuiltIn | Module> {
    const named = ({ spec }: BuiltIn | Module) => spec.name === type;
    const found = BUILT_INS.find(named) ?? (await this.modules.list()).find(named);
    if (!found) {
      const hint = this.options.config.directory
        ? ''
        : '. Custom ones need processors.directory in the config';
      throw new Error(`there is no processor of that name${hint}`);
    }
    const fault = found.spec.problem ?? propertyFaults(found.spec.properties, properties).join('; ');
    if (fault) throw new Error(fault);
    return found;
  }

  /** A misspelt column would let through what was to be dropped, so one that no part has is a failure. */
  private async withEdit(entry: Entry, edit: Edit, needsColumns: boolean): Promise<Entry> {
    const { workers, limits } = this.options;
    const parts = entry.parts.map((part) => ({
      ...part,
      processing: { ...part.processing, edits: [...(part.processing?.edits ?? []), edit] },
    }));
    const missing = new Set(needsColumns && parts.length > 0 ? columnsNamedBy(edit) : []);
    for (const some of slices(parts, PARTS_IN_JOB, () => 1)) {
      const found = await workers.use((thread) => thread.call('tryLastEdit', entry.store, some, limits));
      for (const column of found) missing.delete(column);
    }
    if (missing.size > 0) throw new Error(`there is no column "${[...missing].join('" or "')}"`);
    return { ...entry, parts };
  }
}

/** Builds the edit to find its errors early, unless it needs a file's attributes. */
function validateEdit({ spec, edit }: BuiltIn, given: Properties, config: ProcessorsConfig): void {
  const needsAttributes = spec.properties.some(
    ({ name, type }) => type === 'expression' && !compile(String(given[name] ?? '')).constant,
  );
  if (!needsAttributes)
    edit(resolveProperties(spec.properties, given, { attributes: new Map(), now: 0 }), config);
}

const sentence = (error: unknown) => messageOf(error).replace(/\.?$/, '.');
