/** What the ledger stores of flows. */
import type {
  AlertKind,
  Flow,
  FlowCounts,
  FlowFile,
  FlowFileState,
  FlowOutput,
  FlowStatus,
  FolderDestination,
} from '../../../common/flows';
import type { Sizes } from '../../../common/outputs';
import type { Diagnostic } from '../../../common/problem';
import type { Counts } from '../../../common/report';
import { digest } from '../basics/digest';
import type { Part } from '../sources/entry';
import type { Heartbeat } from './liveness';

export interface FlowRecord {
  kind: 'flow';
  flow: string;
  definition: Flow;
  /** Its folder in the inbox. No flow of the same name in another ledger has the same. */
  inboxFolder: string;
  revision: number;
  savedBy: string;
  savedAt: string;
  startedAt?: string;
  /** Servers work on a flow while it is `running`, or while `once` holds the id of an unfinished "run once" request. */
  state: FlowStatus['state'];
  once?: string;
  /** Counts stop requests. A command line that runs the flow polls it. */
  stops: number;
  /** It came from a file that `run` was given, and so follows that file. */
  fromFile?: boolean;
  /** Set while it is being removed, and takes no posts. After this time, the removal counts as abandoned. */
  removingUntil?: number;
  /** The folders that its earlier revisions wrote to. What is in them is finished, and must not be taken again. */
  formerOutputs?: NamedFolder[];
  /** As of its last save or start. Other flows do not remove a file from there until this one has it. */
  watched?: WatchedArea;
}

export interface NamedFolder {
  root?: string;
  directory: string;
}

/** Locations: a flow's folder, and the folders that its poll passes over. */
export interface WatchedArea {
  folder: string;
  skipped: string[];
}

/** What a new flow of the same name inherits. */
export interface RemovedFlowRecord extends Pick<FlowRecord, 'flow' | 'formerOutputs'> {
  kind: 'flow_removed';
}

export const isBeingRemoved = ({ removingUntil = 0 }: FlowRecord) => removingUntil > Date.now();

/** A process at work on a flow. Its leases on files last as long as it is alive. */
export interface Instance extends Heartbeat {
  /** It keeps the flow running whatever the flow's `state` says, as a command line does. */
  continuous: boolean;
  /** The counts of its run in progress. */
  rows?: Counts;
}

/** What all instances of a flow write to. Its `lastError` is the flow's own: files and merges record theirs. */
export interface ActivityRecord extends Pick<FlowStatus, 'lastPollAt' | 'lastArrivalAt' | 'lastError'> {
  kind: 'flow_activity';
  flow: string;
  instances: Record<string, Instance>;
  /** Its `destinations` and `sizes` are by position, as an earlier release kept them. The next edit moves them. */
  counts: FlowCounts;
  /** By `destinationKey`. */
  delivered?: Record<string, Sizes & { files: number }>;
  /** The last heartbeat of an instance that had no error. */
  healthyAt?: string;
  /** Each scheduled time up to `doneUpTo` has had its pass. `holder` is the instance that is making the next. */
  schedule?: { doneUpTo: number; holder?: string };
  /** Files that the last poll left in the folder. */
  backlog: { waiting: number; settling: number; passedOver?: Diagnostic };
}

/** The alerts that have been sent and not resolved, each with the ids of its files. */
export interface AlertsRecord {
  kind: 'flow_alerts';
  flow: string;
  firing: Partial<Record<AlertKind, string[]>>;
  /** An instance is sending, and no other may until then. */
  sendingUntil?: number;
}

/** One place in a watched folder, or one posted file. */
export interface FlowFileRecord extends Omit<FlowFile, 'id' | 'state'> {
  kind: 'flow_file';
  flow: string;
  /**
   * `delivered`: every destination has it, and it waits to be moved or deleted. Users see it as `done`.
   * `remembered`: a flow of this name merged it, and was removed.
   */
  state: FlowFileState | 'delivered' | 'discarded' | 'remembered';
  /** In a folder: where it is, and the stamp that this record is about. */
  found?: { path: string; location: string; stamp: string };
  /** Posted: its name in the inbox, and which inbox. Only instances that share that one can load it. */
  posted?: string;
  inbox?: string;
  /** The content that `foundAt` and the `uuid` attribute belong to. */
  hash?: string;
  /** `whole`: its format shows that nothing is missing. `damaged`: it cannot be read as what its name says. */
  content?: 'whole' | 'damaged';
  /** For an archive: what it holds beside the members that the flow takes. */
  leftOver?: string;
  copies?: OwnCopy[];
  /** The flow has finished with that content, whatever has happened to the file's stamp since. */
  wasDone?: boolean;
  /** The content that this place last had loaded, and where its rows went. */
  loaded?: { hash?: string; indices: string[]; files?: LoadedFile[] };
  /** Of a post that failed in part: hashes of its first rows, and how many rows got in. See `MendedPosts`. */
  sample?: string[];
  sampledRows?: number;
  /** Of a post: the location of the failed post that it replaces, and whether a later one has replaced it. */
  mends?: string;
  mended?: boolean;
  /** The instance that is working on it. */
  holder?: string;
  /** It had changed since it was queued, and has been given time to settle. */
  settling?: boolean;
  /** A queued file waits until then. */
  dueAt?: number;
  /** What a retry chose. It holds for one attempt at this content. */
  onChange?: 'replace' | 'append';
  allowShrink?: boolean;
  /** The export that it belonged to when its sync to this index failed. */
  failedSync?: { index: string; location?: string; modifiedAt: number };
  /** Set from just before a verified file is moved or deleted until these file records are updated. */
  finalizing?: LoadedFile[];
  sent?: Deliveries;
  /** It prevents no duplicate, and is kept only as history. */
  spent?: boolean;
}

