import { EuiButton, EuiCallOut } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import { messageOf } from '../../common/problem';
import { ApiError } from '../api_client';
import { Row, Stack } from './layout';

const ICONS = { primary: 'iInCircle', success: 'check', warning: 'alert', danger: 'alert' };

export type Tone = keyof typeof ICONS;

export interface Action {
  label: string;
  onClick(): void;
  busy?: boolean;
}

interface MessageProps {
  tone: Tone;
  title: string;
  /** Listed under the title. */
  points?: string[];
  actions?: Action[];
  children?: ReactNode;
}

/** A message, with the buttons that deal with it inside. */
export function Message({ tone, title, points = [], actions = [], children }: MessageProps) {
  return (
    <EuiCallOut
      size="s"
      color={tone}
      iconType={ICONS[tone]}
      title={title}
      role={tone === 'danger' ? 'alert' : 'status'}
    >
      {(children || points.length + actions.length > 0) && (
        <Stack gap={8}>
          {points.length > 0 && (
            <ul style={{ marginBottom: 0 }}>
              {points.map((point, at) => (
                <li key={at}>{point}</li>
              ))}
            </ul>
          )}
          {children && <div>{children}</div>}
          {actions.length > 0 && (
            <Row>
              {actions.map(({ label, onClick, busy }) => (
                <EuiButton
                  key={label}
                  size="s"
                  color={tone}
                  // A warning's own text colour is too faint on its background.
                  fill={tone === 'warning'}
                  isLoading={busy}
                  onClick={() => onClick()}
                >
                  {label}
                </EuiButton>
              ))}
            </Row>
          )}
        </Stack>
      )}
    </EuiCallOut>
  );
}

/** Shows nothing until there is an error. */
export function Failure({ error, title, actions }: { error: unknown; title: string; actions?: Action[] }) {
  if (error === undefined) return null;
  const signedOut = error instanceof ApiError && error.status === 401;
  const signIn = { label: 'Sign in again', onClick: () => window.location.reload() };
  return (
    <Message tone="danger" title={title} actions={signedOut ? [signIn] : actions}>
      {messageOf(error)}
    </Message>
  );
}
