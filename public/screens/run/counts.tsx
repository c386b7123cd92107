import { EuiPanel, EuiText, EuiTextColor, EuiTitle } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import type { Counts as Totals } from '../../../common/report';
import { formatCount } from '../../../common/wording';

/** `children` are further figures. */
export function Counts({ totals, children }: { totals: Totals; children?: ReactNode }) {
  return (
    <EuiPanel paddingSize="m" role="region" aria-label="Counts">
      <dl style={{ display: 'grid', gridTemplateColumns: 'repeat(auto-fit, minmax(150px, 1fr))', gap: 16 }}>
        <Figure name="Source rows" count={totals.rows} />
        <Figure name="Created" count={totals.created} />
        <Figure name="Already there" count={totals.existing} />
        <Figure name="Updated" count={totals.updated} />
        {totals.filtered > 0 && <Figure name="Filtered out" count={totals.filtered} />}
        {totals.superseded ? <Figure name="Superseded" count={totals.superseded} /> : null}
        {totals.deleted ? <Figure name="Deleted" count={totals.deleted} /> : null}
        {totals.alreadyDeleted ? <Figure name="Already deleted" count={totals.alreadyDeleted} /> : null}
        <Figure name="Rejected" count={totals.rejected} alarming={totals.rejected > 0} />
        {children}
      </dl>
    </EuiPanel>
  );
}

export function Figure({ name, count, alarming }: { name: string; count?: number; alarming?: boolean }) {
  return (
    <div>
      <dt>
        <EuiText size="s" color="subdued">
          {name}
        </EuiText>
      </dt>
      <EuiTitle size="m">
        <dd>
          <EuiTextColor color={alarming ? 'danger' : 'default'}>
            {count === undefined ? '–' : formatCount(count)}
          </EuiTextColor>
        </dd>
      </EuiTitle>
    </div>
  );
}
