import { EuiFieldSearch, EuiLink, EuiTextColor } from '@elastic/eui';
import React, { useState } from 'react';
import type { IndexSummary } from '../../../common/indices';
import { formatCount } from '../../../common/wording';
import { hrefOf } from '../../address';
import { Hint, Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Table } from '../../components/table';
import { firstAndMore, formatTime } from '../../format';
import { useDebounced } from '../../hooks/use_debounced';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';

/** With an id column several rows may be one document, so this is a reason to verify and no verdict. */
export const hasFewer = ({ count = 0, recorded = 0, problem }: IndexSummary) => !problem && count < recorded;

export function IndicesScreen() {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed) || undefined;
  const page = usePage(10, search);
  const query = useQuery('listIndices', { search, ...page.range });
  const searchBox = (
    <EuiFieldSearch
      compressed
      aria-label="Search indices"
      placeholder="Search indices"
      value={typed}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
  return (
    <Section title="Indices" actions={searchBox}>
      <Loaded query={query} what="the indices">
        {({ indices, total, more }) => (
          <>
            <Table<IndexSummary>
              label="Indices"
              page={page}
              total={total}
              items={indices}
              loading={query.loading}
              empty={search ? 'No index matches.' : 'No index has been filled yet.'}
              columns={[
                {
                  name: 'Index',
                  render: ({ index }) => <EuiLink href={hrefOf('index', { name: index })}>{index}</EuiLink>,
                },
                {
                  name: 'Sources',
                  render: ({ sources, sourceCount, problem }) =>
                    problem ?? firstAndMore(sources[0]?.path ?? '', sourceCount),
                },
                {
                  name: 'In the ledger',
                  width: '120px',
                  align: 'right',
                  render: ({ recorded }) => (recorded === undefined ? '–' : formatCount(recorded)),
                },
                {
                  name: 'In the index',
                  width: '150px',
                  align: 'right',
                  render: (summary) => (
                    <EuiTextColor color={hasFewer(summary) ? 'danger' : 'default'}>
                      {countText(summary)}
                    </EuiTextColor>
                  ),
                },
                {
                  name: 'Last proven',
                  width: '210px',
                  align: 'right',
                  render: ({ runs }) => {
                    const at = runs.find(({ proven }) => proven)?.endedAt;
                    return at ? formatTime(at) : '–';
                  },
                },
              ]}
            />
            {more && (
              <Hint>There are more indices than can be listed. Search by name to find the others.</Hint>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function countText(summary: IndexSummary): string {
  if (summary.count === undefined) return summary.problem ? '–' : 'It is gone';
  return `${hasFewer(summary) ? 'Only ' : ''}${formatCount(summary.count)}`;
}
