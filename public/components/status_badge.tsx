import { EuiBadge } from '@elastic/eui';
import React from 'react';
import type { FileStatus, RunStatus, RunSummary } from '../../common/report';

const COLORS: Record<RunStatus | FileStatus, string> = {
  queued: 'hollow',
  waiting: 'hollow',
  running: 'primary',
  loading: 'primary',
  undoing: 'primary',
  succeeded: 'success',
  loaded: 'success',
  incomplete: 'warning',
  partial: 'warning',
  held: 'warning',
  paused: 'warning',
  interrupted: 'warning',
  cancelled: 'default',
  stopped: 'default',
  undone: 'default',
  failed: 'danger',
};

export const isActive = ({ status }: RunSummary) => ['queued', 'running', 'undoing'].includes(status);

/** `rejected` counts the run's rejected rows, beside which nothing is green. */
export function StatusBadge({ status, rejected }: { status: RunStatus | FileStatus; rejected: number }) {
  const color = COLORS[status];
  return <EuiBadge color={color === 'success' && rejected > 0 ? 'hollow' : color}>{status}</EuiBadge>;
}
