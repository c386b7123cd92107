import { EuiButton, EuiLink } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import type { Remedy } from '../../../common/problem';
import type { RunReport, VerifyReport } from '../../../common/report';
import { goTo, hrefOf } from '../../address';
import { Hint, Row, Stack, Title } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure, Message } from '../../components/message';
import { isActive, StatusBadge } from '../../components/status_badge';
import { draftOf } from '../../draft';
import type { ChangeDraft } from '../../draft';
import { firstAndMore, formatDuration, formatTime } from '../../format';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import { withRemedy } from '../../remedies';
import { KeepWatching } from '../flows/keep_watching';
import { Counts } from './counts';
import { FilesSection } from './files_section';
import { Outcome } from './outcome';
import { Progress } from './progress';
import { Result } from './result';
import { UndoDialog } from './undo_dialog';
import { useCommands, type RunProps } from './use_commands';

/** A run whose login has expired is resumed by its user's next request. */
const willGoOn = (report: RunReport) => isActive(report) || report.diagnostic?.code === 'unauthenticated';

export function RunScreen({ run, changeDraft }: { run: string; changeDraft: ChangeDraft }) {
  const page = usePage(10);
  const query = useQuery('getRun', { run, ...page.range }, willGoOn);
  const commands = useCommands(run, query.reload);

  const [verified, setVerified] = useState<VerifyReport>();
  const endedAt = query.data?.endedAt;
  useEffect(() => setVerified(undefined), [endedAt]);

  function previewAgain(report: RunReport, remedy?: Remedy) {
    changeDraft(() => (remedy ? withRemedy(draftOf(report), remedy) : draftOf(report)));
    goTo('preview');
  }

  return (
    <Loaded query={query} what="the run" actions={[{ label: 'Show all runs', onClick: () => goTo('runs') }]}>
      {(report) => {
        const files = <FilesSection report={report} page={page} />;
        return (
          <>
            <Heading report={report} commands={commands} />
            <Failure error={commands.error} title="The run was left as it was" />
            {isActive(report) ? (
              <>
                <Progress report={report} commands={commands} />
                <Counts totals={report.totals} />
                {files}
              </>
            ) : (
              // A short resume or undo can end between two polls, and the index must be read again.
              <Stack key={`${report.status}/${report.endedAt}`}>
                {!(verified?.missing && report.status === 'succeeded') && (
                  <Outcome
                    report={report}
                    commands={commands}
                    onPreview={(remedy) => previewAgain(report, remedy)}
                  />
                )}
                {report.passedOver && (
                  <Message
                    tone="primary"
                    title={report.passedOver.message}
                    actions={[{ label: 'Back to the preview', onClick: () => previewAgain(report) }]}
                  />
                )}
                {report.indices.length > 0 ? (
                  <Result report={report} commands={commands} onVerified={setVerified} />
                ) : (
                  <Counts totals={report.totals} />
                )}
                {files}
              </Stack>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Heading({ report, commands }: RunProps) {
  const { run, user, flow, status, paths, fileCount, startedAt, endedAt, totals } = report;
  const job = report.sync ? 'Sync' : 'Load';
  const [confirming, setConfirming] = useState(false);
  const ending =
    endedAt &&
    (status === 'undone'
      ? `, undone on ${formatTime(endedAt)}`
      : `, ended after ${formatDuration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)}`);
  // A run that was cut short may have written rows that it has not counted.
  const wroteNothing =
    ['succeeded', 'incomplete'].includes(status) &&
    totals.created + totals.updated === 0 &&
    !report.files.some(({ twin }) => twin);
  return (
    <Row justifyContent="space-between">
      <div>
        <Row>
          <Title size="s">{paths.length > 0 ? `${job} of ${firstAndMore(paths[0], fileCount)}` : job}</Title>
          <StatusBadge status={status} rejected={totals.rejected} />
        </Row>
        <Hint>
          Run {run}, started by{' '}
          {flow ? (
            <EuiLink href={hrefOf('flow', { name: flow })} style={{ textDecoration: 'underline' }}>
              the flow {flow}
            </EuiLink>
          ) : (
            user
          )}{' '}
          on {formatTime(startedAt)}
          {ending}
        </Hint>
      </div>
      {!isActive(report) && (
        <Row>
          {status !== 'undone' && !wroteNothing && (
            <EuiButton
              size="s"
              color="danger"
              iconType="editorUndo"
              isDisabled={commands.busy}
              onClick={() => setConfirming(true)}
            >
              Undo
            </EuiButton>
          )}
          <KeepWatching report={report} />
          <EuiButton size="s" href={hrefOf('pick')}>
            Load more files
          </EuiButton>
        </Row>
      )}
      {confirming && <UndoDialog run={run} onUndo={commands.undo} onClose={() => setConfirming(false)} />}
    </Row>
  );
}
