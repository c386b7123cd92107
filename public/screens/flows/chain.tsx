import { EuiIcon, EuiPanel, EuiText, EuiTextColor, EuiTitle } from '@elastic/eui';
import React from 'react';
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
  const stage = (title: string, count: string, ...details: Details) => (
    <Stage key={title} {...{ title, count, details }} />
  );
  const files = (count = 0) => plural(count, 'file');
  const clones = rules.policy === 'clone';
  const stages = [
    stage(
      source.type === 'folder' ? 'Folder source' : 'HTTP source',
      files(counts.source),
      ...sourceDetails(flow),
    ),
    stage(
      'Queue',
      `${formatCount(queue.queued)} waiting`,
      `${formatCount(queue.working)} in progress`,
      queue.merging > 0 && `${formatCount(queue.merging)} waiting to merge`,
      queue.settling > 0 && `${formatCount(queue.settling)} still being written`,
    ),
    rules.rules.length + defaults > 0 &&
      stage(
        'Rules',
        clones ? plural(counts.rules, 'copy', 'copies') : files(counts.rules),
        `${plural(rules.rules.length, 'rule')}, ${plural(defaults, 'default')}`,
        clones ? 'A copy for each match' : 'The last match wins',
      ),
    processors.length > 0 &&
      stage('Processors', files(counts.processors), ...processors.map(({ type }) => type)),
    <Stack key="destinations" gap={8}>
      {destinations.map((destination, at) => (
        <Stage
          key={at}
          title={titleOf(destination, at)}
          count={files(counts.destinations[at])}
          details={destinationDetails(destination, counts.sizes[at])}
        />
      ))}
    </Stack>,
    source.type === 'folder' &&
      source.after !== 'keep' &&
      stage(
        source.after === 'move' ? 'Move' : 'Delete',
        files(counts.after),
        source.moveTo && `To ${placeOf(source.moveTo)}`,
        'Once every row is verified',
      ),
  ].filter(Boolean);

  return (
    <ol aria-label="Stages" style={{ display: 'flex', flexWrap: 'wrap', gap: 8 }}>
      {stages.map((shown, at) => (
        <li key={at} style={{ display: 'flex', gap: 8, flex: '1 1 170px', ...BREAK_ANYWHERE }}>
          {at > 0 && <EuiIcon type="sortRight" color="subdued" aria-hidden style={{ alignSelf: 'center' }} />}
          <div style={{ display: 'grid', flex: 1, minWidth: 0 }}>{shown}</div>
        </li>
      ))}
    </ol>
  );
}

function Stage({ title, count, details }: { title: string; count: string; details: Details }) {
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
