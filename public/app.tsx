import { EuiCallOut, EuiPage, EuiPageBody, EuiSpacer, EuiTab, EuiTabs } from '@elastic/eui';
import React, { useEffect, useRef } from 'react';
import { FLOWS_ARE_LOCAL, PLUGIN_NAME } from '../common/api';
import type { Status, Upload } from '../common/api';
import { hrefOf, useAddress } from './address';
import { ApiError } from './api_client';
import { Title } from './components/layout';
import { Loaded } from './components/loaded';
import { Message } from './components/message';
import { ScreenFrame } from './components/screen_frame';
import { Steps } from './components/steps';
import { useDraft, withPicked } from './draft';
import type { Picked } from './draft';
import { useQuery } from './hooks/use_query';
import { useHost } from './host';
import { Flows } from './screens/flows';
import { IndexScreen } from './screens/indices/index_screen';
import { IndicesScreen } from './screens/indices/indices_screen';
import { PickScreen } from './screens/pick/pick_screen';
import { useUploads } from './screens/pick/use_uploads';
import { PreviewScreen } from './screens/preview/preview_screen';
import { RunScreen } from './screens/run/run_screen';
import { RunsScreen } from './screens/runs/runs_screen';

const TABS = [
  ['pick', 'Load files'],
  ['indices', 'Indices'],
  ['runs', 'Runs'],
  ['flows', 'Flows'],
] as const;

const SCREEN_NAMES = new Map([
  ['preview', 'Preview'],
  ['run', 'Run'],
  ['runs', 'Runs'],
  ['indices', 'Indices'],
  ['index', 'Index'],
  ['flows', 'Flows'],
  ['flow', 'Flow'],
  ['flow_editor', 'Flow editor'],
  ['flow_import', 'Import from NiFi'],
]);

export function App() {
  const { screen, parameters } = useAddress();
  const { onDataSource, showsTitle } = useHost();
  const status = useQuery('status', {});
  const [draft, changeDraft] = useDraft();
  const picked = useRef(draft.picked);
  picked.current = draft.picked;
  // Held here, so that an upload goes on while the user looks at another screen.
  const uploads = useUploads(pickUpload, status.reload);
  const nonePicked = draft.picked.length === 0;
  // eslint-disable-next-line react-hooks/exhaustive-deps -- only when a drop's files have been loaded or cleared
  useEffect(() => void (nonePicked && uploads.forgetPassedOver()), [nonePicked]);

  /** It takes the place of a picked upload of the same name, which it corrects. */
  function pickUpload({ id, name }: Upload) {
    const earlier = picked.current.filter(
      ({ label, source }) => label === name && 'upload' in source && source.upload !== id,
    );
    changeDraft((current) => withPicked(current, [{ label: name, source: { upload: id } }], true));
    unpick(earlier);
    status.reload();
  }

  function unpick(items: Picked[]) {
    changeDraft((current) => withPicked(current, items, false));
    for (const { source } of items) if ('upload' in source) uploads.discard(source.upload);
  }

  const inHistory = screen === 'runs' || screen === 'run';
  const inFlows = screen.startsWith('flow');

  const inPreview = screen === 'preview' && draft.picked.length > 0;
  const inIndices = screen === 'indices' || screen === 'index';
  const tab = inHistory ? 'runs' : inIndices ? 'indices' : inFlows ? 'flows' : 'pick';
  const inLoad = tab === 'pick';

  const refusal = status.error instanceof ApiError && status.error.status === 403 && status.error.message;

  function currentScreen(known: Status) {
    if (inFlows && onDataSource) return <EuiCallOut iconType="iInCircle" title={FLOWS_ARE_LOCAL} />;
    if (inFlows) return <Flows {...{ screen, parameters }} />;
    if (screen === 'run' && parameters.id)
      return <RunScreen key={parameters.id} run={parameters.id} changeDraft={changeDraft} />;
    if (screen === 'index' && parameters.name)
      return <IndexScreen key={parameters.name} index={parameters.name} changeDraft={changeDraft} />;
    if (inIndices) return <IndicesScreen />;
    if (inHistory) return <RunsScreen key={hrefOf('runs', parameters)} initial={parameters} />;
    if (inPreview)
      return <PreviewScreen {...{ draft, changeDraft, uploads, unpick }} initialPlan={parameters.plan} />;
    const { root, path } = parameters;
    return <PickScreen status={known} {...{ root, path, draft, changeDraft, uploads, unpick }} />;
  }

  return (
    <EuiPage paddingSize="m" restrictWidth={1400}>
      <EuiPageBody component="div" style={{ minWidth: 0 }}>
        {!showsTitle && <Title size="m">{PLUGIN_NAME}</Title>}
        <EuiTabs size="s">
          {TABS.map(([name, label]) => (
            <EuiTab key={name} href={hrefOf(name)} isSelected={name === tab}>
              {label}
            </EuiTab>
          ))}
        </EuiTabs>
        <EuiSpacer size="m" />
        {!refusal && (inLoad || screen === 'run') && <Steps current={inLoad ? Number(inPreview) : 2} />}
        <ScreenFrame label={SCREEN_NAMES.get(screen) ?? 'Pick files'}>
          {refusal ? (
            <Message tone="warning" title={`You have no access to ${PLUGIN_NAME}`}>
              {refusal} Ask an administrator.
            </Message>
          ) : (
            <Loaded query={status} what="the server's status">
              {currentScreen}
            </Loaded>
          )}
        </ScreenFrame>
      </EuiPageBody>
    </EuiPage>
  );
}
