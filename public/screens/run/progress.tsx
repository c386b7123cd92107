import { EuiButton, EuiIcon, EuiLoadingSpinner, EuiProgress, EuiText } from '@elastic/eui';
import { changeRows } from '../../../common/report';
import React, { useState } from 'react';
import type { RunReport } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { Row, Section } from '../../components/layout';
import { Message } from '../../components/message';
import { formatDuration } from '../../format';
import type { Commands } from './use_commands';

const STAGES = {
  scanning: 'Find files',
  planning: 'Plan',
  loading: 'Load rows',
  verifying: 'Check the index',
};

export function Progress({
  report: { status, progress, totals },
  commands,
}: {
  report: RunReport;
  commands: Commands;
}) {
  // A cancelled run still waits for the answers to what it has sent.
  const [asked, setAsked] = useState(false);
  const cancelling = asked && commands.error === undefined;
  if (status === 'undoing') {
    return (
      <Section title="Removing the documents that this run created">
        <EuiProgress size="m" color="primary" />
      </Section>
    );
  }
  const done =
    totals.created +
    totals.updated +
    totals.existing +
    totals.filtered +
    totals.rejected +
    changeRows(totals);
  const rate = progress?.stage === 'loading' ? progress.rowsPerSecond : 0;
  const figures = [
    totals.rows > 0 && `${formatCount(done)} of ${plural(totals.rows, 'row')}`,
    rate > 0 && `${formatCount(rate)} rows a second`,
    rate > 0 && done < totals.rows && `about ${formatDuration((totals.rows - done) / rate)} left`,
  ];
  return (
    <Section
      title={status === 'queued' ? 'Waiting for its turn' : 'Progress'}
      actions={
        <EuiButton
          size="s"
          color="danger"
          isLoading={cancelling}
          onClick={() => {
            setAsked(true);
            void commands.cancel();
          }}
        >
          {cancelling ? 'Cancelling' : 'Cancel'}
        </EuiButton>
      }
    >
      <Stages current={Object.keys(STAGES).indexOf(progress?.stage ?? '')} />
      <EuiProgress
        size="m"
        color="primary"
        aria-label="Rows done"
        {...(totals.rows > 0 && { value: done, max: totals.rows })}
      />
      <Row justifyContent="space-between">
        <EuiText size="s">{figures.filter(Boolean).join(' · ')}</EuiText>
        <EuiText size="xs" color="subdued">
          The run goes on if you leave this page.
        </EuiText>
      </Row>
      {progress?.waiting && <Message tone="warning" title={progress.waiting} />}
    </Section>
  );
}

function Stages({ current }: { current: number }) {
  return (
    <ol aria-label="Stages" style={{ display: 'flex', flexWrap: 'wrap', gap: '8px 32px' }}>
      {Object.values(STAGES).map((name, at) => (
        <li
          key={name}
          aria-current={at === current && 'step'}
          style={{ display: 'flex', alignItems: 'center', gap: 8 }}
        >
          {at === current ? (
            <EuiLoadingSpinner size="m" />
          ) : (
            <EuiIcon type={at < current ? 'check' : 'dot'} color={at < current ? 'primary' : 'subdued'} />
          )}
          <EuiText size="s" color={at > current ? 'subdued' : 'default'}>
            {name}
          </EuiText>
        </li>
      ))}
    </ol>
  );
}