/** What a watched file was last written as at a folder destination that does not merge. */
export interface OwnCopy {
  slot: string;
  path: string;
  /** Of the source. */
  hash: string;
  bytes: number;
  /** Of each file that was written, by its path. */
  stamps: Array<[string, string]>;
  /** The source was readable, and reached every destination. */
  good?: boolean;
}

/** The `dueAt` of a file that a merge or a sync has put back into the queue. Even a single pass takes it up again. */
export const RELEASED = -1;

/** What folder destinations have of a file's content, and what still waits for a merge. */
export interface Deliveries {
  /** The `uuid` attribute of that content. */
  uuid: string;
  /** The keys of finished deliveries. */
  keys: string[];
  /** The keys of partitioned deliveries that found all their names free, and so own them. */
  reserved?: string[];
  mergeInputs: MergeInput[];
  /** Why the file is held, after a merge that may have written its rows was given up. */
  holdReason?: string;
  /** Which content of this place has gone into a merge. */
  merged?: 'this' | 'earlier';
  /** What a file that waits needs in order to be finalized. Unset once a merge has failed. */
  resume?: {
    /** While the file has this stamp, it need not be hashed again. */
    stamp?: string;
    results: Array<{ run: string; key: string }>;
    sources: LoadedFile[];
    outcome?: Pick<Partial<FlowFileRecord>, 'state' | 'stage' | 'reason'>;
  };
}

/** A copy of a file that waits for a merge. It carries all that the merge needs, since the flow may be edited. */
export interface MergeInput {
  key: string;
  /** Which inbox has it, and under what name. */
  inbox: string;
  name: string;
  /** The key that the copy is encrypted with. */
  secret?: string;
  /** The path of the file that it is a copy of. */
  source?: string;
  part: Pick<Part, 'constants' | 'processing' | 'read'>;
  destination: FolderDestination;
  position: number;
  /** The path of the merged file, if this input comes first in it. */
  path: string;
  /** The same for inputs that may be merged. */
  bin: string;
  since: number;
  /** The id of the merge that has claimed it. */
  merge?: string;
}

/** A merge, from when it is due until its files are released. */
export interface MergeRecord {
  kind: 'flow_merge';
  flow: string;
  inbox: string;
  holder?: string;
  attempts: number;
  dueAt: number;
  /** Why it waits to be tried again. */
  error?: FlowStatus['lastError'];
  members: Array<{ file: string; key: string }>;
  /** The files to write, each with its inputs. They never change once they are set. */
  groups?: Array<{ path: string; keys: string[] }>;
  /** An output for each group, or else why it failed. Unless it is `unsure`, a failure has written nothing. */
  result?: { outputs: FlowOutput[]; failure?: string; unsure?: boolean };
}

/** A file's record, and the index that it was loaded into. */
export interface LoadedFile {
  file: string;
  index: string;
}

/** A flow's last sync of an index. */
export interface FlowSyncRecord {
  kind: 'flow_sync';
  flow: string;
  /** To the newest export: which that was, and its time of change. */
  location?: string;
  modifiedAt?: number;
  /** To all files: a digest of them and of the flow, and why the sync was not complete. */
  signature?: string;
  failure?: { at: string; message: string };
}

export const flowRecordId = {
  sync: (flow: string, index: string) => `flow_sync:${digest(flow, index)}`,
  flow: (flow: string) => `flow:${flow}`,
  activity: (flow: string) => `flow_activity:${flow}`,
  file: (id: string) => `flow_file:${id}`,
  merge: (key: string) => `flow_merge:${key}`,
  alerts: (flow: string) => `flow_alerts:${flow}`,
  removed: (flow: string) => `flow_removed:${flow}`,
};

export const fileIdOf = (flow: string, what: unknown) => digest(flow, what);
