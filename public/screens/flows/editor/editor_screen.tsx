import React, { useState } from 'react';
import type { RunReport } from '../../../../common/report';
import { hrefOf } from '../../../address';
import { Loaded } from '../../../components/loaded';
import { Message } from '../../../components/message';
import { useQuery } from '../../../hooks/use_query';
import { SHOW_ALL_FLOWS } from '../flow_screen';
import { blankRecipe, keptDraft } from './draft';
import type { FlowDraft } from './draft';
import { Editor } from './editor';
import { draftOfRun, namesOf, serverSources } from './from_run';
import type { ServerSource } from './from_run';

/** The editor begins from a saved flow's `name`, from a `run`, from an import or from nothing. */
type EditorOrigin = Partial<Record<'name' | 'run' | 'from', string>>;

interface Drafted {
  children(draft: FlowDraft): JSX.Element;
}

export function EditorScreen({ name, run, from }: EditorOrigin) {
  const address = hrefOf('flow_editor', { name, run, from });
  const [kept] = useState(() => keptDraft(address));
  const query = useQuery('flowSetup', {});
  return (
    <Loaded query={query} what="the roots and processors">
      {(setup) => {
        const edit = (initial: FlowDraft) => <Editor {...{ address, initial, setup }} />;
        if (kept) return edit(kept);
        if (name) return <FromSaved name={name}>{edit}</FromSaved>;
        if (run) return <FromRun run={run}>{edit}</FromRun>;
        return edit({ shownAs: 'form', flow: blankRecipe(setup.roots[0]) });
      }}
    </Loaded>
  );
}

function FromSaved({ name, children }: Drafted & { name: string }) {
  return (
    <Loaded query={useQuery('getFlow', { name })} what="the flow" actions={[SHOW_ALL_FLOWS]}>
      {({ flow, yaml, revision }) => children({ shownAs: 'form', flow, yaml, saved: { name, revision } })}
    </Loaded>
  );
}

function FromRun({ run, children }: Drafted & { run: string }) {
  return (
    <Loaded query={useQuery('getRun', { run, limit: 1 })} what="the run" actions={[SHOW_ALL_FLOWS]}>
      {(report) => {
        const [source] = serverSources(report);
        if (source) return <FromSource {...{ report, source }}>{children}</FromSource>;
        return (
          <Message tone="warning" title="This load took no file from a folder" actions={[SHOW_ALL_FLOWS]} />
        );
      }}
    </Loaded>
  );
}

/** A request does not say whether a source is a file or a folder. The folder above it does. */
function FromSource({ report, source, children }: Drafted & { report: RunReport; source: ServerSource }) {
  const names = namesOf(source.path);
  const search = names.pop();
  const query = useQuery('listFiles', { root: source.root, path: names.join('/'), search, limit: 1000 });
  return (
    <Loaded query={query} what="the load's folder" actions={[SHOW_ALL_FLOWS]}>
      {({ entries }) =>
        children(
          draftOfRun(report, !search || entries.some(({ name, kind }) => name === search && kind !== 'file')),
        )
      }
    </Loaded>
  );
}
