import { EuiButton, EuiButtonEmpty, EuiLink, EuiTab, EuiTabs } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import type { FlowFile, FlowFileState, FlowView } from '../../../common/flows';
import { formatBytes, formatCount, plural } from '../../../common/wording';
import { hrefOf } from '../../address';
import { useApi } from '../../api_client';
import type { Input } from '../../api_client';
import { ConfirmRemoval } from '../../components/controls';
import { Hint, Row, Section, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure, Message } from '../../components/message';
import { Table, type TableColumn } from '../../components/table';
import { formatTime } from '../../format';
import { useAction } from '../../hooks/use_action';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import { Attributes } from './attributes';
import { titleOf } from './chain';
import { isAtWork, mayChange } from './flow_card';
import { DryRunResult } from './trial_section';
import { describeWritten } from './written';

const LISTS: Record<FlowFileState, { title: string; empty: string }> = {
  done: { title: 'Done', empty: 'No file has been delivered yet.' },
  queued: { title: 'Waiting', empty: 'No file has been taken into the queue.' },
  working: { title: 'In progress', empty: 'No file is in progress.' },
  merging: { title: 'Waiting to merge', empty: 'No file waits for a merge.' },
  failed: { title: 'Failed', empty: 'The failure queue is empty.' },
  unmatched: { title: 'Unmatched', empty: 'No file is without a destination.' },
};
const STATES = Object.keys(LISTS) as FlowFileState[];

const COLUMNS: Array<TableColumn<FlowFile>> = [
  {
    name: 'File',
    render: ({ path, attributes }) => (
      <div>
        <strong>{path}</strong>
        <Attributes attributes={attributes} />
      </div>
    ),
  },
  { name: 'Size', width: '85px', render: ({ bytes }) => formatBytes(bytes) },
  { name: 'Last change', width: '195px', render: ({ changedAt }) => formatTime(changedAt) },
  { name: 'Outcome', width: '35%', render: (file) => <FileOutcome {...file} /> },
];

function FileOutcome({ state, stage, reason, attempts, after, movedTo, run, outputs = [] }: FlowFile) {
  return (
    <div>
      {reason && <div>{reason}</div>}
      {state === 'merging' && !reason && <Hint>Set aside, to be written together with others</Hint>}
      {state === 'failed' && (
        <Hint>
          At the {stage} stage, after {plural(attempts, 'attempt')}
        </Hint>
      )}
      {outputs.map((output, at) => (
        <div key={at}>
          {output.skipped ? (
            `Skipped: other content is at ${output.path}`
          ) : (
            <>
              Written to {output.path}
              {output.folder && <Hint>In {output.folder}</Hint>}
              <Hint>{describeWritten(output)}</Hint>
            </>
          )}
        </div>
      ))}
      {after && (
        <div>
          The source file was {after}
          {movedTo && ` to ${movedTo}`}.
        </div>
      )}
      {run && <EuiLink href={hrefOf('run', { id: run })}>Show its run</EuiLink>}
    </div>
  );
}

interface FilesProps {
  view: FlowView;
  onChanged(): void;
}

export function FilesSection({ chosen, ...props }: FilesProps & { chosen?: string }) {
  const { flow, status } = props.view;
  const state = STATES.find((known) => known === chosen) ?? 'done';
  const merges =
    status.queue.merging > 0 || flow.destinations.some((each) => each.type === 'folder' && each.merge);
  return (
    <Section title="Files">
      <EuiTabs size="s">
        {STATES.filter((each) => each !== 'merging' || merges).map((each) => (
          <EuiTab
            key={each}
            isSelected={each === state}
            href={hrefOf('flow', { name: flow.name, files: each })}
          >
            {LISTS[each].title} ({formatCount(status.queue[each])})
          </EuiTab>
        ))}
      </EuiTabs>
      <FileList key={state} state={state} {...props} />
    </Section>
  );
}

