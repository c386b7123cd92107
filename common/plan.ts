/** The plan: how columns become documents in one index. The preview shows it and the load obeys it. */
import type { ReadOptions } from './formats';
import type { FieldType } from './options';
import type { Diagnostic } from './problem';
import type { ValueType } from './values';

export type Json = Record<string, unknown>;

export interface Field {
  /** The field's address in options: its dotted source path, with `#2`, `#3`… where that path repeats. */
  key: string;
  /** The source column's name, and which of its siblings with that name it is (0 for the first). */
  column: string;
  occurrence: number;
  /** Its key in the document. */
  name: string;
  /** Why `name` differs from `column`, unless the user chose it. */
  renamed?: string;
  /** Merged over the plan's files. A single file may hold a narrower type. */
  type: ValueType;
  include: boolean;
  /** The field's own mapping, without the `properties` of its members. */
  mapping: Json & { type: string };
  /** Why it is mapped so. */
  reason: string;
  /** The mapping types that the user can choose instead. */
  choices: FieldType[];
  /** How bytes with no annotation are written, at any depth of lists and maps. */
  bytes?: 'text' | 'base64';
  /** The zone whose offset is added to timestamps that have none. Unset, they get no suffix. */
  timeZone?: string;
  /** Set on a point that is no column itself: the columns that it is made of. */
  point?: { latitude: Field; longitude: Field };
  /** The members of a struct, also where it sits in lists or is a map's value. */
  fields?: Field[];
}

/** How the rows of a change file are read. A `column` is a field's key, and `kind` is how its values compare. */
export interface ChangeRules {
  orderBy?: { column: string; kind: 'number' | 'time' | 'text' };
  deleteWhen?: { column: string; value: string; kind: 'number' | 'text' };
}

export interface Plan {
  index: string;
  fields: Field[];
  /** The key of the id field. Unset, an id is the file's identity and the row number. */
  id?: string;
  /** Set for a key of several columns: their keys. `id` is then this list as JSON. */
  key?: string[];
  operation: 'create' | 'index';
  changes?: ChangeRules;
  pipeline?: string;
  /** What a new index is created with, or what is added to an existing one. */
  mappings: Json;
  settings: Json;
}

/** What the plan's index name stands for in the cluster. `unknown`: no cluster was asked. */
export type TargetKind = 'new_index' | 'new_data_stream' | 'index' | 'alias' | 'data_stream' | 'unknown';

/** The primary shards of a new index. */
export interface Shards {
  /** Unset where it is left to the cluster, and cannot be told. */
  count?: number;
  reason: string;
  /** The index is created with this count. Otherwise a setting, a template or the cluster's default gives it. */
  chosen?: true;
}

/** A field's sampled values, summed up for the preview. All values are given as text, with every digit. */
export interface FieldSummary {
  sampled: number;
  nulls: number;
  /** How many values the sample has, with each element of a list, and how many differ. Unset for structs and maps. */
  values?: number;
  distinct?: number;
  /** Of numbers and times: the middle value, or the lower of the two. */
  median?: string;
  /** Of the values, or of the lengths where those are counted. */
  range?: { min: string; max: string };
  /** What `histogram` counts: values in equal steps of `range`, the commonest values, or lengths. */
  histogramOf: 'range' | 'values' | 'lengths';
  histogram: Array<{ label: string; count: number }>;
}

/** Load its rows, load only its new end, skip it as it is all there, hold it for a choice, or replace its old rows. */
export type Action = 'load' | 'load_end' | 'skip' | 'hold' | 'replace';

/** What a load with the same request would do with a file. */
export interface Outlook {
  action: Action;
  /** Its rows that the index lacks, and the rows of its earlier content that the index holds. */
  newRows: number;
  oldRows: number;
  /** Why it would be held, with the choices. */
  diagnostic?: Diagnostic;
  /** See `FileReport.twin`. */
  twin?: string;
}

export interface PreviewFile {
  /** Unset where it will not load, or no cluster was asked. */
  outlook?: Outlook;
  path: string;
  bytes: number;
  rows: number;
  /** `rows` is an estimate: only the start of this large text file was read. */
  estimated?: boolean;
  /** How many files a data set has. */
  parts?: number;
  /** Why it will not load. */
  problem?: string;
  /** The key of the field that `problem` is about. */
  field?: string;
  /** `problem` as data. */
  diagnostic?: Diagnostic;
}

/** The start of a text file. */
export interface FileStart {
  path: string;
  /** How it is read, as far as that could be found out. */
  detected: ReadOptions;
  /** As they are written. Unset where a column is left out. */
  lines?: string[];
  /** Base64 of the first piece that is not UTF-8, to try encodings on. */
  undecoded?: string;
}

export interface PlanPreview {
  /** The plan's address in `LoadRequest.plans`: its index name before that override. */
  key: string;
  /** Unset when none of the files can be read. */
  plan?: Plan;
  target: TargetKind;
  /** Set for a new index. */
  shards?: Shards;
  /** The first 1,000 files, those with a problem first. */
  files: PreviewFile[];
  fileCount: number;
  rows: number;
  /** Of its first file with a problem, or else of its first file, if that is text. */
  start?: FileStart;
  /** By field key. */
  summaries: Record<string, FieldSummary>;
  /** The first documents, as JSON text so that no digit is lost. */
  documents: string[];
  /** What will go wrong without stopping the plan, such as rows of the sample that will be rejected. */
  warnings: string[];
  /** Things worth knowing, such as files that share the index. */
  notices: string[];
  /** Notices as data: offers with their remedies, and sampled values that do not suit their field. */
  suggestions: Diagnostic[];
  /** What stops every file. */
  problems: Diagnostic[];
}

export interface Preview {
  plans: PlanPreview[];
  /** Names the files in folders and archives that were not taken. */
  passedOver?: Diagnostic;
}
