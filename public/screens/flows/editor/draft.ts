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
import { restore, store } from '../../../storage';

/** What the user leaves empty gets its default from the server. */
export type SourceDraft<Source extends Flow['source']> = Partial<Source> & Pick<Source, 'type'>;

export type FolderDraft = Omit<FolderDestination, 'merge'> & { merge?: Partial<FolderDestination['merge']> };
export type DestinationDraft = IndexDestination | FolderDraft;

export interface Recipe extends Omit<Flow, 'source' | 'destinations'> {
  source: SourceDraft<FolderSource> | SourceDraft<HttpSource>;
  destinations: DestinationDraft[];
}

export interface DraftNotice {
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
  notices?: DraftNotice[];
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

/** Drafts are kept by the editor's address. */
export const keepDraft = (address: string, draft?: FlowDraft) => void store(`flow${address}`, draft);
export const keptDraft = (address: string) => restore<FlowDraft>(`flow${address}`);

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
