import { EuiButtonEmpty } from '@elastic/eui';
import React from 'react';
import type { Upload } from '../../../common/api';
import { formatBytes } from '../../../common/wording';
import { ChooseFiles } from '../../components/form/choose_files';
import { Hint, Section } from '../../components/layout';
import { ListTable } from '../../components/table';
import type { Picked } from '../../draft';
import { formatShare } from '../../format';
import type { UploadQueue } from './use_uploads';

/** The user's uploads that hold room on the server, and are neither picked nor under way. */
export function StoredUploads({ uploads, picked }: { uploads: UploadQueue; picked: Picked[] }) {
  const inUse = new Set([
    ...picked.map(({ source }) => 'upload' in source && source.upload),
    ...uploads.transfers.map(({ upload }) => upload?.id),
  ]);
  const idle = uploads.stored.filter(({ id }) => !inUse.has(id));
  if (idle.length === 0) return null;

  const goOn = (upload: Upload) =>
    upload.received === upload.bytes ? (
      <EuiButtonEmpty size="xs" aria-label={`Pick ${upload.name}`} onClick={() => uploads.pick(upload)}>
        Pick
      </EuiButtonEmpty>
    ) : (
      <ChooseFiles
        label={`Resume ${upload.name}`}
        onFiles={([file]) => uploads.add({ files: [asNamed(file, upload)], passedOver: [] })}
      >
        Choose it again to resume
      </ChooseFiles>
    );
  return (
    <Section title="Earlier uploads">
      <ListTable<Upload>
        label="Earlier uploads"
        perPage={5}
        items={idle}
        columns={[
          { name: 'File', render: ({ name }) => name },
          {
            name: 'Arrived',
            width: '160px',
            render: ({ received, bytes }) =>
              `${bytes ? formatShare(received, bytes) : 'All'} of ${formatBytes(bytes)}`,
          },
          { name: 'Go on', width: '280px', render: goOn },
          {
            name: 'Free its room',
            width: '110px',
            render: ({ id, name }) => (
              <EuiButtonEmpty
                size="xs"
                color="danger"
                aria-label={`Remove the upload ${name}`}
                onClick={() => uploads.discard(id)}
              >
                Remove
              </EuiButtonEmpty>
            ),
          },
        ]}
      />
      <Hint>A run that has not succeeded needs its upload to resume or retry.</Hint>
    </Section>
  );
}

/** A file from a dropped folder was uploaded under its path. */
const asNamed = (file: File, { name }: Upload) =>
  name.endsWith(`/${file.name}`) ? new File([file], name, { lastModified: file.lastModified }) : file;
