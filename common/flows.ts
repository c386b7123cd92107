/** A flow: the one schema of the form, the YAML file and the stored recipe; and what a flow reports. */
import * as z from 'zod';
import { FOLDER_DEFAULTS as FOLDER, HTTP_DEFAULTS as HTTP, MERGE_DEFAULTS as MERGE } from './flow_defaults';
import { planOptions, readOptions } from './options';
import { IF_TAKEN, OUTPUT_FORMATS, outputFaults, writeOptions, type Sizes, type Written } from './outputs';
import { processorStep } from './processors';
import type { Counts, FileReport } from './report';
import { bytesOf, millisecondsOf } from './units';
import type { Diagnostic, Remedy } from './problem';

const text = z.string().max(4096);
/** In the Expression Language. YAML reads `5` and `true` as other types, so those are taken as text. */
const expression = z.union([
  z.string().max(10_000),
  z.number().transform(String),
  z.boolean().transform(String),
]);
const attributes = z.record(text.min(1), expression);
const duration = z
  .string()
  .refine((value) => millisecondsOf(value) >= 0, 'must be a time, such as 30s, 5m or 2h');
const size = z
  .union([z.string(), z.number().transform(String)])
  .refine((value) => bytesOf(value) >= 0, 'must be a size, such as 500KB or 2GB');

/** A folder in a configured root. For `parquet-ingest run` the root may be left out, and `directory` is a path. */
const folder = { root: text.min(1).optional(), directory: text.default(FOLDER.directory) };

const schedule = z.strictObject({ cron: text.max(200).min(1), timeZone: text.max(100).default('UTC') });

const folderSource = z
  .strictObject({
    type: z.literal('folder'),
    ...folder,
    recursive: z.boolean().default(FOLDER.recursive),
    /**
     * Regular expressions for the whole name, and for the whole path of the sub-folder that a file is in.
     * The first has the default of `defaultFileFilter`.
     */
    fileFilter: text.min(1).optional(),
    pathFilter: text.min(1).optional(),
    hiddenFiles: z.boolean().default(FOLDER.hiddenFiles),
    interval: duration
      .refine((value) => !(millisecondsOf(value) < 100), 'must be 100ms or more')
      .default(FOLDER.interval),
    /** In place of `interval` and `filesPerPoll`: at these times, it takes all that is there. */
    schedule: schedule.optional(),
    filesPerPoll: z.number().int().min(1).max(10_000).default(FOLDER.filesPerPoll),
    minAge: duration.optional(),
    maxAge: duration.optional(),
    minSize: size.optional(),
    maxSize: size.optional(),
    /** How long a file must stay unchanged before it is read. */
    settleTime: duration
      .refine((value) => !(millisecondsOf(value) > millisecondsOf('1d')), 'must be a day at most')
      .default(FOLDER.settleTime),
    /** The same, before a file that cannot show that it is whole is moved or deleted, or an empty one is read. */
    quietTime: duration.optional(),
    order: z.enum(['oldest', 'newest']).default(FOLDER.order),
    after: z.enum(['keep', 'move', 'delete']).default(FOLDER.after),
    moveTo: z.strictObject(folder).optional(),
    /** With `after: delete`: also delete a file whose rows are in the index as those of another file. */
    dropCopies: z.boolean().optional(),
  })
  .refine(({ after, moveTo }) => (after === 'move') === (moveTo !== undefined), {
    path: ['moveTo'],
    message: 'goes together with "after: move"',
  });

const httpSource = z.strictObject({
  type: z.literal('http'),
  /** Roles that may post to this flow, beside `allowedRoles`. They may do nothing else. */
  senderRoles: z.array(text.min(1)).max(100).default([]),
  maxSize: size.default(HTTP.maxSize),
  /** How much may wait, failed files included, before a post is answered with 429. */
  queueFiles: z.number().int().min(1).max(10_000).default(HTTP.queueFiles),
  queueSize: size.default(HTTP.queueSize),
});

const rules = z.strictObject({
  /** `original`: the last match wins. `clone`: one copy for each match. */
  policy: z.enum(['original', 'clone']).default('original'),
  defaults: attributes.default({}),
  rules: z
    .array(z.strictObject({ name: text.min(1), when: z.array(expression).max(100), set: attributes }))
    .max(200)
    .default([]),
});

