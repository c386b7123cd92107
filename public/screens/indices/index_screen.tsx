import { EuiButton, EuiLink, EuiText } from '@elastic/eui';
import React, { useState } from 'react';
import type { IndexSummary } from '../../../common/indices';
import { formatCount } from '../../../common/wording';
import { goTo, hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { Grid, SwitchField } from '../../components/form/fields';
import { IndexContent, useDiscover } from '../../components/index_content';
import { Hint, Row, Section, Stack, Title } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure, Message } from '../../components/message';
import { countColumn, ListTable } from '../../components/table';
import { useVerification, Verification } from '../../components/verification';
import { draftOf } from '../../draft';
import type { ChangeDraft } from '../../draft';
import { formatTime } from '../../format';
import { useAction } from '../../hooks/use_action';
import { useQuery } from '../../hooks/use_query';
import { Figure } from '../run/counts';
import { hasFewer } from './indices_screen';
import { RowsChart } from './rows_chart';

export function IndexScreen({ index, changeDraft }: { index: string; changeDraft: ChangeDraft }) {
  const api = useApi();
  const summary = useQuery('getIndex', { index });
  const view = useQuery('viewIndex', { index });
  const verification = useVerification();
  const [values, setValues] = useState<boolean>();
  const discover = useDiscover(index, view.data);
  const latest = summary.data?.runs.find(({ status }) => status !== 'undone');
  const again = useAction(async (run: string) => {
    const report = await api.call('getRun', { run, limit: 1 });
    changeDraft(() => draftOf(report));
    goTo('preview');
  });

  function verify() {
    summary.reload();
    view.reload();
    void verification.start(index, values);
  }

  return (
    <Stack>
      <Row justifyContent="space-between">
        <Title size="s">Index {index}</Title>
        <Row>
          {latest?.flow && (
            <EuiButton size="s" href={hrefOf('flow', { name: latest.flow })}>
              Open its flow
            </EuiButton>
          )}
          {latest && !latest.flow && (
            <EuiButton size="s" isLoading={again.busy} onClick={() => again.start(latest.run)}>
              Load again
            </EuiButton>
          )}
          <SwitchField label="Compare values too" value={values} onChange={setValues} />
          <EuiButton size="s" isLoading={verification.busy} onClick={verify}>
            Verify
          </EuiButton>
          {discover.controls}
        </Row>
      </Row>
      {discover.failure}
      <Failure error={again.error} title="Could not get the run's options" />
      <Verification verification={verification} besideRejected={Boolean(latest?.rejected)} />
      <Loaded query={summary} what="the index's records">
        {(known) => <Records summary={known} verified={verification.result?.expected} />}
      </Loaded>
      <Section title="Content">
        <Loaded query={view} what="the index">
          {(known) => <IndexContent view={known} />}
        </Loaded>
      </Section>
    </Stack>
  );
}

/** `verified` is the ledger's count as a verify has found it. */
function Records({ summary, verified }: { summary: IndexSummary; verified?: number }) {
  const { index, count, problem, sources, sourceCount, runs } = summary;
  const recorded = verified ?? summary.recorded;
  const proof = runs.find(({ proven }) => proven);
  return (
    <>
      {problem && <Message tone="danger" title={problem} />}
      {hasFewer(summary) && verified === undefined && (
        <Message
          tone="warning"
          title="The index has fewer documents than the ledger has rows. Verify names any that are missing."
        />
      )}
      <Grid width={480}>
        <Section title="Counts">
          <dl style={{ display: 'grid', gridTemplateColumns: '1fr 1fr', gap: 16 }}>
            <Figure name="In the ledger" count={recorded} />
            <Figure name="In the index now" count={count} alarming={hasFewer(summary)} />
          </dl>
          {recorded === undefined && !problem && <Hint>Verify counts the ledger's rows of this index.</Hint>}
          <EuiText size="s">
            {proof?.endedAt ? (
              <>
                Last proven on {formatTime(proof.endedAt)}, when{' '}
                <EuiLink href={hrefOf('run', { id: proof.run })} style={{ textDecoration: 'underline' }}>
                  a run
                </EuiLink>{' '}
                found all of its rows.
              </>
            ) : (
              'No recent run has proven its rows.'
            )}
          </EuiText>
        </Section>
        <Section
          title="Rows over runs"
          actions={<EuiLink href={hrefOf('runs', { index })}>All runs</EuiLink>}
        >
          <RowsChart runs={runs} />
        </Section>
      </Grid>
      <Section title="Sources">
        <ListTable<IndexSummary['sources'][number]>
          label="Sources"
          items={sources}
          empty="No file has rows in it."
          columns={[
            { name: 'File', render: ({ path }) => path },
            { name: 'By', width: '90px', render: ({ synced }) => (synced ? 'Sync' : 'Load') },
            countColumn('Rows', ({ rows }) => rows),
          ]}
        />
        {sources.length < sourceCount && (
          <Hint>
            {formatCount(sources.length)} of {formatCount(sourceCount)} are listed.
          </Hint>
        )}
      </Section>
    </>
  );
}
