import { EuiButton } from '@elastic/eui';
import React, { useState } from 'react';
import type { FlowView } from '../../../common/flows';
import { plural } from '../../../common/wording';
import { goTo, hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { ConfirmRemoval } from '../../components/controls';
import { Hint, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure } from '../../components/message';
import { formatTime } from '../../format';
import { useAction } from '../../hooks/use_action';
import { useQuery } from '../../hooks/use_query';
import { ChartSection } from './chart_section';
import { FilesSection } from './files_section';
import { FlowCard, isAtWork, mayChange } from './flow_card';
import { HistorySection } from './history_section';
import { IntakeSection } from './intake_section';
import { TrialSection } from './trial_section';

export const SHOW_ALL_FLOWS = { label: 'Show all flows', onClick: () => goTo('flows') };

/** `files` is the state of the files to list. */
export function FlowScreen({ name, files }: { name: string; files?: string }) {
  const query = useQuery('getFlow', { name }, mayChange);
  const [deleting, setDeleting] = useState(false);
  return (
    <Loaded query={query} what="the flow" actions={[SHOW_ALL_FLOWS]}>
      {(view) => (
        <>
          <FlowCard view={view} onChanged={query.reload}>
            <EuiButton size="s" href={hrefOf('flow_editor', { name })}>
              Edit
            </EuiButton>
            <EuiButton size="s" color="danger" onClick={() => setDeleting(true)}>
              Delete
            </EuiButton>
          </FlowCard>
          <FilesSection view={view} chosen={files} onChanged={query.reload} />
          <ChartSection view={view} />
          <HistorySection view={view} />
          {view.flow.source.type === 'http' && <IntakeSection name={name} source={view.flow.source} />}
          <TrialSection given={{ flow: view.flow }} takesPosts={view.flow.source.type === 'http'} />
          <Hint>
            Saved by {view.savedBy} on {formatTime(view.savedAt)}
          </Hint>
          {deleting && <DeleteDialog view={view} onClose={() => setDeleting(false)} />}
        </>
      )}
    </Loaded>
  );
}

function DeleteDialog({ view, onClose }: { view: FlowView; onClose(): void }) {
  const { name, source } = view.flow;
  const { queued, merging, failed, unmatched } = view.status.queue;
  const posts = source.type === 'http' ? queued + merging + failed + unmatched : 0;
  const api = useApi();
  const removal = useAction(() => api.call('removeFlow', { name }).then(() => goTo('flows')));
  return (
    <ConfirmRemoval
      title={`Delete the flow ${name}?`}
      confirmButtonText="Delete the flow"
      confirmButtonDisabled={isAtWork(view) || posts > 0}
      isLoading={removal.busy}
      onCancel={onClose}
      onConfirm={() => removal.start()}
    >
      <Stack>
        <div>The rows that it loaded stay, and so do its runs.</div>
        {posts > 0 && (
          <strong>
            {plural(posts, 'posted file is', 'posted files are')} not delivered yet. Run the flow or discard
            them first.
          </strong>
        )}
        {isAtWork(view) && <strong>It is at work. Stop it first.</strong>}
        <Failure error={removal.error} title="Could not delete the flow" />
      </Stack>
    </ConfirmRemoval>
  );
}
