import React from 'react';
import { useAddress } from '../../address';
import { EditorScreen } from './editor/editor_screen';
import { FlowScreen } from './flow_screen';
import { FlowsScreen } from './flows_screen';
import { ImportScreen } from './import_screen';

/** Every screen of the Flows tab. */
export function Flows({ screen, parameters }: ReturnType<typeof useAddress>) {
  const { name, run, from, files, search } = parameters;
  if (screen === 'flow_import') return <ImportScreen />;
  if (screen === 'flow_editor')
    return <EditorScreen key={[name, run, from].join('/')} {...{ name, run, from }} />;
  if (screen === 'flow' && name) return <FlowScreen key={name} {...{ name, files }} />;
  return <FlowsScreen key={search} initialSearch={search} />;
}
