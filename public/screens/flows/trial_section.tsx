import { EuiButton, EuiHealth, EuiText } from '@elastic/eui';
import React, { useState } from 'react';
import type { DryRun, DryRunFile, FlowCheck, FlowGiven } from '../../../common/flows';
import { formatBytes, formatCount, plural } from '../../../common/wording';
import { useApi } from '../../api_client';
import { Documents } from '../../components/documents';
import { Pairs } from '../../components/form/lists';
import { Hint, Row, Section, Stack, Title } from '../../components/layout';
import { Failure, Message } from '../../components/message';
import { useAction } from '../../hooks/use_action';
import { Attributes } from './attributes';
import { titleOf } from './chain';
import { describeWritten } from './written';

interface TrialProps {
  given: FlowGiven;
  takesPosts: boolean;
  disabled?: boolean;
}

/** The check before a start and the dry run, of a flow that need not be saved. */
export function TrialSection({ given, takesPosts, disabled }: TrialProps) {
  const api = useApi();
  const [headers, setHeaders] = useState<Record<string, string>>({ filename: 'data.parquet' });
  const question = JSON.stringify([given, headers]);
  const trial = useAction(async (kind: 'check' | 'dry run') => {
    if (kind === 'check') return { question, shown: <Checks {...await api.call('checkFlow', given)} /> };
    const { flow } = await api.call('translateFlow', given);
    const posted = flow.source.type === 'http' ? headers : undefined;
    const dryRun = await api.call('dryRunFlow', { flow, headers: posted });
    return { question, shown: <DryRunResult {...dryRun} titles={flow.destinations.map(titleOf)} /> };
  });
  const blocked = disabled || trial.busy;
  return (
    <Section
      title="Try it out"
      actions={
        <>
          <EuiButton size="s" isDisabled={blocked} onClick={() => trial.start('check')}>
            Check
          </EuiButton>
          <EuiButton size="s" isDisabled={blocked} onClick={() => trial.start('dry run')}>
            Dry run
          </EuiButton>
        </>
      }
    >
      <Hint>
        The check is the one that a start must pass. A dry run shows where files would go. Neither writes
        anything.
      </Hint>
      {takesPosts && (
        <Pairs label="Headers for the dry run" noun="header" value={headers} onChange={setHeaders} />
      )}
      {trial.busy && (
        <div role="status">
          <Hint>Trying the flow…</Hint>
        </div>
      )}
      <Failure error={trial.error} title="Could not try the flow" />
      {trial.result?.question === question && trial.result.shown}
    </Section>
  );
}

function Checks({ checks }: { checks: FlowCheck[] }) {
  const problems = checks.flatMap((check) => check.problems);
  return (
    <>
      {problems.length === 0 ? (
        <Message tone="success" title="The flow is ready to start" />
      ) : (
        <Message
          tone="danger"
          title={`${plural(problems.length, 'problem stops', 'problems stop')} a start`}
          points={problems}
        />
      )}
      <Row>
        {checks.map(({ subject, problems: { length } }) => (
          <EuiHealth key={subject} color={length > 0 ? 'danger' : 'success'}>
            {subject}: {length > 0 ? plural(length, 'problem') : 'fine'}
          </EuiHealth>
        ))}
      </Row>
    </>
  );
}

/** `titles` are those of the destinations. */
export function DryRunResult({ files, total, titles }: DryRun & { titles: string[] }) {
  if (files.length === 0) return <Message tone="primary" title="No file is waiting for this flow" />;
  const part = total > files.length ? ` of the ${formatCount(total)} that wait` : '';
  return (
    <>
      <Message
        tone="primary"
        title={`Dry run of ${plural(files.length, 'file')}${part}: nothing was written`}
      />
      {files.map((file, at) => (
        <Stack key={at} gap={8}>
          <Row>
            <Title size="xxs">{file.path}</Title>
            {file.bytes > 0 && <Hint>{formatBytes(file.bytes)}</Hint>}
          </Row>
          {file.problem && <Message tone="danger" title={file.problem} />}
          {file.copies.map((copy, copyAt) => (
            <Stack key={copyAt} gap={8}>
              {file.copies.length > 1 && <Hint>Copy {copyAt + 1}</Hint>}
              <Targets targets={copy.targets} titles={titles} />
              <Attributes attributes={copy.attributes} />
            </Stack>
          ))}
        </Stack>
      ))}
    </>
  );
}

function Targets({ targets, titles }: Pick<DryRunFile['copies'][number], 'targets'> & { titles: string[] }) {
  if (targets.length === 0) return <Message tone="warning" title="It matches no destination" />;
  return (
    <>
      {targets.map(({ destination, target, folder, problem, documents, written, columns }) => (
        <Stack key={destination} gap={8}>
          <EuiText size="s">
            Goes to <strong>{target}</strong> ({titles[destination]}){folder && ` in ${folder}`}
          </EuiText>
          {written && <Hint>{describeWritten(written)}</Hint>}
          {columns && <Hint>{columns.map(({ name, type }) => `${name}: ${type}`).join(', ')}</Hint>}
          {problem && <Message tone="danger" title={problem} />}
          {documents && !(problem && documents.length === 0) && (
            <Documents documents={documents.map((source) => ({ source }))} />
          )}
        </Stack>
      ))}
    </>
  );
}
