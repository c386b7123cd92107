import { EuiBadge, EuiButton, EuiIcon, EuiLink, EuiText } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import type { FlowStatus, FlowView } from '../../../common/flows';
import { formatCount, plural } from '../../../common/wording';
import { hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { Hint, Row, Section } from '../../components/layout';
import { Failure, Message } from '../../components/message';
import { formatTime } from '../../format';
import { useAction } from '../../hooks/use_action';
import { Chain } from './chain';

/** A stopped flow still finishes the files that it has in hand. */
export const isAtWork = ({ status }: FlowView) =>
  status.state === 'running' || status.once || status.instances > 0;

/** Posts queue up even while their flow is stopped. */
export const mayChange = (view: FlowView) => isAtWork(view) || view.flow.source.type === 'http';

interface FlowCardProps {
  view: FlowView;
  onChanged(): void;
  /** Further buttons. */
  children: ReactNode;
}

export function FlowCard({ view, onChanged, children }: FlowCardProps) {
  const { name, description } = view.flow;
  const { state, once, lastError, passedOver } = view.status;
  const api = useApi();
  const command = useAction((endpoint: 'startFlow' | 'stopFlow' | 'runFlowOnce') =>
    api.call(endpoint, { name }).then(onChanged),
  );
  const going = state === 'running' || once;
  return (
    <Section
      title={name}
      actions={
        <>
          <EuiButton
            size="s"
            fill={!going}
            iconType={going ? 'stop' : 'play'}
            isDisabled={command.busy}
            onClick={() => command.start(going ? 'stopFlow' : 'startFlow')}
          >
            {going ? 'Stop' : 'Start'}
          </EuiButton>
          <EuiButton size="s" isDisabled={going || command.busy} onClick={() => command.start('runFlowOnce')}>
            Run once
          </EuiButton>
          {children}
        </>
      }
    >
      <Row>
        <State status={view.status} />
      </Row>
      {description && <EuiText size="s">{description}</EuiText>}
      <Failure error={command.error} title="The flow was left as it was" />
      <Chain view={view} />
      <Totals view={view} />
      {passedOver && (
        <Message tone="primary" title={passedOver.message}>
          To take them, edit the flow: choose every format under how to read, or change the source's file
          filter.
        </Message>
      )}
      {view.status.attention
        .filter(({ kind }) => kind === 'stuck' || kind === 'late')
        .map(({ kind, message }) => (
          <Message key={kind} tone="danger" title={`The flow is ${kind}`}>
            {message}
          </Message>
        ))}
      {lastError && (
        <Message tone="warning" title={`Last error, on ${formatTime(lastError.at)}`}>
          {lastError.message}
        </Message>
      )}
    </Section>
  );
}

function State({ status: { state, once, instances, lastPollAt, nextPollAt } }: { status: FlowStatus }) {
  const going = state === 'running' || once;
  const remarks = [
    going && (instances > 0 ? `On ${plural(instances, 'instance')}` : 'No instance has taken it up yet'),
    lastPollAt && `Last poll on ${formatTime(lastPollAt)}`,
    nextPollAt && `Next on ${formatTime(nextPollAt)}`,
  ].filter(Boolean);
  return (
    <>
      <span role="status">
        <EuiBadge color={going ? 'primary' : 'default'}>{once ? 'running once' : state}</EuiBadge>
      </span>
      {remarks.length > 0 && <Hint>{remarks.join(' · ')}</Hint>}
    </>
  );
}

function Totals({ view: { flow, status } }: { view: FlowView }) {
  const { created, existing, updated, filtered, rejected } = status.counts.rows;
  const { failed, unmatched } = status.queue;
  const others = Object.entries({ 'already there': existing, updated, 'filtered out': filtered, rejected })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `${formatCount(count)} ${what}`);
  const loads = flow.destinations.some(({ type }) => type === 'index');
  if (!loads && failed + unmatched === 0) return null;
  return (
    <EuiText size="s">
      <Row>
        {loads && <span>{[`${plural(created, 'row')} created`, ...others].join(', ')}</span>}
        {failed > 0 && (
          <EuiLink href={hrefOf('flow', { name: flow.name, files: 'failed' })}>
            <EuiIcon type="alert" color="danger" aria-hidden style={{ marginRight: 4 }} />
            {plural(failed, 'file')} failed
          </EuiLink>
        )}
        {unmatched > 0 && (
          <EuiLink href={hrefOf('flow', { name: flow.name, files: 'unmatched' })}>
            {plural(unmatched, 'file')} matched no destination
          </EuiLink>
        )}
      </Row>
    </EuiText>
  );
}
