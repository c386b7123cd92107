import { EuiBadge, EuiLink } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import type { PlanPreview } from '../../../common/plan';
import { formatCount, plural } from '../../../common/wording';
import { Section } from '../../components/layout';
import { Message } from '../../components/message';
import { ListTable, rightColumn } from '../../components/table';
import { firstAndMore, formatRows } from '../../format';

export function canLoad({ plan, problems, files, fileCount }: PlanPreview): boolean {
  return (
    plan !== undefined && problems.length === 0 && files.filter(({ problem }) => problem).length < fileCount
  );
}

export const rowsIn = (plans: PlanPreview[]) =>
  formatRows(
    plans.reduce((sum, { rows }) => sum + rows, 0),
    plans.some(({ files }) => files.some(({ estimated }) => estimated)),
  );

function State({ preview }: { preview: PlanPreview }) {
  if (!canLoad(preview)) return <EuiBadge color="danger">cannot load</EuiBadge>;
  const isWhole = preview.files.every(({ problem, outlook }) => !problem && outlook?.action !== 'hold');
  return isWhole ? (
    <EuiBadge color="hollow">ready</EuiBadge>
  ) : (
    <EuiBadge color="warning">needs a look</EuiBadge>
  );
}

interface PlanListProps {
  plans: PlanPreview[];
  shown: PlanPreview;
  onShow(key: string): void;
  children: ReactNode;
}

export function PlanList({ plans, shown, onShow, children }: PlanListProps) {
  const stopped = plans.filter((preview) => !canLoad(preview));
  const nextStopped = stopped[(stopped.indexOf(shown) + 1) % stopped.length];

  function name(preview: PlanPreview) {
    const index = preview.plan?.index ?? preview.key;
    return preview === shown ? (
      <strong>{index}</strong>
    ) : (
      <EuiLink onClick={() => onShow(preview.key)}>{index}</EuiLink>
    );
  }

  return (
    <Section title={plural(plans.length, 'index', 'indices')} actions={children}>
      {nextStopped && plans.length > 1 && (
        <Message
          tone="warning"
          title={`${formatCount(stopped.length)} of these cannot be loaded, and would fail without stopping the others`}
          actions={
            nextStopped === shown ? [] : [{ label: 'Show why', onClick: () => onShow(nextStopped.key) }]
          }
        />
      )}
      <ListTable<PlanPreview>
        label="Indices"
        perPage={5}
        items={plans}
        columns={[
          { name: 'Index', render: name },
          { name: 'From', render: ({ files, fileCount }) => firstAndMore(files[0]?.path ?? '', fileCount) },
          rightColumn('Rows', '180px', (preview) => rowsIn([preview])),
          rightColumn('State', '120px', (preview) => <State preview={preview} />),
        ]}
      />
    </Section>
  );
}
