import { EuiBadge, EuiCheckbox, EuiIcon, EuiLink } from '@elastic/eui';
import React from 'react';
import type { Listing, ListingEntry } from '../../../common/api';
import { formatBytes } from '../../../common/wording';
import { goTo, hrefOf } from '../../address';
import { BREAK_ANYWHERE } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { rightColumn, Table } from '../../components/table';
import { keyOf, pickedFrom, withPicked } from '../../draft';
import type { ChangeDraft, Draft, Picked } from '../../draft';
import { formatTime } from '../../format';
import { useDebounced } from '../../hooks/use_debounced';
import { usePage } from '../../hooks/use_page';
import { useQuery } from '../../hooks/use_query';
import { ANY_NAME, listedNames } from './scan_options';

const ICONS = { file: 'document', folder: 'folderClosed', data_set: 'database' };

export interface FolderProps {
  root: string;
  path: string;
  draft: Draft;
  changeDraft: ChangeDraft;
}

export function pickAndPreview(item: Picked, changeDraft: ChangeDraft) {
  changeDraft((draft) => withPicked(draft, [item], true));
  goTo('preview');
}

export function FolderListing({ root, path, search, draft, changeDraft }: FolderProps & { search: string }) {
  const narrowing = { search: useDebounced(search) || undefined, filter: useDebounced(listedNames(draft)) };
  const page = usePage(20, JSON.stringify(narrowing));
  const listing = useQuery('listFiles', { root, path: path || undefined, ...narrowing, ...page.range });
  const pickedKeys = new Set(draft.picked.map(keyOf));

  function checkbox(id: string, label: string, entries: ListingEntry[]) {
    const items = entries.map((entry) => pickedFrom({ root, path: entry.path }));
    const checked = items.length > 0 && items.every((item) => pickedKeys.has(keyOf(item)));
    return (
      <EuiCheckbox
        id={`parquetIngestPick${id}`}
        type="inList"
        aria-label={label}
        checked={checked}
        onChange={() => changeDraft((current) => withPicked(current, items, !checked))}
      />
    );
  }

  function link(entry: ListingEntry) {
    const target =
      entry.kind === 'folder'
        ? { href: hrefOf('pick', { root, path: entry.path }) }
        : { onClick: () => pickAndPreview(pickedFrom({ root, path: entry.path }), changeDraft) };
    return (
      <span style={BREAK_ANYWHERE}>
        <EuiIcon type={ICONS[entry.kind]} color="subdued" style={{ marginRight: 8 }} />
        <EuiLink {...target}>{entry.name}</EuiLink>{' '}
        {entry.kind === 'data_set' && <EuiBadge color="hollow">data set</EuiBadge>}{' '}
        {(entry.kind === 'data_set' || (entry.kind === 'file' && /\.zip$/i.test(entry.name))) && (
          <EuiLink color="subdued" href={hrefOf('pick', { root, path: entry.path })}>
            (look inside)
          </EuiLink>
        )}
      </span>
    );
  }

  const table = ({ entries, total }: Listing) => (
    <Table<ListingEntry>
      label="Entries"
      page={page}
      total={total}
      items={entries}
      loading={listing.loading}
      empty={
        narrowing.search || narrowing.filter !== ANY_NAME ? 'No name here matches.' : 'This folder is empty.'
      }
      columns={[
        {
          name: checkbox('Page', 'Pick all on this page', entries),
          width: '32px',
          render: (entry) => checkbox(String(entries.indexOf(entry)), `Pick ${entry.name}`, [entry]),
        },
        { name: 'Name', render: link },
        rightColumn('Size', '100px', ({ bytes }) => bytes !== undefined && formatBytes(bytes)),
        rightColumn('Modified', '210px', ({ modifiedAt }) => modifiedAt && formatTime(modifiedAt)),
      ]}
    />
  );

  return (
    <Loaded
      query={listing}
      what="this folder's files"
      actions={path ? [{ label: `Go to the top of ${root}`, onClick: () => goTo('pick', { root }) }] : []}
    >
      {table}
    </Loaded>
  );
}
