/** The HTTP API. Routes and the panel's client are both typed from here. An error is `{ message }`. */
import type { ChartPoint, FlowChange, FlowEvent } from './flow_history';
import type { DryRun, FlowCheck, FlowFile, FlowFileState, FlowForms, FlowGiven, FlowView } from './flows';
import type { IndexSummary } from './indices';
import type { NifiImport } from './nifi';
import type { LoadRequest } from './options';
import type { Preview } from './plan';
import type { ProcessorSpec } from './processors';
import type {
  IndexView,
  Origin,
  RejectedRow,
  RunReport,
  RunStatus,
  RunSummary,
  UndoReport,
  VerifyReport,
} from './report';
import type { Difference, SyncRequest } from './sync';

export const PLUGIN_ID = 'parquetIngest';
export const PLUGIN_NAME = 'Parquet Ingest';
export const API_BASE = '/api/parquet_ingest';

/** Between `API_BASE` and an endpoint, it sends the request to the cluster of one of Dashboards' data sources. */
export const dataSourcePath = (id: string) => `/data_sources/${id}`;

export const FLOWS_ARE_LOCAL = 'Flows work only on the local cluster, not on a data source.';

/** Under the 1 MB that proxies commonly allow for a request. */
export const UPLOAD_PART_BYTES = 960 * 1024;

export interface Status {
  user: string;
  clusterVersion: string;
  roots: string[];
  uploads: { quotaBytes: number; usedBytes: number };
  limits: { valueBytes: number; columns: number; files: number };
}

export interface ListingEntry {
  name: string;
  /** Relative to the root, with `/`. */
  path: string;
  kind: 'file' | 'folder' | 'data_set';
  bytes?: number;
  modifiedAt?: string;
}

export interface Listing {
  /** One page: folders and data sets first, then by name. */
  entries: ListingEntry[];
  total: number;
}

export interface Upload {
  id: string;
  name: string;
  bytes: number;
  /** The offset of the next part. */
  received: number;
}

interface Paging {
  offset?: number;
  limit?: number;
}

/** `input` is the path's parameters, together with the query (GET, PUT, DELETE) or the JSON body (POST). */
export interface Api {
  status: { input: object; output: Status };
  openApi: { input: object; output: object };
  /** `search` is a piece of the name, in any case. Files that `filter` leaves out are not listed. */
  listFiles: {
    input: Paging & { root: string; path?: string; filter?: string; search?: string };
    output: Listing;
  };
  /**
   * The same user, name, size, `modifiedAt` (milliseconds) and `fingerprint` get an unfinished upload back, to
   * resume it. `fingerprint` is any digest of the content, which keeps files apart that agree in all the rest.
   */
  startUpload: {
    input: { name: string; bytes: number; modifiedAt: number; fingerprint?: string };
    output: Upload;
  };
  /** The body is the part's bytes. A part at another offset than `received` changes nothing. */
  sendPart: { input: { id: string; offset: number }; output: Upload };
  /** The caller's own, finished or not. */
  listUploads: { input: object; output: { uploads: Upload[] } };
  removeUpload: { input: { id: string }; output: object };
  preview: { input: LoadRequest; output: Preview };
  startRun: { input: LoadRequest; output: RunSummary };
  /** Reads all of the source, and writes nothing. */
  previewSync: { input: SyncRequest; output: Difference };
  startSync: { input: SyncRequest; output: RunSummary };
  listRuns: {
    input: Paging & { file?: string; index?: string; user?: string; status?: RunStatus };
    output: { runs: RunSummary[]; total: number };
  };
  /** The page is of `files`. With no `limit`, all are returned. */
  getRun: { input: Paging & { run: string }; output: RunReport };
  cancelRun: { input: { run: string }; output: RunSummary };
  /** Goes on with a stopped run, or, with a choice, settles the files that it held. */
  resumeRun: {
    input: { run: string; onChange?: 'replace' | 'append'; allowShrink?: boolean; removeOthers?: boolean };
    output: RunSummary;
  };
  /** `values` also puts right the documents that differ from what was written. */
  retryRun: { input: { run: string; values?: boolean }; output: RunSummary };
  /** What an undo would do. */
  previewUndo: { input: { run: string }; output: UndoReport };
  /** Starts the undo. The run's status goes from `undoing` to `undone`. */
  undoRun: { input: { run: string }; output: RunSummary };
  listRejected: { input: Paging & { run: string; reason?: string }; output: { rows: RejectedRow[] } };
  /** NDJSON, as an attachment. */
  downloadRejected: { input: { run: string }; output: AsyncIterable<string> };
  /** The indices that loads and syncs have filled, by name. `more`: only a search finds the rest. */
  listIndices: {
    input: Paging & { search?: string };
    output: { indices: IndexSummary[]; total: number; more: boolean };
  };
  getIndex: { input: { index: string }; output: IndexSummary };
  /** Names to load into: the cluster's, if the caller may list them, or else those that the ledger knows. */
  listTargets: { input: object; output: { names: string[] } };
  /** `brief` answers only `exists`, `problem` and `count`, to check a name while it is typed. */
  viewIndex: { input: { index: string; brief?: boolean }; output: IndexView };
  /** `values` also compares each document with what was written. */
  verifyIndex: { input: { index: string; values?: boolean }; output: VerifyReport };
  /** `index` is needed for an id that came from an id column. */
  trace: { input: { id: string; index?: string }; output: { origins: Origin[] } };

