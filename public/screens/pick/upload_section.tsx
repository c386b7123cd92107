import { EuiButtonEmpty, EuiPanel, EuiProgress, EuiText } from '@elastic/eui';
import React, { useEffect, useState } from 'react';
import { formatBytes } from '../../../common/wording';
import { Hint, Row, Stack } from '../../components/layout';
import { Failure, Message } from '../../components/message';
import { Pager } from '../../components/table';
import { firstAndMore, formatDuration, formatShare } from '../../format';
import { usePage } from '../../hooks/use_page';
import { DropZone } from './drop_zone';
import type { Transfer, UploadQueue } from './use_uploads';

const STALLED_AFTER_MS = 8000;

export function UploadSection({ uploads }: { uploads: UploadQueue }) {
  const page = usePage(5, String(uploads.transfers.length));
  return (
    <EuiPanel paddingSize="m" role="region" aria-label="Upload">
      <Stack>
        <DropZone onDropped={uploads.add} />
        <PassedOver paths={uploads.passedOver} />
        {page.of(uploads.transfers).map((transfer) => (
          <TransferRow key={transfer.key} transfer={transfer} uploads={uploads} />
        ))}
        <Pager label="Uploads" page={page} total={uploads.transfers.length} />
      </Stack>
    </EuiPanel>
  );
}

export function PassedOver({ paths }: { paths: string[] }) {
  if (paths.length === 0) return null;
  return (
    <Message
      tone="primary"
      title={`Hidden files and markers were not uploaded: ${firstAndMore(paths[0], paths.length)}`}
    />
  );
}

function progressOf({ file, upload, since }: Transfer, stalled: boolean): string {
  const received = upload?.received ?? 0;
  const perSecond = since ? ((received - since.received) * 1000) / Math.max(1, Date.now() - since.at) : 0;
  return [
    `${formatBytes(received)} of ${formatBytes(file.size)}`,
    formatShare(received, file.size || 1),
    perSecond > 0 && !stalled && `about ${formatDuration((file.size - received) / perSecond)} left`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function TransferRow({ transfer, uploads }: { transfer: Transfer; uploads: UploadQueue }) {
  const { file, upload, error } = transfer;
  const received = upload?.received ?? 0;
  const sending = transfer === uploads.current;
  const [stalled, setStalled] = useState(false);
  useEffect(() => {
    setStalled(false);
    const timer = window.setTimeout(() => setStalled(sending), STALLED_AFTER_MS);
    return () => window.clearTimeout(timer);
  }, [sending, upload]);
  return (
    <Stack gap={4}>
      <Row justifyContent="space-between">
        <EuiText size="s">{file.name}</EuiText>
        <Row>
          <Hint>{progressOf(transfer, stalled)} </Hint>
          <EuiButtonEmpty
            size="xs"
            aria-label={`Cancel the upload of ${file.name}`}
            onClick={() => uploads.cancel(transfer)}
          >
            Cancel
          </EuiButtonEmpty>
        </Row>
      </Row>
      <EuiProgress
        size="s"
        color="primary"
        value={received}
        max={file.size}
        aria-label={`Upload of ${file.name}`}
      />
      {stalled && (
        <Message
          tone="warning"
          title="The server is not answering. The upload keeps trying, and goes on from where it stopped."
        />
      )}
      <Failure
        error={error}
        title={`The upload of ${file.name} stopped`}
        actions={[{ label: 'Resume', onClick: () => uploads.resume(transfer) }]}
      />
    </Stack>
  );
}
