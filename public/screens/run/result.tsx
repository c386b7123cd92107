import { EuiButton, EuiText } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import type { VerifyReport } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { Select } from '../../components/controls';
import { IndexContent, useDiscover } from '../../components/index_content';
import { Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { useVerification, Verification } from '../../components/verification';
import { useQuery } from '../../hooks/use_query';
import { Counts, Figure } from './counts';
import { RejectedSection } from './rejected_section';
import type { RunProps } from './use_commands';

interface ResultProps extends RunProps {
  onVerified(verified: VerifyReport): void;
}

/** A stopped run, and the current state of one of its indices. */
export function Result({ report, commands, onVerified }: ResultProps) {
  const { totals, indices, status } = report;
  // The index of a file that failed may not exist.
  const [index, setIndex] = useState(report.proofs[0]?.index ?? indices[0]);
  const query = useQuery('viewIndex', { index });
  const view = query.loading || query.error ? undefined : query.data;
  const proof = status === 'undone' ? undefined : report.proofs.find((each) => each.index === index);
  const verification = useVerification();
  const discover = useDiscover(index, view);
  useEffect(() => {
    if (verification.result) onVerified(verification.result);
  }, [verification.result, onVerified]);

  function verify() {
    query.reload();
    void verification.start(index);
  }

  return (
    <>
      <Counts totals={totals}>
        <Figure name={indices.length > 1 ? `In ${index} now` : 'In the index now'} count={view?.count} />
      </Counts>
      {totals.rejected > 0 && status !== 'undone' && <RejectedSection {...{ report, commands }} />}
      <Section
        title={`Index ${index}`}
        actions={
          <>
            {indices.length > 1 && (
              <Select label="Index" value={index} choices={indices} onChange={setIndex} />
            )}
            <EuiButton size="s" isLoading={verification.busy} onClick={verify}>
              Verify
            </EuiButton>
            {discover.controls}
          </>
        }
      >
        {discover.failure}
        {proof && (
          <EuiText size="s" color={proof.found < proof.expected ? 'danger' : 'default'}>
            When the run ended, the index held {formatCount(proof.found)} of the{' '}
            {plural(proof.expected, 'accepted row')}, and {plural(proof.count, 'document')} in all.
          </EuiText>
        )}
        {(verification.result?.index ?? index) === index && (
          <Verification
            verification={verification}
            besideRejected={totals.rejected > 0}
            onRestored={commands.reload}
          />
        )}
        <Loaded query={{ ...query, data: view }} what="the index">
          {(known) => <IndexContent view={known} />}
        </Loaded>
      </Section>
    </>
  );
}
