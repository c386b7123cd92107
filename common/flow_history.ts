/** What happened to a flow: its changes, its events and its alerts. */
import type { AlertKind, Attention, FlowStage } from './flows';

export const ALERT_KINDS: AlertKind[] = ['failed', 'unmatched', 'stuck', 'late'];

/** The body of a post to the webhook. `text` is what chat services show. */
export interface Alert extends Attention {
  text: string;
  flow: string;
  status: 'firing' | 'resolved';
  at: string;
  /** The first of the files that are new in it. */
  files?: Array<{ path: string; stage?: FlowStage; held?: boolean }>;
}

export interface FlowChange {
  at: string;
  user: string;
  action:
    'created' | 'edited' | 'started' | 'ran once' | 'stopped' | 'retried' | 'discarded' | 'undid' | 'deleted';
  /** What a retry, a discard or an undo was of. */
  detail?: string;
  /** The flow as it was saved. */
  revision?: number;
  yaml?: string;
}

/** A document of the events index. It has no reason for a failure, since that can quote a row. */
export interface FlowEvent {
  '@timestamp': string;
  flow: string;
  event:
    | 'done'
    | 'moved'
    | 'deleted'
    | 'failed'
    | 'held'
    | 'unmatched'
    | 'delayed'
    | 'loaded'
    | 'written'
    | 'alert'
    | 'resolved'
    | 'changed';
  file?: string;
  bytes?: number;
  stage?: FlowStage;
  run?: string;
  /** Indices, or the paths of outputs or of an archive. */
  targets?: string[];
  rows?: number;
  user?: string;
  /** For an alert its kind, and for a change its action. */
  kind?: string;
  message?: string;
}

export interface ChartPoint {
  at: string;
  files: number;
  failed: number;
  rows: number;
}
