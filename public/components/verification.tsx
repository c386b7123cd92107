import React from 'react';
import type { VerifyReport } from '../../common/report';
import { verifyRemarks } from '../../common/verify_text';
import { formatCount, plural } from '../../common/wording';
import { goTo } from '../address';
import { useApi } from '../api_client';
import { useAction } from '../hooks/use_action';
import { Hint, Stack } from './layout';
import { Failure, Message } from './message';
import { ListTable } from './table';

const MOST_RESTORES = 10;

export function useVerification() {
  const api = useApi();
  return useAction((index: string, values?: boolean) =>
    api.call('verifyIndex', { index, values: values || undefined }),
  );
}

interface VerificationProps {
  verification: ReturnType<typeof useVerification>;
  besideRejected?: boolean;
  onRestored?(): void;
}

export function Verification({
  verification: { result, error },
  besideRejected,
  onRestored,
}: VerificationProps) {
  const api = useApi();
  const restore = useAction(async (run: string, flow?: string) => {
    if (flow === undefined) await api.call('retryRun', { run, values: result?.altered ? true : undefined });
    else if ((await api.call('retryFlowFiles', { name: flow, run })).files === 0)
      throw new Error('The flow no longer has those files. Put them into its folder, or post them, again.');
    if (flow === undefined) goTo('run', { id: run });
    else goTo('flow', { name: flow });
    onRestored?.();
  });
  if (!result) return <Failure error={error} title="Could not verify the index" />;
  const { index, expected, missing, altered = 0, uncompared, count } = result;
  const holds = [`The index holds ${plural(count, 'document')}.`, ...verifyRemarks(result)].join(' ');
  const byRun = new Map(
    result.files.flatMap(({ run, flow, missing: lacking }) =>
      run && (!flow || lacking > 0) ? [[run, { run, flow }] as const] : [],
    ),
  );
  const restores = Array.from(byRun.values()).slice(0, MOST_RESTORES);
  if (missing + altered > 0) {
    return (
      <Stack>
        <Message
          tone="danger"
          title={
            missing > 0
              ? `${index} lacks ${formatCount(missing)} of ${plural(expected, 'recorded row')}`
              : `${index} has ${plural(altered, 'altered document')}`
          }
          actions={restores.map(({ run, flow }) => ({
            label: restores.length === 1 ? 'Restore' : `Restore run ${run}`,
            busy: restore.busy,
            onClick: () => void restore.start(run, flow),
          }))}
        >
          {holds}{' '}
          {restores.length > 0
            ? `Restore reads the ${altered > 0 ? 'missing and altered' : 'missing'} rows again, with their run's own options.`
            : `${altered > 0 ? 'Delete the altered documents. ' : ''}Load their files again to put them back.`}
        </Message>
        <Failure error={restore.error} title="Could not restore the rows" />
        {missing > 0 && <NamedRows label="Missing rows" files={result.files} list="rows" total={missing} />}
        {altered > 0 && (
          <NamedRows label="Altered rows" files={result.files} list="alteredRows" total={altered} />
        )}
      </Stack>
    );
  }
  return (
    <Message
      tone={besideRejected || uncompared || expected === 0 ? 'primary' : 'success'}
      title={
        expected === 0
          ? `No rows are recorded for ${index}`
          : `Every recorded row is in ${index}: ${formatCount(expected)} checked`
      }
    >
      {holds}
    </Message>
  );
}

interface NamedRowsProps {
  label: string;
  files: VerifyReport['files'];
  list: 'rows' | 'alteredRows';
  total: number;
}

function NamedRows({ label, files, list, total }: NamedRowsProps) {
  const rows = files.flatMap(({ path, [list]: named = [] }) => named.map((row) => ({ path, ...row })));
  return (
    <>
      <ListTable
        label={label}
        items={rows}
        columns={[
          { name: 'File', render: ({ path }) => path },
          { name: 'Row', width: '120px', render: ({ row }) => formatCount(row) },
          { name: 'Document id', render: ({ id }) => id },
        ]}
      />
      {rows.length < total && <Hint>{plural(total - rows.length, 'more row')} not named here.</Hint>}
    </>
  );
}
