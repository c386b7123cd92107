import { EuiIcon, EuiPanel, EuiText, EuiTextColor, EuiTitle } from '@elastic/eui';
import React from 'react';
import type { ReactNode } from 'react';
import type { Destination, Flow, FlowView } from '../../../common/flows';
import type { Sizes } from '../../../common/outputs';
import { formatCount, plural, shorten } from '../../../common/wording';
import { describeReading } from '../../components/form/read_fields';
import { BREAK_ANYWHERE, Hint, Stack } from '../../components/layout';
import { describeSizes, describeWriting } from './written';

const DETAIL_LENGTH = 120;

type Details = Array<string | false | undefined>;

const placeOf = ({ root, directory }: { root?: string; directory: string }, ...inside: string[]) =>
  [root, directory, ...inside].filter(Boolean).join('/');

export const titleOf = ({ name, type }: Pick<Destination, 'name' | 'type'>, at: number) =>
  name ?? `${type === 'index' ? 'Index' : 'Folder'} ${at + 1}`;

function sourceDetails({ source, read }: Flow): Details {
  const reading = read && describeReading(read);
  if (source.type === 'http') return [`Posts of up to ${source.maxSize}`, reading];
  return [
    placeOf(source),
    source.fileFilter,
    reading,
    source.schedule
      ? `At ${source.schedule.cron} in ${source.schedule.timeZone}`
      : `Every ${source.interval}`,
  ];
}

function destinationDetails(destination: Destination, sizes?: Sizes): Details {
  const condition = destination.when && `If ${destination.when}`;
  if (destination.type === 'index') return [destination.index ?? 'Named after the file', condition];
  const written = sizes?.bytesBefore ? describeSizes(sizes) : undefined;
  return [placeOf(destination, destination.path), condition, ...describeWriting(destination), written];
}

/** The stages that a flow has, each with the files that have left it. */
export function Chain({ view: { flow, status } }: { view: FlowView }) {
  const { source, rules, processors, destinations } = flow;
  const { counts, queue } = status;
  const defaults = Object.keys(rules.defaults).length;
  const stages = [
    <Stage
      key="source"
      title={source.type === 'folder' ? 'Folder source' : 'HTTP source'}
      count={plural(counts.source, 'file')}
      details={sourceDetails(flow)}
    />,
    <Stage
      key="queue"
      title="Queue"
      count={`${formatCount(queue.queued)} waiting`}
      details={[
        `${formatCount(queue.working)} in progress`,
        queue.merging > 0 && `${formatCount(queue.merging)} waiting to merge`,
        queue.settling > 0 && `${formatCount(queue.settling)} still being written`,
      ]}
    />,
    rules.rules.length + defaults > 0 && (
      <Stage
        key="rules"
        title="Rules"
        count={
          rules.policy === 'clone' ? plural(counts.rules, 'copy', 'copies') : plural(counts.rules, 'file')
        }
        details={[
          `${plural(rules.rules.length, 'rule')}, ${plural(defaults, 'default')}`,
          rules.policy === 'clone' ? 'A copy for each match' : 'The last match wins',
        ]}
      />
    ),
    processors.length > 0 && (
      <Stage
        key="processors"
        title="Processors"
        count={plural(counts.processors, 'file')}
        details={processors.map(({ type }) => type)}
      />
    ),
    <Stack key="destinations" gap={8}>
      {destinations.map((destination, at) => (
        <Stage
          key={at}
          title={titleOf(destination, at)}
          count={plural(counts.destinations[at] ?? 0, 'file')}
          details={destinationDetails(destination, counts.sizes[at])}
        />
      ))}
    </Stack>,
    source.type === 'folder' && source.after !== 'keep' && (
      <Stage
        key="after"
        title={source.after === 'move' ? 'Move' : 'Delete'}
        count={plural(counts.after, 'file')}
        details={[source.moveTo && `To ${placeOf(source.moveTo)}`, 'Once every row is verified']}
      />
    ),
  ].filter(Boolean);

  return (
    <ol aria-label="Stages" style={{ display: 'flex', flexWrap: 'wrap', gap: 8 }}>
      {stages.map((stage, at) => (
        <Link key={at} first={at === 0}>
          {stage}
        </Link>
      ))}
    </ol>
  );
}

function Link({ first, children }: { first: boolean; children: ReactNode }) {
  return (
    <li style={{ display: 'flex', gap: 8, flex: '1 1 170px', ...BREAK_ANYWHERE }}>
      {!first && <EuiIcon type="sortRight" color="subdued" aria-hidden style={{ alignSelf: 'center' }} />}
      <div style={{ display: 'grid', flex: 1, minWidth: 0 }}>{children}</div>
    </li>
  );
}

interface StageProps {
  title: string;
  count: string;
  details: Details;
}

function Stage({ title, count, details }: StageProps) {
  return (
    <EuiPanel paddingSize="s" hasBorder hasShadow={false} role="group" aria-label={title}>
      <EuiText size="s">
        <EuiTextColor color="subdued">{title}</EuiTextColor>
      </EuiText>
      <EuiTitle size="xs">
        <div>{count}</div>
      </EuiTitle>
      {details.map((detail, at) => detail && <Hint key={at}>{shorten(detail, DETAIL_LENGTH)}</Hint>)}
    </EuiPanel>
  );
}
