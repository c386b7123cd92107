import { EuiBadge, EuiButton, EuiButtonEmpty, EuiFlexGroup, EuiFlexItem } from '@elastic/eui';
import React, { useEffect, useRef } from 'react';
import type { Status } from '../../../common/api';
import { formatCount } from '../../../common/wording';
import { goTo } from '../../address';
import { Hint, Row, Section, Stack } from '../../components/layout';
import { keyOf, withPicked } from '../../draft';
import type { ChangeDraft, Draft, Picked } from '../../draft';
import { BrowseSection, NoRoots } from './browse_section';
import { Requirements } from './requirements';
import { UploadSection } from './upload_section';
import type { Uploads } from './use_uploads';

const PICKED_SHOWN = 20;

interface PickScreenProps {
  status: Status;
  root?: string;
  path?: string;
  draft: Draft;
  changeDraft: ChangeDraft;
  uploads: Uploads;
}

export function PickScreen({
  status,
  root = status.roots[0],
  path = '',
  draft,
  changeDraft,
  uploads,
}: PickScreenProps) {
  const wasFinished = useRef(uploads.allFinished);
  useEffect(() => {
    if (uploads.allFinished && !wasFinished.current) goTo('preview');
    wasFinished.current = uploads.allFinished;
  }, [uploads.allFinished]);

  function unpick(items: Picked[]) {
    changeDraft((current) => withPicked(current, items, false));
    for (const { source } of items) if ('upload' in source) uploads.discard(source.upload);
  }

  return (
    <Stack>
      <Requirements status={status} />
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
              <PickedSection picked={draft.picked} unpick={unpick} />
              <UploadSection uploads={uploads} />
            </Stack>
          </EuiFlexItem>
        </EuiFlexGroup>
      </div>
    </Stack>
  );
}

function PickedSection({ picked, unpick }: { picked: Picked[]; unpick(items: Picked[]): void }) {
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
      <Row>
        {none && <Hint>Click a file to preview it, or tick several. A preview writes nothing.</Hint>}
        {picked.slice(0, PICKED_SHOWN).map((item) => (
          <EuiBadge
            key={keyOf(item)}
            color="hollow"
            style={{ margin: 0 }}
            iconType="cross"
            iconSide="right"
            iconOnClick={() => unpick([item])}
            iconOnClickAriaLabel={`Remove ${item.label}`}
          >
            {item.label}
          </EuiBadge>
        ))}
        {picked.length > PICKED_SHOWN && <Hint>and {formatCount(picked.length - PICKED_SHOWN)} more</Hint>}
      </Row>
    </Section>
  );
}
