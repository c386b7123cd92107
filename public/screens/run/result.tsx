import { EuiButton, EuiSelect, EuiText } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import type { ReactNode } from 'react';
import type { RunReport, VerifyReport } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { IndexContent, useDiscover } from '../../components/index_content';
import { Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { useVerification, Verification } from '../../components/verification';
import { useQuery } from '../../hooks/use_query';
import { Counts, Figure } from './counts';
import { RejectedSection } from './rejected_section';
import type { Commands } from './use_commands';

/** A stopped run, and the current state of one of its indices. */
export function Result({
  report,
  commands,
  files,
  onVerified,
}: {
  report: RunReport;
  commands: Commands;
  files: ReactNode;
  onVerified?(verified: VerifyReport): void;
}) {
  const { totals, indices, status } = report;
  const [index, setIndex] = useState<string | undefined>(indices[0]);
  const picker = indices.length > 1 && (
    <div>
      <EuiSelect
        compressed
        aria-label="Index"
        value={index}
        options={indices.map((name) => ({ value: name, text: name }))}
        onChange={({ target }) => setIndex(target.value)}
      />
    </div>
  );
  return (
    <>
      {index === undefined ? (
        <Counts totals={totals} />
      ) : (
        <IndexResult {...{ report, index, picker, commands, onVerified }}>
          {totals.rejected > 0 && status !== 'undone' && (
            <RejectedSection report={report} commands={commands} />
          )}
        </IndexResult>
      )}
      {files}
    </>
  );
}

interface IndexResultProps {
  report: RunReport;
  index: string;
  picker: ReactNode;
  commands: Commands;
  onVerified?(verified: VerifyReport): void;
  /** Shown between the counts and the index. */
  children: ReactNode;
}

function IndexResult({ report, index, picker, commands, onVerified, children }: IndexResultProps) {
  const query = useQuery('viewIndex', { index });
  const view = query.loading || query.error ? undefined : query.data;
  const proof = report.status === 'undone' ? undefined : report.proofs.find((each) => each.index === index);
  const verification = useVerification();
  const discover = useDiscover(index, view);

  useEffect(() => {
    if (verification.result) onVerified?.(verification.result);
  }, [verification.result, onVerified]);

  function verify() {
    query.reload();
    void verification.start(index);
  }

  return (
    <>
      <Counts totals={report.totals}>
        <Figure
          name={report.indices.length > 1 ? `In ${index} now` : 'In the index now'}
          count={view?.count}
        />
      </Counts>
      {children}
      <Section
        title={`Index ${index}`}
        actions={
          <>
            {picker}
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
            besideRejected={report.totals.rejected > 0}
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
