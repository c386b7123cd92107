import { EuiLoadingSpinner } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import type { Query } from '../hooks/use_query';
import { Hint, Row, Stack } from './layout';
import { Failure } from './message';
import type { Action } from './message';

interface LoadedProps<Data> {
  query: Query<Data>;
  /** Completes "Getting …" and "Could not get …". */
  what: string;
  actions?: Action[];
  /** Hides the last answer while the next is awaited. */
  fresh?: boolean;
  children(data: Data): ReactNode;
}

/** A query's three states. A failure appears above the last answer, so that nothing typed is lost. */
export function Loaded<Data>({ query, what, actions = [], fresh, children }: LoadedProps<Data>) {
  const { error, loading, reload } = query;
  const data = fresh && loading ? undefined : query.data;
  return (
    <Stack>
      <Failure
        error={error}
        title={`Could not get ${what}`}
        actions={[{ label: 'Try again', onClick: reload }, ...actions]}
      />
      {data !== undefined && children(data)}
      {data === undefined && loading && (
        <div role="status" style={{ padding: 24 }}>
          <Row justifyContent="center">
            <EuiLoadingSpinner size="l" />
            <Hint>Getting {what}…</Hint>
          </Row>
        </div>
      )}
    </Stack>
  );
}
