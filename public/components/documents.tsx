import {
  EuiTable,
  EuiTableBody,
  EuiTableHeader,
  EuiTableHeaderCell,
  EuiTableRow,
  EuiTableRowCell,
  EuiTextColor,
} from '@elastic/eui';
import React, { useMemo, useState } from 'react';
import { shorten } from '../../common/wording';
import { usePage } from '../hooks/use_page';
import { membersOf } from '../../common/json_text';
import { Toggle } from './controls';
import { JsonBlock } from './json_block';
import { Hint, Row, Stack } from './layout';
import { Pager } from './table';

const ROWS_AT_ONCE = 10;
const COLUMNS_AT_ONCE = 12;
const CELL_LENGTH = 100;
const VIEWS = { table: 'Table', json: 'JSON' };

interface DocumentsProps {
  documents: Array<{ source: string; id?: string }>;
  /** The columns, in order. By default, those that the documents have. */
  names?: string[];
}

export function Documents({ documents, names }: DocumentsProps) {
  const [view, setView] = useState('table');
  const page = usePage(ROWS_AT_ONCE, String(documents.length));
  if (documents.length === 0) return <Hint>There are no rows to show.</Hint>;
  return (
    <Stack gap={8}>
      {view === 'table' ? (
        <DocumentTable documents={page.of(documents)} names={names} />
      ) : (
        page.of(documents).map(({ source }, at) => <JsonBlock key={at} json={source} height={240} />)
      )}
      <Row>
        <Toggle label="Show rows as" choices={VIEWS} value={view} onChange={setView} />
        <div style={{ flex: 1 }}>
          <Pager label="Rows" page={page} total={documents.length} />
        </div>
      </Row>
    </Stack>
  );
}

export function DocumentTable({ documents, names }: DocumentsProps) {
  const rows = useMemo(
    () =>
      documents.map(({ id, source }) =>
        id === undefined ? membersOf(source) : new Map([['_id', JSON.stringify(id)], ...membersOf(source)]),
      ),
    [documents],
  );
  const columns = names ?? [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const page = usePage(COLUMNS_AT_ONCE, String(columns.length));
  return (
    <>
      <div style={{ overflowX: 'auto', whiteSpace: 'pre' }} tabIndex={0} role="group" aria-label="Rows">
        <EuiTable compressed responsive={false} tableLayout="auto">
          <EuiTableHeader>
            {page.of(columns).map((name, at) => (
              <EuiTableHeaderCell key={at}>{name}</EuiTableHeaderCell>
            ))}
          </EuiTableHeader>
          <EuiTableBody>
            {rows.map((row, rowAt) => (
              <EuiTableRow key={rowAt}>
                {page.of(columns).map((name, at) => (
                  <EuiTableRowCell key={at}>
                    <Value json={row.get(name)} />
                  </EuiTableRowCell>
                ))}
              </EuiTableRow>
            ))}
          </EuiTableBody>
        </EuiTable>
      </div>
      <Pager label="Columns" page={page} total={columns.length} />
    </>
  );
}

function Value({ json }: { json?: string }) {
  if (json === undefined) {
    return (
      <EuiTextColor color="subdued">
        <em>null</em>
      </EuiTextColor>
    );
  }
  const isText = json.startsWith('"') && json !== '""';
  return <>{shorten(isText ? JSON.parse(json) : json, CELL_LENGTH).replace(/\r?\n/g, '↵')}</>;
}
