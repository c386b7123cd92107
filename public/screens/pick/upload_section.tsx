import { EuiButtonEmpty, EuiProgress, EuiText } from '@elastic/eui';
import React from 'react';
import { formatBytes } from '../../../common/wording';
import { FilePicker } from '../../components/form/file_picker';
import { Hint, Row, Section, Stack } from '../../components/layout';
import { Failure } from '../../components/message';
import { Pager } from '../../components/table';
import { usePage } from '../../hooks/use_page';
import type { Transfer, Uploads } from './use_uploads';

export function UploadSection({ uploads }: { uploads: Uploads }) {
  const page = usePage(5, String(uploads.transfers.length));
  return (
    <Section title="Upload">
      <FilePicker
        multiple
        fullWidth
        aria-label="Files to upload"
        initialPromptText="Select files, or drag and drop them here"
        onFiles={uploads.add}
      />
      {page.of(uploads.transfers).map((transfer) => (
        <TransferRow key={transfer.key} transfer={transfer} uploads={uploads} />
      ))}
      <Pager label="Uploads" page={page} total={uploads.transfers.length} />
      <Hint>If an upload is cut off, choose the same file again: it goes on from where it stopped.</Hint>
    </Section>
  );
}

function TransferRow({ transfer, uploads }: { transfer: Transfer; uploads: Uploads }) {
  const { file, upload, error } = transfer;
  const received = upload?.received ?? 0;
  return (
    <Stack gap={4}>
      <Row justifyContent="space-between">
        <EuiText size="s">{file.name}</EuiText>
        <Row>
          <Hint>
            {formatBytes(received)} of {formatBytes(file.size)}
          </Hint>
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
      <Failure
        error={error}
        title={`The upload of ${file.name} stopped`}
        actions={[{ label: 'Resume', onClick: () => uploads.resume(transfer) }]}
      />
    </Stack>
  );
}
