import { EuiFlexGroup, EuiFlexItem } from '@elastic/eui';
import React from 'react';
import { Stack } from '../../components/layout';
import { History } from './history';
import type { Filters } from './history';
import { TraceSection, VerifySection } from './lookups';

export function RunsScreen({ initial }: { initial: Filters }) {
  return (
    <Stack>
      <History initial={initial} />
      <div>
        <EuiFlexGroup gutterSize="m" alignItems="flexStart">
          <EuiFlexItem style={{ minWidth: 0 }}>
            <TraceSection />
          </EuiFlexItem>
          <EuiFlexItem style={{ minWidth: 0 }}>
            <VerifySection />
          </EuiFlexItem>
        </EuiFlexGroup>
      </div>
    </Stack>
  );
}
