/** What the cluster has, or would make, under a plan's index name. */
import type { Json, TargetKind } from '../../../common/plan';

export interface Target {
  name: string;
  kind: TargetKind;
  /** Every index behind the name, the one that takes the writes first. Empty while there is none. */
  indices: Array<{ name: string; uuid: string }>;
  /** The aliases that lead to every one of them. */
  aliases?: string[];
  /** Of the index that takes the writes, or of the templates that a new one would get. Settings are flat. */
  mappings: Json;
  settings: Json;
  /** The templates that a new index or data stream would get. Unset where the user may not read them. */
  templates?: string[];
  /** The field that a data stream needs in every document. */
  timestampField?: string;
  /** Why nothing can be loaded here. */
  problem?: string;
}

export function unknownTarget(name: string): Target {
  return { name, kind: 'unknown', indices: [], mappings: {}, settings: {}, templates: [] };
}

export const exists = (target: Target) => target.indices.length > 0;

/** Every name by which rows can have come to it. */
export const namesOf = ({ name, indices, aliases = [] }: Target) => [
  name,
  ...indices.map((index) => index.name),
  ...aliases,
];

/** Whether its settings are ours to choose. A data stream takes all of them from its template. */
export const isOursToCreate = ({ kind }: Target) => kind === 'new_index' || kind === 'unknown';

/** Where the target's mappings come from, for messages. */
export function originOf(target: Target): string {
  if (exists(target) || !target.templates?.length) return `the ${nounOf(target)} "${target.name}"`;
  return `the index template "${target.templates.join('", "')}"`;
}

export function nounOf({ kind }: Target): string {
  if (kind === 'alias') return 'alias';
  return kind.endsWith('data_stream') ? 'data stream' : 'index';
}
