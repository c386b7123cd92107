/** The load being prepared. It is kept in the tab's storage, being too long for an address. */
import { useState } from 'react';
import type { LoadRequest, Source } from '../common/options';

export interface Picked {
  label: string;
  source: Source;
}

export interface Draft extends Omit<LoadRequest, 'sources'> {
  picked: Picked[];
}

export type ChangeDraft = (change: (draft: Draft) => Draft) => void;

export const EMPTY_DRAFT: Draft = { picked: [] };
const STORAGE_KEY = 'parquetIngest.draft';

export const requestOf = ({ picked, ...choices }: Draft): LoadRequest => ({
  ...choices,
  filter: choices.filter || undefined,
  sources: picked.map(({ source }) => source),
});

export const draftOf = ({ sources, ...choices }: LoadRequest): Draft => ({
  ...choices,
  picked: sources.map(pickedFrom),
});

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
