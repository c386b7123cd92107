import React, { useState } from 'react';
import type { FlowChange, FlowEvent } from '../../../common/flow_history';
import type { FlowView } from '../../../common/flows';
import { plural } from '../../../common/wording';
import { Disclosure } from '../../components/disclosure';
import { CodeArea, TextField } from '../../components/form/fields';
import { Section, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Table, type TableColumn } from '../../components/table';
import { formatTime } from '../../format';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import { progressOf } from './chart_section';

const EVENT_COLUMNS: Array<TableColumn<FlowEvent>> = [
  { name: 'Time', width: '195px', render: (event) => formatTime(event['@timestamp']) },
  { name: 'Event', width: '110px', render: ({ event }) => event },
  { name: 'File', render: ({ file }) => file },
  {
    name: 'Details',
    render: ({ kind, message, user, rows, targets, stage }) =>
      [
        [kind, message].filter(Boolean).join(': '),
        user && `by ${user}`,
        rows !== undefined && plural(rows, 'row'),
        targets?.length && `to ${targets.join(', ')}`,
        stage && `at the ${stage} stage`,
      ]
        .filter(Boolean)
        .join(' '),
  },
];

const CHANGE_COLUMNS: Array<TableColumn<FlowChange>> = [
  { name: 'Time', width: '195px', render: ({ at }) => formatTime(at) },
  { name: 'User', width: '20%', render: ({ user }) => user },
  {
    name: 'Action',
    render: ({ action, detail, revision, yaml }) => (
      <div style={{ flexGrow: 1 }}>
        {action} {detail}
        {yaml && (
          <Disclosure title={`Revision ${revision}`}>
            <CodeArea readOnly aria-label={`YAML of revision ${revision}`} rows={16} value={yaml} />
          </Disclosure>
        )}
      </div>
    ),
  },
];

export function HistorySection({ view }: { view: FlowView }) {
  return (
    <Section title="History">
      <Disclosure title="What became of a file">
        <Events view={view} />
      </Disclosure>
      <Disclosure title="Who changed the flow">
        <Changes key={[view.revision, view.status.state].join()} name={view.flow.name} />
      </Disclosure>
    </Section>
  );
}

function Events({ view }: { view: FlowView }) {
  const [file, setFile] = useState<string>();
  const page = usePage(10, file);
  const input = { name: view.flow.name, file, ...page.range };
  const query = useQuery('listFlowEvents', input, undefined, progressOf(view));
  return (
    <Stack>
      <TextField label="Part of its name" value={file} onChange={setFile} />
      <Loaded query={query} what="the events">
        {({ events, total }) => (
          <Table
            label="Events"
            items={events}
            columns={EVENT_COLUMNS}
            empty="There is no such event."
            {...{ page, total }}
          />
        )}
      </Loaded>
    </Stack>
  );
}

function Changes({ name }: { name: string }) {
  const page = usePage(10);
  return (
    <Loaded query={useQuery('listFlowChanges', { name, ...page.range })} what="the changes">
      {({ changes, total }) => (
        <Table
          label="Changes"
          items={changes}
          columns={CHANGE_COLUMNS}
          empty="No change is recorded."
          {...{ page, total }}
        />
      )}
    </Loaded>
  );
}