  /** What a flow's form can offer on this server. */
  flowSetup: {
    input: object;
    output: { roots: string[]; writableRoots: string[]; processors: ProcessorSpec[] };
  };
  /** Checks the schema only, and gives the flow in both forms. */
  translateFlow: { input: FlowGiven; output: FlowForms };
  /** The check before a start, for a flow that need not be saved. */
  checkFlow: { input: FlowGiven; output: { checks: FlowCheck[] } };
  /** Writes nothing. For an HTTP source, `headers` stand for a post. `file` is the id of a file to try again. */
  dryRunFlow: { input: FlowGiven & { headers?: Record<string, string>; file?: string }; output: DryRun };
  /** `definition` is the text of NiFi's export. Nothing is saved. */
  importNifi: { input: { definition: string }; output: NifiImport };
  listFlows: { input: object; output: { flows: FlowView[] } };
  /** With no `revision` it creates the flow, stopped. A running flow goes on with the new settings. */
  saveFlow: { input: FlowGiven & { revision?: number }; output: FlowView };
  getFlow: { input: { name: string }; output: FlowView };
  /** Only a stopped flow. Its rows and its runs stay. */
  removeFlow: { input: { name: string }; output: object };
  /** Both refuse a flow that fails its check, and answer at once. */
  startFlow: { input: { name: string }; output: FlowView };
  runFlowOnce: { input: { name: string }; output: FlowView };
  stopFlow: { input: { name: string }; output: FlowView };
  /** The latest first. */
  listFlowFiles: {
    input: Paging & { name: string; state?: FlowFileState };
    output: { files: FlowFile[]; total: number };
  };
  /** Queues failed and unmatched files again: those with these `ids`, or all. A choice settles held ones.
   * With `run`, it queues that run's files that are still in their folder, to restore their rows. */
  retryFlowFiles: {
    input: {
      name: string;
      ids?: string[];
      run?: string;
      onChange?: 'replace' | 'append';
      allowShrink?: boolean;
    };
    output: { files: number };
  };
  /** Gives failed and unmatched files up. A posted file is deleted; one in a folder stays, and is passed over. */
  discardFlowFiles: { input: { name: string; ids: string[] }; output: { files: number } };
  /** Who did what, and each revision, the latest first. Also for a flow that was removed. */
  listFlowChanges: { input: Paging & { name: string }; output: { changes: FlowChange[]; total: number } };
  /** The latest first. `file` is any part of a file's path. */
  listFlowEvents: {
    input: Paging & { name: string; file?: string };
    output: { events: FlowEvent[]; total: number };
  };
  /** Files and rows over the last `hours`, in 48 steps. */
  getFlowChart: { input: { name: string; hours?: number }; output: { points: ChartPoint[] } };
  /** In Prometheus' text format. */
  getFlowMetrics: { input: object; output: string };
}

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

export const ENDPOINTS: Record<keyof Api, [Method, string]> = {
  status: ['GET', '/status'],
  openApi: ['GET', '/openapi.json'],
  listFiles: ['GET', '/files'],
  startUpload: ['POST', '/uploads'],
  listUploads: ['GET', '/uploads'],
  sendPart: ['PUT', '/uploads/{id}'],
  removeUpload: ['DELETE', '/uploads/{id}'],
  preview: ['POST', '/preview'],
  startRun: ['POST', '/runs'],
  previewSync: ['POST', '/sync/preview'],
  startSync: ['POST', '/sync'],
  listRuns: ['GET', '/runs'],
  getRun: ['GET', '/runs/{run}'],
  cancelRun: ['POST', '/runs/{run}/cancel'],
  resumeRun: ['POST', '/runs/{run}/resume'],
  retryRun: ['POST', '/runs/{run}/retry'],
  previewUndo: ['GET', '/runs/{run}/undo'],
  undoRun: ['POST', '/runs/{run}/undo'],
  listRejected: ['GET', '/runs/{run}/rejected'],
  downloadRejected: ['GET', '/runs/{run}/rejected.ndjson'],
  listIndices: ['GET', '/indices'],
  getIndex: ['GET', '/indices/{index}'],
  listTargets: ['GET', '/targets'],
  viewIndex: ['GET', '/index'],
  verifyIndex: ['GET', '/verify'],
  trace: ['GET', '/trace'],
  flowSetup: ['GET', '/flow_setup'],
  translateFlow: ['POST', '/flow_drafts/translate'],
  checkFlow: ['POST', '/flow_drafts/check'],
  dryRunFlow: ['POST', '/flow_drafts/dry_run'],
  importNifi: ['POST', '/flow_drafts/import_nifi'],
  listFlows: ['GET', '/flows'],
  saveFlow: ['POST', '/flows'],
  getFlow: ['GET', '/flows/{name}'],
  removeFlow: ['DELETE', '/flows/{name}'],
  startFlow: ['POST', '/flows/{name}/start'],
  runFlowOnce: ['POST', '/flows/{name}/once'],
  stopFlow: ['POST', '/flows/{name}/stop'],
  listFlowFiles: ['GET', '/flows/{name}/files'],
  retryFlowFiles: ['POST', '/flows/{name}/retry'],
  discardFlowFiles: ['POST', '/flows/{name}/discard'],
  listFlowChanges: ['GET', '/flows/{name}/changes'],
  listFlowEvents: ['GET', '/flows/{name}/events'],
  getFlowChart: ['GET', '/flows/{name}/chart'],
  getFlowMetrics: ['GET', '/metrics'],
};

/** Where senders POST a file's bytes to a flow. The answer is a `Receipt`. */
export const intakePath = (flow: string) => `${API_BASE}/intake/${flow}`;
