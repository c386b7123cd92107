/** The load being prepared. It is kept in the tab's storage, being too long for an address. */
import { useState } from 'react';
import type { LoadRequest, Source } from '../common/options';
import type { RunReport } from '../common/report';
import type { SyncRequest } from '../common/sync';
import { intoOneIndex, plansOf } from './choices';
import { restore, store } from './storage';

export interface Picked {
  label: string;
  source: Source;
}

export interface Draft extends Omit<LoadRequest, 'sources'> {
  picked: Picked[];
  /** Set to make the index match. All files then go to `options.index`. */
  sync?: Pick<SyncRequest, 'swap' | 'removeOthers'>;
}

export type ChangeDraft = (change: (draft: Draft) => Draft) => void;

export const EMPTY_DRAFT: Draft = { picked: [] };

export function requestOf(draft: Draft): LoadRequest {
  const { picked, sync: _, ...choices } = draft;
  const sources = picked.map(({ source }) => source);
  return { ...choices, filter: choices.filter || undefined, plans: plansOf(draft), sources };
}

export function syncRequestOf(draft: Draft): SyncRequest {
  const { options: given = {}, plans: _plans, onChange: _onChange, ...rest } = requestOf(draft);
  const { operation: _operation, orderBy: _orderBy, deleteWhen: _deleteWhen, index = '', ...options } = given;
  return { ...rest, ...draft.sync, options: { ...options, index } };
}

/** A swap plans its fields for a new index. */
export function previewRequestOf(draft: Draft): LoadRequest {
  const request = requestOf(draft);
  if (!draft.sync?.swap) return request;
  const { options } = syncRequestOf(draft);
  return { ...request, options: { ...options, index: `${options.index}-new` } };
}

/** The same files and options as a run. */
export function draftOf({ request, sync }: Pick<RunReport, 'request' | 'sync'>): Draft {
  const { sources, swap, removeOthers, allowShrink: _, ...choices } = request as LoadRequest & Draft['sync'];
  const draft = { ...choices, picked: sources.map(pickedFrom), sync: sync && { swap, removeOthers } };
  const index = choices.options?.index;
  return index === undefined ? draft : intoOneIndex(draft, index);
}

export const pickedFrom = (source: Source): Picked => ({
  label: 'root' in source ? [source.root, source.path].filter(Boolean).join('/') : 'an upload',
  source,
});

/** Keeps the choice of files, and drops all other options. Only the user's own Reset does this. */
export const withoutChoices = ({ picked, filter, recursive }: Draft): Draft => ({
  picked,
  filter,
  recursive,
});

/** The picker's address for the folder that holds the item. */
export const folderOf = ({ source }: Picked) =>
  'root' in source ? { root: source.root, path: source.path.split('/').slice(0, -1).join('/') } : {};

export const keyOf = ({ source }: Picked) => JSON.stringify(source);

export function withPicked(draft: Draft, items: Picked[], isPicked: boolean): Draft {
  const keys = new Set(items.map(keyOf));
  const others = draft.picked.filter((item) => !keys.has(keyOf(item)));
  // `allowShrink` was agreed to only for the files that were shown.
  return { ...draft, allowShrink: undefined, picked: isPicked ? [...others, ...items] : others };
}

export function useDraft(): [Draft, ChangeDraft] {
  const [draft, setDraft] = useState<Draft>(() => ({ ...EMPTY_DRAFT, ...restore<Draft>('draft') }));
  return [draft, (change) => setDraft((current) => store('draft', change(current)))];
}
