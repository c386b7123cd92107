import { EuiButton, EuiCodeBlock, EuiLink } from '@elastic/eui';
import React from 'react';
import type { FileReport, RejectedRow } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { Disclosure } from '../../components/disclosure';
import { JsonBlock } from '../../components/json_block';
import { Hint, Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Pager, Table } from '../../components/table';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import type { RunProps } from './use_commands';

/** Files with rejected rows come first in a report, so this many give the reasons of nearly any run. */
const FILES_GROUPED = 1000;

type ReasonGroup = FileReport['reasons'][number];

export function RejectedSection({ report: { run, totals }, commands }: RunProps) {
  const api = useApi();
  const query = useQuery('getRun', { run, limit: FILES_GROUPED });
  return (
    <Section
      title={plural(totals.rejected, 'rejected row')}
      actions={
        <>
          <EuiButton size="s" iconType="download" href={api.urlOf('downloadRejected', { run })} download>
            Download
          </EuiButton>
          <EuiButton size="s" iconType="refresh" isLoading={commands.busy} onClick={commands.retry}>
            Retry
          </EuiButton>
        </>
      }
    >
      <Loaded query={query} what="the reasons">
        {({ files }) => <Groups run={run} groups={groupByReason(files)} rejected={totals.rejected} />}
      </Loaded>
    </Section>
  );
}

function groupByReason(files: FileReport[]): ReasonGroup[] {
  const counts = new Map<string, number>();
  for (const { reason, count } of files.flatMap(({ reasons }) => reasons)) {
    counts.set(reason, (counts.get(reason) ?? 0) + count);
  }
  return Array.from(counts, ([reason, count]) => ({ reason, count })).sort((a, b) => b.count - a.count);
}

function Groups({ run, groups, rejected }: { run: string; groups: ReasonGroup[]; rejected: number }) {
  const page = usePage(10);
  const ungrouped = groups.reduce((left, { count }) => left - count, rejected);
  return (
    <>
      {page.of(groups).map((group) => (
        <Disclosure
          key={group.reason}
          title={`${plural(group.count, 'row')}: ${group.reason}`}
          initiallyOpen={group === groups[0]}
        >
          <Rows run={run} {...group} />
        </Disclosure>
      ))}
      <Pager label="Reasons" page={page} total={groups.length} />
      {ungrouped > 0 && <Hint>The download has {plural(ungrouped, 'more row')}.</Hint>}
    </>
  );
}

function Rows({ run, reason, count }: ReasonGroup & { run: string }) {
  const page = usePage(5);
  const query = useQuery('listRejected', { run, reason, ...page.range });
  return (
    <Loaded query={query} what="the rejected rows">
      {({ rows }) => (
        <Table<RejectedRow>
          label="Rejected rows"
          page={page}
          total={count}
          items={rows}
          loading={query.loading}
          empty="These rows are counted, but not listed."
          columns={[
            {
              name: 'Row',
              width: '110px',
              render: ({ row, line, loadedBy }) => (
                <div>
                  {formatCount(row)}
                  {line !== undefined && <Hint>Line {formatCount(line)}</Hint>}
                  {loadedBy && (
                    <Hint>
                      <EuiLink href={hrefOf('run', { id: loadedBy })}>Loaded since</EuiLink>
                    </Hint>
                  )}
                </div>
              ),
            },
            { name: 'File', width: '18%', render: ({ path }) => path },
            { name: 'Content', render: (row) => <Content {...row} /> },
            {
              name: "OpenSearch's response",
              render: ({ response, sent }) =>
                response ? (
                  <JsonBlock json={JSON.stringify(response)} height={140} />
                ) : (
                  <Hint>
                    {sent
                      ? 'OpenSearch refused it. Its response was not kept.'
                      : 'Refused before it was sent.'}
                  </Hint>
                ),
            },
          ]}
        />
      )}
    </Loaded>
  );
}

function Content({ document, text }: RejectedRow) {
  if (text !== undefined) {
    return (
      <div style={{ width: '100%' }}>
        <EuiCodeBlock fontSize="s" paddingSize="s">
          {text}
        </EuiCodeBlock>
      </div>
    );
  }
  return document ? (
    <JsonBlock json={document} height={140} />
  ) : (
    <Hint>The source is gone, or has changed.</Hint>
  );
}
