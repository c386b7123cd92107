import React from 'react';
import type { Remedy } from '../../../common/problem';
import { changeRows, type Counts, type FileStatus, type RunStatus } from '../../../common/report';
import type { SyncReport } from '../../../common/sync';
import { changesText, formatCount, plural } from '../../../common/wording';
import { Message } from '../../components/message';
import type { Action } from '../../components/message';
import { WhatStays } from './undo_dialog';
import type { RunProps } from './use_commands';

const STOPS: Partial<Record<RunStatus, string>> = {
  paused: 'The run is paused',
  cancelled: 'The run was cancelled',
  interrupted: 'The run was interrupted',
  failed: 'The run failed',
};

interface OutcomeProps extends RunProps {
  /** Opens the preview of the same files, with the same options but for the remedy. */
  onPreview(remedy?: Remedy): void;
}

/** How a run ended, and what can be done about it. */
export function Outcome(props: OutcomeProps) {
  const { sync, status, flow } = props.report;
  const { busy, resume } = props.commands;
  const removeOthers = {
    label: 'Remove the other documents',
    busy,
    onClick: () => resume({ removeOthers: true }),
  };
  const notices = status === 'undone' ? [] : (sync?.notices ?? []);
  return (
    <>
      <Ending {...props} />
      {notices.map(({ code, message }) => (
        <Message
          key={message}
          tone="warning"
          title={message}
          actions={code === 'others' && !flow ? [removeOthers] : []}
        />
      ))}
    </>
  );
}

function Ending({ report, commands, onPreview }: OutcomeProps) {
  const { status, reason, totals, statuses, undo } = report;
  const { busy } = commands;
  const stop = STOPS[status];

  if (report.undoFailed && reason) {
    return (
      <Message
        tone="danger"
        title={reason}
        actions={[{ label: 'Undo again', busy, onClick: commands.undo }]}
      />
    );
  }
  if (stop) {
    return (
      <Message
        tone={status === 'failed' ? 'danger' : 'warning'}
        title={stop}
        actions={[{ label: 'Resume', busy, onClick: commands.resume }]}
      >
        {reason && <div>{reason}</div>}
        Resume goes on from where it stopped, and adds no row twice.
      </Message>
    );
  }
  if (status === 'undone') {
    return (
      <Message tone="primary" title={`Undone: ${plural(undo?.documents ?? 0, 'document')} removed`}>
        {undo && <WhatStays undo={undo} />}
      </Message>
    );
  }
  if (status === 'succeeded' && report.sync)
    return <Message tone="success" title={syncTitle(totals, report.sync)} />;
  if (status === 'succeeded') return <Message tone="success" title={successTitle(totals)} />;

  const { held = 0, failed = 0 } = statuses;
  /** A held file is settled within its run. Any other remedy changes the load, so it goes by the preview. */
  function apply(remedy: Remedy) {
    if (remedy.option === 'allowShrink') commands.resume({ onChange: 'replace', allowShrink: true });
    else if (remedy.option === 'removeOthers') commands.resume({ removeOthers: true });
    else if (remedy.option === 'onChange')
      commands.resume({ onChange: remedy.value as 'replace' | 'append' });
    else onPreview(remedy);
  }
  function actionsFor(wanted: FileStatus): Action[] {
    if (report.flow) return [];
    const remedies = report.files
      .filter((file) => file.status === wanted)
      .flatMap(({ diagnostic }) => diagnostic?.remedies ?? []);
    const byLabel = new Map(
      remedies.filter(({ value }) => value !== undefined).map((remedy) => [remedy.label, remedy]),
    );
    const actions = [...byLabel].map(([label, remedy]) => ({ label, busy, onClick: () => apply(remedy) }));
    return [...actions, { label: 'Change the options', onClick: () => onPreview() }];
  }
  function firstCause(wanted: FileStatus) {
    const file = report.files.find((each) => each.status === wanted);
    return file && <div>{`${file.path}: ${file.diagnostic?.message ?? file.reason}`}</div>;
  }
  const lacking = report.proofs.reduce((sum, { expected, found }) => sum + expected - found, 0);
  const faults = [
    totals.rejected > 0 && `${plural(totals.rejected, 'row')} rejected`,
    failed > 0 && `${plural(failed, 'file')} failed`,
    lacking > 0 && `${plural(lacking, 'row')} not found in the index`,
  ].filter(Boolean);
  return (
    <>
      {(faults.length > 0 || held === 0) && (
        <Message
          tone={failed + lacking > 0 ? 'danger' : 'warning'}
          title={['Not every row is in', faults.join(', ')].filter(Boolean).join(': ')}
          actions={failed + totals.rejected > 0 ? actionsFor('failed') : []}
        >
          {reason}
          {firstCause('failed')}
          {totals.rejected > 0 && (
            <div>
              {commands.retried
                ? 'The rows were sent again with the same options, and were rejected again.'
                : 'Retry sends rejected rows with the same options, so it helps only once the cluster has changed.'}{' '}
              If a field's type is the cause, choose another index too: a field keeps its type.
            </div>
          )}
        </Message>
      )}
      {held > 0 && (
        <Message
          tone="warning"
          title={`${plural(held, 'file is', 'files are')} held`}
          actions={actionsFor('held')}
        >
          {firstCause('held')}
        </Message>
      )}
    </>
  );
}

function syncTitle({ created, updated, existing }: Counts, { removed, swapped, others }: SyncReport): string {
  if (swapped) return `The index matches: its name now leads to ${swapped.index}`;
  const changes = changesText({ added: created, changed: updated, removed, unchanged: existing }, 'done');
  return `${others > 0 ? 'Every row is in' : 'The index matches'}: ${changes}`;
}

function successTitle(totals: Counts): string {
  const { rows, existing } = totals;
  if (rows === 0) return 'Done: there were no rows to load';
  if (existing === rows) return `Nothing new: ${plural(rows, 'row was', 'rows were')} already there`;
  if (changeRows(totals) > 0) return `Every change is applied: ${plural(rows, 'row')} read and verified`;
  return `Every row is in: ${formatCount(rows)} loaded and verified`;
}