/** A file goes to every destination whose `when` holds, or that has none. */
const choice = { name: text.min(1).optional(), when: expression.optional() };

const indexDestination = z.strictObject({
  type: z.literal('index'),
  ...choice,
  ...planOptions.shape,
  /** Default: the file's name, as in a load. */
  index: expression.optional(),
  onChange: z.enum(['hold', 'replace', 'append']).optional(),
  allowShrink: z.boolean().optional(),
  /** Makes the index equal the newest file or data set, or all files of the folder, in place of loading each. */
  sync: z
    .strictObject({
      to: z.enum(['newest', 'all']),
      swap: z.boolean().optional(),
      removeOthers: z.boolean().optional(),
    })
    .optional(),
});

/** Waiting files become one as soon as any of these is reached. */
const merge = z.strictObject({
  files: z.number().int().min(1).max(10_000).default(MERGE.files),
  size: size.default(MERGE.size),
  age: duration.default(MERGE.age),
  /** For the `original` format: files of any kind, end to end or in an archive. Default: lines of text. */
  as: z.enum(['bytes', 'zip']).optional(),
  /** For a file that has changed since it was merged. Default: `hold`. */
  onChange: z.enum(['hold', 'append']).optional(),
});

const folderDestination = z
  .strictObject({
    type: z.literal('folder'),
    ...choice,
    ...folder,
    /**
     * Inside `directory`, which it cannot leave. Here `filename` is that of what is written: it has the
     * format's ending, and for a merge a part that no other has.
     */
    path: expression.default('${filename}'),
    format: z.enum(['original', ...OUTPUT_FORMATS]).default('original'),
    ...writeOptions.shape,
    merge: merge.optional(),
    /** For a name that other content has. */
    ifTaken: z.enum(IF_TAKEN).default('fail'),
  })
  .superRefine((destination, context) => {
    const { root, directory, path } = destination;
    const faults = outputFaults(destination);
    if (root !== undefined && /[^./]/.test(directory) && path.startsWith('/'))
      faults.push(['path', "starts at the root's top, so leave out either its slash or the directory"]);
    if (destination.merge?.as && destination.format !== 'original')
      faults.push(['format', 'must be original with merge.as']);
    for (const [key, message] of faults) context.addIssue({ code: 'custom', path: [key], message });
  });

const alerts = z.strictObject({
  stuckAfter: duration.optional(),
  /** The longest time between two files. */
  expectEvery: duration.optional(),
  /** A file must have arrived `within` so long before each of these times. Default: half the gap between them. */
  expectBy: schedule.extend({ within: duration.optional() }).optional(),
});

export const flow = z.strictObject({
  version: z.literal(1).default(1),
  name: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, 'must be up to 64 lower-case letters, digits, - and _'),
  description: text.optional(),
  source: z.discriminatedUnion('type', [folderSource, httpSource]),
  /** For every file. */
  read: readOptions.optional(),
  rules: rules.prefault({}),
  processors: z.array(processorStep).max(50).default([]),
  destinations: z
    .array(z.discriminatedUnion('type', [indexDestination, folderDestination]))
    .min(1)
    .max(50),
  alerts: alerts.optional(),
});

/** With every default filled in. */
export type Flow = z.output<typeof flow>;
/** As a user writes it. */
export type FlowInput = z.input<typeof flow>;
export type FolderSource = z.output<typeof folderSource>;
export type HttpSource = z.output<typeof httpSource>;
export type Schedule = z.output<typeof schedule>;
export type Rules = z.output<typeof rules>;
export type IndexDestination = z.output<typeof indexDestination>;
export type FolderDestination = z.output<typeof folderDestination>;
export type Destination = IndexDestination | FolderDestination;

/** The API takes a flow in either form: give one of the two. */
export interface FlowGiven {
  flow?: FlowInput;
  yaml?: string;
}

export interface FlowForms {
  flow: Flow;
  yaml: string;
}

export type FlowStage = 'source' | 'rules' | 'processors' | 'destinations' | 'after';

/** `failed` is the failure queue. `unmatched` files met no destination's condition. Both can be retried. */
export type FlowFileState = 'queued' | 'working' | 'merging' | 'done' | 'failed' | 'unmatched';

