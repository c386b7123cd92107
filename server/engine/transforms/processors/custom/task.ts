/** What the host and a custom processor's process tell each other, through two files in the task's folder. */
import type { Limits } from '../../../../../common/limits';
import type { RecordColumn } from '../../../sources/processing';
import type { Entry } from '../../../sources/entry';
import type { Properties } from '../properties';

export const TASK_FILE = 'task.json';
/** Written once: a later result does not overwrite it. */
export const RESULT_FILE = 'verdict.json';

export interface FileWork {
  entry: Pick<Entry, 'store' | 'parts'>;
  properties: Properties;
  attributes: Array<[string, string]>;
  now: number;
  limits: Limits;
  outputBytes: number;
}

export interface SandboxTask {
  module: string;
  host: number;
  memoryMegabytes: number;
  /** Unset, the module is only asked for its `ProcessorSpec`. */
  work?: FileWork;
}

export interface WorkDone {
  attributes: Array<[string, string]>;
  /** Each part's new content is in the file named by its position. Unset when all stay as they were. */
  output?: { records: boolean; origins: string[]; layouts?: RecordColumn[][] };
}

export type TaskResult<Value> = { value: Value } | { failure: string };
