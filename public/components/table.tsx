import { EuiBasicTable, EuiPagination } from '@elastic/eui';
import type { EuiBasicTableColumn } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import { formatCount } from '../../common/wording';
import { usePage, type Page } from '../hooks/use_page';
import { Hint, Row, Stack } from './layout';

export interface TableColumn<Item> {
  name: ReactNode;
  render(item: Item): ReactNode;
  width?: string;
  align?: 'right';
}

/** Figures and times are aligned to the right. */
export const rightColumn = <Item,>(
  name: string,
  width: string,
  render: TableColumn<Item>['render'],
): TableColumn<Item> => ({ name, width, render, align: 'right' });

export const countColumn = <Item,>(name: string, count: (item: Item) => number) =>
  rightColumn<Item>(name, '105px', (item) => formatCount(count(item)));

interface PagerProps {
  /** What is paged, in the plural. */
  label: string;
  page: Page;
  total: number;
}

export function Pager({ label, page, total }: PagerProps) {
  const { offset, limit } = page.range;
  if (total <= limit && offset === 0) return null;
  return (
    <Row justifyContent="space-between">
      <Hint>
        {label} {formatCount(offset + 1)} to {formatCount(Math.min(offset + limit, total))} of{' '}
        {formatCount(total)}
      </Hint>
      <EuiPagination
        aria-label={`Pages of ${label.toLowerCase()}`}
        pageCount={Math.ceil(total / limit)}
        activePage={page.index}
        onPageClick={page.turnTo}
      />
    </Row>
  );
}

interface TableProps<Item> extends PagerProps {
  /** Those of the current page. */
  items: Item[];
  columns: Array<TableColumn<Item>>;
  empty?: string;
  loading?: boolean;
  /** Needed where cells hold state of their own. */
  keyOf?(item: Item): string;
}

export function Table<Item>({ items, columns, empty, loading, keyOf, ...pager }: TableProps<Item>) {
  return (
    <Stack gap={8}>
      <EuiBasicTable
        compressed
        tableCaption={pager.label}
        items={items}
        itemId={keyOf}
        columns={columns as Array<EuiBasicTableColumn<Item>>}
        loading={loading}
        noItemsMessage={empty}
      />
      <Pager {...pager} />
    </Stack>
  );
}

/** A table of items that are all at hand. It returns to its first page when `scope` changes. */
export function ListTable<Item>({
  items,
  perPage = 10,
  scope = String(items.length),
  ...table
}: Omit<TableProps<Item>, 'page' | 'total'> & { perPage?: number; scope?: string }) {
  const page = usePage(perPage, scope);
  return <Table {...table} page={page} total={items.length} items={page.of(items)} />;
}