function FileList({ view, state, onChanged }: FilesProps & { state: FlowFileState }) {
  const { name, source } = view.flow;
  const live = mayChange(view);
  const page = usePage(10);
  const query = useQuery('listFlowFiles', { name, state, ...page.range }, () => live, live);
  const emptied = page.index > 0 && !query.loading && query.data?.files.length === 0;
  useEffect(() => (emptied ? page.turnTo(0) : undefined));

  const api = useApi();
  const [discarding, setDiscarding] = useState<FlowFile>();
  const change = useAction(async (work: () => Promise<string>) => {
    const outcome = await work();
    query.reload();
    onChanged();
    return outcome;
  });
  const retry = (which: Omit<Input<'retryFlowFiles'>, 'name'>) =>
    change.start(async () => {
      const { files } = await api.call('retryFlowFiles', { name, ...which });
      return `${plural(files, 'file')} queued again`;
    });
  const discard = ({ id }: FlowFile) =>
    change.start(async () => {
      const { files } = await api.call('discardFlowFiles', { name, ids: [id] });
      return files === 0 && state === 'merging'
        ? 'Its merge has ended. Files that it could not finish are under Failed.'
        : `${plural(files, 'file')} discarded`;
    });

  const trial = useAction(({ id }: FlowFile) => api.call('dryRunFlow', { flow: view.flow, file: id }));

  const button = (label: string, { path }: FlowFile, onClick: () => void) => (
    <EuiButtonEmpty
      key={label}
      size="xs"
      aria-label={`${label} ${path}`}
      isDisabled={change.busy}
      onClick={onClick}
    >
      {label}
    </EuiButtonEmpty>
  );
  const actions: TableColumn<FlowFile> = {
    name: 'Actions',
    width: '170px',
    render: (file) => (
      <div>
        {choicesOf(file).map(({ label, ...choice }) =>
          button(label, file, () => retry({ ids: [file.id], ...choice })),
        )}
        {stuck && button('Retry', file, () => retry({ ids: [file.id] }))}
        {stuck && button('Dry run', file, () => trial.start(file))}
        {button('Discard', file, () => setDiscarding(file))}
      </div>
    ),
  };
  const stuck = state === 'failed' || state === 'unmatched';

  return (
    <Stack>
      <Failure error={change.error} title="The files were left as they were" />
      {change.result && (
        <Message tone="primary" title={change.result}>
          {!isAtWork(view) &&
            view.status.queue.queued > 0 &&
            'The queue waits until the flow is started or run once.'}
        </Message>
      )}
      <Loaded query={query} what="the files">
        {({ files, total }) => (
          <>
            {stuck && total > 0 && (
              <Row justifyContent="space-between">
                <Hint>
                  {state === 'failed'
                    ? 'A retry uses the flow as it is saved now, and adds no row twice.'
                    : "These met no destination's condition. Edit the flow, then retry them."}
                </Hint>
                <EuiButton size="s" isDisabled={change.busy} onClick={() => retry({})}>
                  Retry all failed and unmatched
                </EuiButton>
              </Row>
            )}
            <Table
              label="Files"
              page={page}
              total={total}
              items={files}
              keyOf={({ id }) => id}
              columns={state === 'done' || state === 'working' ? COLUMNS : [...COLUMNS, actions]}
              empty={LISTS[state].empty}
            />
          </>
        )}
      </Loaded>
      <Failure error={trial.error} title="Could not try the file" />
      {trial.result && <DryRunResult {...trial.result} titles={view.flow.destinations.map(titleOf)} />}
      {discarding && (
        <ConfirmRemoval
          title="Discard this file?"
          confirmButtonText="Discard it"
          onCancel={() => setDiscarding(undefined)}
          onConfirm={() => {
            setDiscarding(undefined);
            void discard(discarding);
          }}
        >
          <Stack>
            <strong>{discarding.path}</strong>
            {source.type === 'http'
              ? 'It is deleted from the server. Only its sender can bring it back.'
              : 'It stays in its folder, and the flow passes it over.'}
            {state === 'merging' && (
              <div>
                If its merge has already begun, nothing is discarded. That merge is given up instead, and all
                its files go to Failed.
              </div>
            )}
          </Stack>
        </ConfirmRemoval>
      )}
    </Stack>
  );
}

/** What a retry can choose for a held file. */
function choicesOf({ held, remedies }: FlowFile) {
  const choices = [
    { label: 'Replace', onChange: 'replace' },
    { label: 'Append', onChange: 'append' },
  ] as const;
  if (remedies?.some(({ option }) => option === 'allowShrink'))
    return [{ label: 'Replace anyway', onChange: 'replace', allowShrink: true } as const];
  return held
    ? choices.filter(({ onChange }) => remedies?.some(({ value }) => value === onChange) ?? true)
    : [];
}
