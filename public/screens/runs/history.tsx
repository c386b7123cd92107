import { EuiButton, EuiEmptyPrompt, EuiLink } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import { RUN_STATUSES } from '../../../common/report';
import type { RunSummary } from '../../../common/report';
import { hrefOf, rememberAddress } from '../../address';
import { SearchBox, Select } from '../../components/controls';
import { Row, Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { isActive, StatusBadge } from '../../components/status_badge';
import { countColumn, Table, type TableColumn } from '../../components/table';
import { firstAndMore, formatTime } from '../../format';
import { useDebounced } from '../../hooks/use_debounced';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';

export type Filters = Partial<Record<'file' | 'index' | 'user' | 'status', string>>;

const SEARCHES = ['file', 'index', 'user'] as const;

const COLUMNS: Array<TableColumn<RunSummary>> = [
  {
    name: 'Started',
    width: '195px',
    render: ({ run, startedAt }) => (
      <EuiLink href={hrefOf('run', { id: run })}>{formatTime(startedAt)}</EuiLink>
    ),
  },
  { name: 'Files', render: ({ paths, fileCount }) => firstAndMore(paths[0] ?? '', fileCount) },
  { name: 'Index', width: '15%', render: ({ indices }) => firstAndMore(indices[0] ?? '', indices.length) },
  { name: 'User', width: '9%', render: ({ user }) => user },
  {
    name: 'Status',
    width: '105px',
    render: ({ status, totals }) => <StatusBadge status={status} rejected={totals.rejected} />,
  },
  countColumn('Rows', ({ totals }) => totals.rows),
  countColumn('Created', ({ totals }) => totals.created),
  countColumn('Rejected', ({ totals }) => totals.rejected),
];

export function History({ initial }: { initial: Filters }) {
  const [filters, setFilters] = useState(initial);
  const { file, index, user, status } = useDebounced(filters);
  const sought = { file, index, user, status: RUN_STATUSES.find((known) => known === status) };
  const page = usePage(15, JSON.stringify(sought));
  const query = useQuery('listRuns', { ...sought, ...page.range }, ({ runs }) => runs.some(isActive));
  useEffect(() => rememberAddress('runs', filters), [filters]);
  const filterBy = (name: keyof Filters) => (value: string) =>
    setFilters({ ...filters, [name]: value || undefined });

  return (
    <Section title="History">
      <Row>
        {SEARCHES.map((name) => (
          <div key={name} style={{ flex: '1 1 180px' }}>
            <SearchBox
              fullWidth
              label={`Search by ${name}`}
              value={filters[name] ?? ''}
              onChange={filterBy(name)}
            />
          </div>
        ))}
        <Select
          label="Status"
          value={filters.status ?? ''}
          choices={[['', 'Any status'], ...RUN_STATUSES]}
          onChange={filterBy('status')}
        />
      </Row>
      <Loaded query={query} what="the runs">
        {({ runs, total }) =>
          total === 0 && !query.loading && !Object.values(sought).some(Boolean) ? (
            <EuiEmptyPrompt
              iconType="importAction"
              titleSize="xs"
              title={<h3>Nothing has been loaded yet</h3>}
              actions={
                <EuiButton size="s" fill href={hrefOf('pick')}>
                  Pick files
                </EuiButton>
              }
            />
          ) : (
            <Table
              label="Runs"
              page={page}
              total={total}
              items={runs}
              columns={COLUMNS}
              loading={query.loading}
              empty="No run matches."
            />
          )
        }
      </Loaded>
    </Section>
  );
}
