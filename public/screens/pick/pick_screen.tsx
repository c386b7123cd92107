import { EuiButton, EuiButtonEmpty, EuiFlexGroup, EuiFlexItem, EuiLink } from '@elastic/eui';
import React, { useEffect, useRef } from 'react';
import type { Status } from '../../../common/api';
import { goTo } from '../../address';
import { hasChoices } from '../../choices';
import { Hint, Section, Stack } from '../../components/layout';
import { PickedFiles } from '../../components/picked_files';
import type { Unpick } from '../../components/picked_files';
import { withoutChoices } from '../../draft';
import type { ChangeDraft, Draft } from '../../draft';
import { BrowseSection, NoRoots } from './browse_section';
import { Requirements } from './requirements';
import { StoredUploads } from './stored_uploads';
import { UploadSection } from './upload_section';
import type { UploadQueue } from './use_uploads';

interface PickScreenProps {
  status: Status;
  root?: string;
  path?: string;
  draft: Draft;
  changeDraft: ChangeDraft;
  uploads: UploadQueue;
  unpick: Unpick;
}

export function PickScreen({
  status,
  root = status.roots[0],
  path = '',
  draft,
  changeDraft,
  uploads,
  unpick,
}: PickScreenProps) {
  // eslint-disable-next-line react-hooks/exhaustive-deps -- once, as a run may have used uploads up meanwhile
  useEffect(uploads.reloadStored, []);
  const wasFinished = useRef(uploads.allFinished);
  useEffect(() => {
    if (uploads.allFinished && !wasFinished.current) goTo('preview');
    wasFinished.current = uploads.allFinished;
  }, [uploads.allFinished]);

  return (
    <Stack>
      <UploadSection uploads={uploads} />
      <StoredUploads uploads={uploads} picked={draft.picked} />
      <div>
        <EuiFlexGroup gutterSize="m" alignItems="flexStart">
          <EuiFlexItem grow={2} style={{ minWidth: 0 }}>
            {status.roots.length > 0 ? (
              <BrowseSection
                key={`${root}/${path}`}
                roots={status.roots}
                {...{ root, path, draft, changeDraft }}
              />
            ) : (
              <NoRoots />
            )}
          </EuiFlexItem>
          <EuiFlexItem grow={1} style={{ minWidth: 0 }}>
            <Stack>
              <PickedSection {...{ draft, changeDraft, unpick }} />
              <Requirements status={status} />
            </Stack>
          </EuiFlexItem>
        </EuiFlexGroup>
      </div>
    </Stack>
  );
}

function PickedSection({
  draft,
  changeDraft,
  unpick,
}: Pick<PickScreenProps, 'draft' | 'changeDraft' | 'unpick'>) {
  const { picked } = draft;
  const none = picked.length === 0;
  return (
    <Section
      title="Picked"
      actions={
        <>
          <EuiButtonEmpty size="s" isDisabled={none} onClick={() => unpick(picked)}>
            Clear
          </EuiButtonEmpty>
          <EuiButton size="s" fill isDisabled={none} onClick={() => goTo('preview')}>
            Preview
          </EuiButton>
        </>
      }
    >
      {none ? (
        <Hint>Click a file to preview it, or tick several. A preview writes nothing.</Hint>
      ) : (
        <PickedFiles {...{ picked, unpick }} />
      )}
      {hasChoices(draft) && (
        <Hint>
          Your choices in the preview are kept.{' '}
          <EuiLink style={{ textDecoration: 'underline' }} onClick={() => changeDraft(withoutChoices)}>
            Reset changes
          </EuiLink>
        </Hint>
      )}
    </Section>
  );
}
