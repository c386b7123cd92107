import { EuiButton, EuiEmptyPrompt, EuiPanel } from '@elastic/eui';
import React, { useState } from 'react';
import { hrefOf, rememberAddress } from '../../address';
import { SearchBox } from '../../components/controls';
import { Hint, Row } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Pager } from '../../components/table';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import { FlowCard, mayChange } from './flow_card';

export function FlowsScreen({ initialSearch = '' }: { initialSearch?: string }) {
  const query = useQuery('listFlows', {}, ({ flows }) => flows.some(mayChange));
  const [search, setSearch] = useState(initialSearch);
  const page = usePage(10, search);

  function find(typed: string) {
    setSearch(typed);
    rememberAddress('flows', { search: typed });
  }

  return (
    <Loaded query={query} what="the flows">
      {({ flows }) => {
        if (flows.length === 0) return <NoFlows />;
        const found = flows.filter(({ flow }) => flow.name.includes(search.trim().toLowerCase()));
        return (
          <>
            <Row>
              <div style={{ flex: '1 1 200px' }}>
                <SearchBox label="Search flows" value={search} onChange={find} />
              </div>
              <WaysToAdd />
            </Row>
            {page.of(found).map((view) => (
              <FlowCard key={view.flow.name} view={view} onChanged={query.reload}>
                <EuiButton size="s" href={hrefOf('flow', { name: view.flow.name })}>
                  Open
                </EuiButton>
              </FlowCard>
            ))}
            {found.length === 0 && <Hint>No flow has this in its name.</Hint>}
            <Pager label="Flows" page={page} total={found.length} />
          </>
        );
      }}
    </Loaded>
  );
}

function WaysToAdd() {
  return (
    <Row justifyContent="center">
      <EuiButton size="s" fill href={hrefOf('flow_editor')}>
        New flow
      </EuiButton>
      <EuiButton size="s" href={hrefOf('flow_import')}>
        Import from NiFi
      </EuiButton>
    </Row>
  );
}

function NoFlows() {
  return (
    <EuiPanel>
      <EuiEmptyPrompt
        iconType="logstashQueue"
        titleSize="xs"
        title={<h2>There are no flows yet</h2>}
        body="A flow keeps loading: it watches a folder, or takes the files that are posted to it."
        actions={<WaysToAdd />}
      />
    </EuiPanel>
  );
}
