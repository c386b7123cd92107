import { EuiLink, EuiTextColor } from '@elastic/eui';
import React, { useState } from 'react';
import type { IndexSummary } from '../../../common/indices';
import { formatCount } from '../../../common/wording';
import { hrefOf } from '../../address';
import { SearchBox } from '../../components/controls';
import { Hint, Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { rightColumn, Table, type TableColumn } from '../../components/table';
import { firstAndMore, formatTime } from '../../format';
import { useDebounced } from '../../hooks/use_debounced';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';

/** With an id column several rows may be one document, so this is a reason to verify and no verdict. */
export const hasFewer = ({ count = 0, recorded = 0, problem }: IndexSummary) => !problem && count < recorded;

const COLUMNS: Array<TableColumn<IndexSummary>> = [
  {
    name: 'Index',
    render: ({ index }) => <EuiLink href={hrefOf('index', { name: index })}>{index}</EuiLink>,
  },
  {
    name: 'Sources',
    render: ({ sources, sourceCount, problem }) =>
      problem ?? firstAndMore(sources[0]?.path ?? '', sourceCount),
  },
  rightColumn('In the ledger', '120px', ({ recorded }) =>
    recorded === undefined ? '–' : formatCount(recorded),
  ),
  rightColumn('In the index', '150px', (summary) => (
    <EuiTextColor color={hasFewer(summary) ? 'danger' : 'default'}>{countText(summary)}</EuiTextColor>
  )),
  rightColumn('Last proven', '210px', ({ runs }) => {
    const at = runs.find(({ proven }) => proven)?.endedAt;
    return at ? formatTime(at) : '–';
  }),
];

export function IndicesScreen() {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed) || undefined;
  const page = usePage(10, search);
  const query = useQuery('listIndices', { search, ...page.range });
  return (
    <Section title="Indices" actions={<SearchBox label="Search indices" value={typed} onChange={setTyped} />}>
      <Loaded query={query} what="the indices">
        {({ indices, total, more }) => (
          <>
            <Table
              label="Indices"
              page={page}
              total={total}
              items={indices}
              loading={query.loading}
              empty={search ? 'No index matches.' : 'No index has been filled yet.'}
              columns={COLUMNS}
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
