import { EuiText } from '@elastic/eui';
import React from 'react';
import { NOTE_TEXT } from '../../../common/report';
import type { FileReport, RunReport } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { Disclosure } from '../../components/disclosure';
import { Hint, Section, Stack } from '../../components/layout';
import { isActive, StatusBadge } from '../../components/status_badge';
import { countColumn, Table } from '../../components/table';
import { formatTime } from '../../format';
import type { Page } from '../../hooks/use_page';

export function FilesSection({ report, page }: { report: RunReport; page: Page }) {
  const { files, fileCount, statuses, totals } = report;
  const tally = Object.entries(statuses).map(([status, count]) => `${formatCount(count)} ${status}`);
  return (
    <Section title="Files" actions={<Hint>{tally.join(', ')}</Hint>}>
      <Table<FileReport>
        label="Files"
        page={page}
        total={fileCount}
        items={files}
        empty={isActive(report) ? 'Looking for files…' : 'No files were found.'}
        columns={[
          { name: 'File', render: (file) => <FileDetails key={file.path} {...file} /> },
          { name: 'Index', width: '15%', render: ({ index }) => index },
          {
            name: 'Status',
            width: '90px',
            render: ({ status }) => <StatusBadge status={status} rejected={totals.rejected} />,
          },
          countColumn('Rows', ({ rows }) => rows),
          countColumn('Created', ({ created }) => created),
          countColumn('Already there', ({ existing }) => existing),
          countColumn('Updated', ({ updated }) => updated),
          countColumn('Rejected', ({ rejected }) => rejected),
        ]}
      />
    </Section>
  );
}

function FileDetails({
  path,
  status,
  reason,
  diagnostic,
  twin,
  removed,
  notices = [],
  notes,
  events,
}: FileReport) {
  return (
    <Stack gap={2}>
      <Disclosure title={path}>
        {events.length === 0 && <Hint>No events are recorded.</Hint>}
        {events.map(({ event, at, detail }, position) => (
          <Hint key={position}>
            {formatTime(at)} <strong>{event}</strong> {detail}
          </Hint>
        ))}
      </Disclosure>
      {reason && (
        <EuiText size="xs" color={status === 'failed' ? 'danger' : 'default'}>
          {diagnostic?.message ?? reason}
        </EuiText>
      )}
      {notices.map((notice) => (
        <Hint key={notice}>{notice}</Hint>
      ))}
      {twin && <Hint>It is a copy of {twin}, whose rows these are.</Hint>}
      {removed ? <Hint>{plural(removed, 'row')} of its earlier content removed</Hint> : null}
      {notes.length > 0 && (
        <div style={{ maxHeight: 120, overflowY: 'auto' }} tabIndex={0} role="group" aria-label="Notes">
          {notes.map(({ field, kind, count }) => (
            <Hint key={`${kind}/${field}`}>
              <strong>{field}</strong>: {plural(count, 'value')} {NOTE_TEXT[kind]}
            </Hint>
          ))}
        </div>
      )}
    </Stack>
  );
}
