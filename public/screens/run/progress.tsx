import { EuiButton, EuiIcon, EuiLoadingSpinner, EuiProgress, EuiText } from '@elastic/eui';
import { changeRows } from '../../../common/report';
import React, { useState } from 'react';
import { formatCount, plural } from '../../../common/wording';
import { Hint, Row, Section } from '../../components/layout';
import { Message } from '../../components/message';
import { formatDuration } from '../../format';
import type { RunProps } from './use_commands';

const STAGES = {
  scanning: 'Find files',
  planning: 'Plan',
  loading: 'Load rows',
  verifying: 'Check the index',
};

export function Progress({ report: { status, progress, totals }, commands }: RunProps) {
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
  const { created, updated, existing, filtered, rejected } = totals;
  const done = created + updated + existing + filtered + rejected + changeRows(totals);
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
        <Hint>The run goes on if you leave this page.</Hint>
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