export interface FlowFile {
  id: string;
  path: string;
  bytes: number;
  state: FlowFileState;
  /** Where and why it failed. */
  stage?: FlowStage;
  reason?: string;
  /** It failed because it has changed since it was loaded. A retry with `onChange` settles that. */
  held?: boolean;
  /** The choices that a retry has, where a load has held it. */
  remedies?: Remedy[];
  attempts: number;
  /** Of the first attempt, which `now()` stays at; and of the last change. */
  foundAt: string;
  changedAt: string;
  /** From the source, before rules. */
  attributes: Record<string, string>;
  /** The run that last loaded it. */
  run?: string;
  after?: 'moved' | 'deleted';
  /** The root and directory that it was moved to. */
  movedTo?: string;
  outputs?: FlowOutput[];
}

/** What a folder destination was given. The sizes of a merge are those of all its files. */
export interface FlowOutput extends Written {
  /** Its position among the flow's destinations. */
  destination: number;
  /** Its root and directory, which `path` lies in. */
  folder?: string;
  /** How many files were merged into it. */
  merged?: number;
  /** Other content has the name, and was left there. */
  skipped?: boolean;
}

/** Files that have left each stage since the flow was created, over all instances. */
export interface FlowCounts {
  source: number;
  /** Copies, under the `clone` policy. */
  rules: number;
  processors: number;
  /** In the order of the flow's destinations. */
  destinations: number[];
  /** In the same order: what folder destinations were given. */
  sizes: Sizes[];
  /** Moved or deleted. */
  after: number;
  rows: Counts;
}

/** `failed` includes held files. */
export type AlertKind = 'failed' | 'unmatched' | 'stuck' | 'late';

/** Why a flow needs a person. The message has no value of any row. */
export interface Attention {
  kind: AlertKind;
  message: string;
}

export interface FlowStatus {
  /** `running` also while no instance is at work on it: see `instances`. */
  state: 'running' | 'stopped';
  /** A "run once" is asked for and not finished. */
  once: boolean;
  /** Processes at work on it now. */
  instances: number;
  counts: FlowCounts;
  /** Files by state. `queued` includes those that a poll saw and left for later. `settling` ones still change. */
  queue: Record<FlowFileState | 'settling', number>;
  /** Names the files that the last poll saw and the filter did not take. */
  passedOver?: Diagnostic;
  /** Empty when all is well. */
  attention: Attention[];
  lastArrivalAt?: string;
  /** Of a running flow with a schedule. */
  nextPollAt?: string;
  lastPollAt?: string;
  lastError?: { at: string; message: string };
}

export interface FlowView extends FlowForms {
  /** Give it back when saving, so that nobody's edit is overwritten unseen. */
  revision: number;
  savedBy: string;
  savedAt: string;
  status: FlowStatus;
}

export interface FlowCheck {
  subject: 'source' | 'cluster' | 'rights' | 'expressions' | 'processors' | 'destinations';
  /** Empty when all is well. */
  problems: string[];
}

/** What a flow would do with one file. */
export interface DryRunFile {
  path: string;
  bytes: number;
  problem?: string;
  /** One for each copy. With no targets, the copy is unmatched. */
  copies: Array<{
    attributes: Record<string, string>;
    /** `target` is the index or the path. `documents` are the first few, as JSON text. */
    targets: Array<{
      destination: number;
      target: string;
      problem?: string;
      documents?: string[];
      /** For a folder: what this file alone would become. Unset for one that is too large to try. */
      written?: Written;
      /** For a folder: its root and directory, and the columns of a converted file. */
      folder?: string;
      columns?: Array<{ name: string; type: string }>;
    }>;
  }>;
}

export interface DryRun {
  files: DryRunFile[];
  /** All that wait, of which `files` are the first. */
  total: number;
}

/** What `run --once --json` prints. */
export interface FlowReport {
  flow: string;
  /** The runs that this process made, and their files. */
  runs: string[];
  files: FileReport[];
  /** What it gave to folder destinations. */
  outputs: FlowOutput[];
  /** Failed and unmatched files, up to 1,000 of each. */
  setAside: FlowFile[];
  status: FlowStatus;
}

/** The answer to a posted file. */
export interface Receipt {
  id: string;
  bytes: number;
  /** The flow had this file already, and nothing was added. */
  repeated: boolean;
}
