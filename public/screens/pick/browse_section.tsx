import { EuiBreadcrumbs, EuiButton, EuiCode, EuiText } from '@elastic/eui';
import React, { useState } from 'react';
import { goTo, hrefOf } from '../../address';
import { SearchBox, Select } from '../../components/controls';
import { Row, Section } from '../../components/layout';
import { pickedFrom } from '../../draft';
import { FolderListing, pickAndPreview } from './folder_listing';
import type { FolderProps } from './folder_listing';
import { ScanOptions } from './scan_options';

const TITLE = 'Files on the server';

export function BrowseSection({ roots, ...folder }: FolderProps & { roots: string[] }) {
  const { root, path, draft, changeDraft } = folder;
  const [search, setSearch] = useState('');
  const steps = path ? path.split('/') : [];
  const breadcrumbs = [root, ...steps].map((text, depth) => ({
    text,
    href: depth < steps.length ? hrefOf('pick', { root, path: steps.slice(0, depth).join('/') }) : undefined,
  }));

  return (
    <Section
      title={TITLE}
      actions={
        <EuiButton size="s" onClick={() => pickAndPreview(pickedFrom({ root, path }), changeDraft)}>
          Preview this folder
        </EuiButton>
      }
    >
      <Row>
        {(roots.length > 1 || roots[0] !== root) && (
          <Select
            prepend="Root"
            label="Root"
            hasNoInitialSelection={!roots.includes(root)}
            value={roots.includes(root) ? root : undefined}
            choices={roots}
            onChange={(chosen) => goTo('pick', { root: chosen })}
          />
        )}
        <EuiBreadcrumbs
          aria-label="Folder"
          breadcrumbs={breadcrumbs}
          truncate={false}
          responsive={false}
          max={8}
        />
      </Row>
      <Row>
        <div style={{ flex: '1 1 200px' }}>
          <SearchBox fullWidth label="Search this folder" value={search} onChange={setSearch} />
        </div>
        <ScanOptions {...{ draft, changeDraft }} />
      </Row>
      <FolderListing {...folder} search={search} />
    </Section>
  );
}

export function NoRoots() {
  return (
    <Section title={TITLE}>
      <EuiText size="s">
        <p>No folder of the server is open for browsing. Upload files here, or add a root and restart:</p>
        <ul>
          <li>
            in Dashboards, put <EuiCode>{'parquet_ingest.roots: { data: /path }'}</EuiCode> in{' '}
            <EuiCode>opensearch_dashboards.yml</EuiCode>;
          </li>
          <li>
            on the command line, run <EuiCode>parquet-ingest serve --root NAME=PATH</EuiCode>.
          </li>
        </ul>
      </EuiText>
    </Section>
  );
}
