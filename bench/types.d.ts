import type { Cluster } from './cluster';

export interface DataSet {
  shape: string;
  rows: number;
  /** Or a folder of files. */
  file: string;
}

/** What one run measured, or the medians of several. Always `seconds`; others are `cpu`, `clusterCpu` and `peak`. */
export type Figures = Record<string, number>;

export type Task = () => Promise<{ seconds: number }>;

/** Loads a data set into the index. */
export type Load<Result = { seconds: number }> = (index: string) => Promise<Result>;

/** A data set with the figures of each contender, by name. */
export interface Race extends DataSet {
  figures: Record<string, Figures>;
}

export type Column = [heading: string, valueOf: (race: Race) => number, format: (value: number) => string];

/** How a replay differs from what the product would send. */
export interface Changes {
  framing?: Partial<Framing>;
  settings?: object;
  mappings?: object;
  concurrency?: number;
  /** The fields of each reply, as a `filter_path`. */
  reply?: string;
  routed?: boolean;
}

/** What goes into one bulk request. */
export interface Framing {
  /** It may give nothing, which leaves the id to OpenSearch. */
  idOf(row: number): string | undefined;
  bytes: number;
  rows: number;
}

/** What each suite is given. It returns tables in Markdown. */
export interface SuiteOptions {
  cluster: Cluster;
  scale: number;
  rounds: number;
  shapes: string[];
  format: string;
  contenders: string[];
  levers: string[];
  jobs: string[];
  changes: string[];
  keys: string[];
  chartFile: string;
}
