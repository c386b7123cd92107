/** The flow being edited. It is kept in the tab's storage until the editor is left, so a reload loses nothing. */
import { useEffect, useState } from 'react';
import type {
  Flow,
  FlowGiven,
  FolderDestination,
  FolderSource,
  HttpSource,
  IndexDestination,
} from '../../../../common/flows';
import type { Tone } from '../../../components/message';

/** What the user leaves empty gets its default from the server. */
export type SourceDraft<Source extends Flow['source']> = Partial<Source> & Pick<Source, 'type'>;

export type FolderDraft = Omit<FolderDestination, 'merge'> & { merge?: Partial<FolderDestination['merge']> };
export type DestinationDraft = IndexDestination | FolderDraft;

export interface Recipe extends Omit<Flow, 'source' | 'destinations'> {
  source: SourceDraft<FolderSource> | SourceDraft<HttpSource>;
  destinations: DestinationDraft[];
}

export interface Notice {
  tone: Tone;
  title: string;
  points: string[];
}

export interface FlowDraft {
  shownAs: 'form' | 'yaml';
  flow: Recipe;
  /** If set, it wins over the form, and keeps its comments, until the form is changed. */
  yaml?: string;
  /** The stored flow that the edit began from. */
  saved?: { name: string; revision: number };
  edited?: boolean;
  /** What the user should know of where the draft came from. */
  notices?: Notice[];
}

export const givenOf = ({ flow, yaml }: FlowDraft): FlowGiven => (yaml === undefined ? { flow } : { yaml });

export const blankRecipe = (root?: string): Recipe => ({
  version: 1,
  name: 'new-flow',
  source: { type: 'folder', root },
  rules: { policy: 'original', defaults: {}, rules: [] },
  processors: [],
  destinations: [{ type: 'index' }],
});

/** By the editor's address. It also stands in for storage that is full or switched off. */
const drafts = new Map<string, FlowDraft>();
const storageKey = (address: string) => `parquetIngest.flow${address}`;

export function keepDraft(address: string, draft: FlowDraft | undefined) {
  if (draft) drafts.set(address, draft);
  else drafts.delete(address);
  try {
    sessionStorage.removeItem(storageKey(address));
    if (draft) sessionStorage.setItem(storageKey(address), JSON.stringify(draft));
  } catch {
    // The draft then lasts until the next reload.
  }
}

export function keptDraft(address: string): FlowDraft | undefined {
  try {
    return drafts.get(address) ?? JSON.parse(sessionStorage.getItem(storageKey(address)) ?? '');
  } catch {
    return undefined;
  }
}

export function useFlowDraft(address: string, initial: FlowDraft) {
  const [draft, setDraft] = useState(initial);
  useEffect(() => () => keepDraft(address, undefined), [address]);
  function change(changes: Partial<FlowDraft>) {
    const next = { ...draft, ...changes, edited: true };
    keepDraft(address, next);
    setDraft(next);
  }
  return [draft, change] as const;
}
