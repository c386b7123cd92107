/** The load being prepared. It is kept in the tab's storage, being too long for an address. */
import { useState } from 'react';
import type { LoadRequest, Source } from '../common/options';
import type { RunReport } from '../common/report';
import type { SyncRequest } from '../common/sync';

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
const STORAGE_KEY = 'parquetIngest.draft';

export const requestOf = ({ picked, sync: _, ...choices }: Draft): LoadRequest => ({
  ...choices,
  filter: choices.filter || undefined,
  sources: picked.map(({ source }) => source),
});

/** A sync has one plan, so that plan's overrides become its options. */
export function syncRequestOf(draft: Draft): SyncRequest {
  const { options: general, plans = {}, onChange: _, ...rest } = requestOf(draft);
  const own = Object.entries(plans).find(([key]) => key === general?.index)?.[1];
  const {
    operation: _operation,
    orderBy: _orderBy,
    deleteWhen: _deleteWhen,
    index = '',
    ...options
  } = { ...general, ...own };
  return { ...rest, ...draft.sync, options: { ...options, index } };
}

/** A swap plans its fields for a new index. */
export function previewRequestOf(draft: Draft): LoadRequest {
  const request = requestOf(draft);
  if (!draft.sync?.swap) return request;
  const { options } = syncRequestOf(draft);
  return {
    ...request,
    plans: { [draft.options?.index ?? '']: { ...options, index: `${options.index}-new` } },
  };
}

export function draftOf({ request, sync }: Pick<RunReport, 'request' | 'sync'>): Draft {
  const { sources, swap, removeOthers, ...choices } = request as LoadRequest & Draft['sync'];
  const picked = sources.map(pickedFrom);
  if (!sync) return { ...choices, picked };
  const { index = '', ...own } = choices.options ?? {};
  return { ...choices, picked, options: { index }, plans: { [index]: own }, sync: { swap, removeOthers } };
}

export const pickedFrom = (source: Source): Picked => ({
  label: 'root' in source ? [source.root, source.path].filter(Boolean).join('/') : 'an upload',
  source,
});

/** Keeps the choice of files, and drops all other options. */
export const withoutOverrides = ({ picked, filter, recursive }: Draft): Draft => ({
  picked,
  filter,
  recursive,
});

/** The picker's address for the folder that holds the item. */
export const folderOf = ({ source }: Picked) =>
  'root' in source ? { root: source.root, path: source.path.split('/').slice(0, -1).join('/') } : {};

export const keyOf = ({ source }: Picked) => JSON.stringify(source);

/** Overrides name plans and fields, which other files may not have, so they go when the files change. */
export function withPicked(draft: Draft, items: Picked[], isPicked: boolean): Draft {
  const keys = new Set(items.map(keyOf));
  const others = draft.picked.filter((item) => !keys.has(keyOf(item)));
  return { ...withoutOverrides(draft), picked: isPicked ? [...others, ...items] : others };
}

export function useDraft(): [Draft, ChangeDraft] {
  const [draft, setDraft] = useState(restore);
  return [draft, (change) => setDraft((current) => store(change(current)))];
}

function restore(): Draft {
  try {
    return { ...EMPTY_DRAFT, ...JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '{}') };
  } catch {
    return EMPTY_DRAFT;
  }
}

function store(draft: Draft): Draft {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(draft));
  } catch {
    // With storage full or switched off, the draft lasts until the next reload.
  }
  return draft;
}
