import { EuiText, EuiTextColor } from '@elastic/eui';
import React, { useState } from 'react';
import type { ChartPoint } from '../../../common/flow_history';
import type { FlowView } from '../../../common/flows';
import { formatCount } from '../../../common/wording';
import { Toggle } from '../../components/controls';
import { Hint, Row, Section } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { formatTime } from '../../format';
import { useQuery } from '../../hooks/use_query';

const SPANS = { 1: 'Hour', 24: 'Day', 168: 'Week', 720: '30 days' };
const SERIES = [
  ['files', 'Files done', 'success'],
  ['failed', 'Failures', 'danger'],
  ['rows', 'Rows written', 'default'],
] as const;
const HEIGHT = 40;

/** Changes when the flow has new events. They are written a moment after its counts, hence the later poll too. */
export const progressOf = ({ revision, status: { state, instances, queue, counts, lastPollAt } }: FlowView) =>
  JSON.stringify([revision, state, instances, queue, counts.after, lastPollAt]);

export function ChartSection({ view }: { view: FlowView }) {
  const [span, setSpan] = useState('24');
  const input = { name: view.flow.name, hours: Number(span) };
  const query = useQuery('getFlowChart', input, undefined, progressOf(view));
  return (
    <Section
      title="Over time"
      actions={<Toggle label="Time span" choices={SPANS} value={span} onChange={setSpan} />}
    >
      <Loaded query={query} what="the chart">
        {({ points }) => (
          <>
            {SERIES.map((series) => (
              <Bars key={series[0]} {...{ points, series }} />
            ))}
            <Row justifyContent="space-between">
              <Hint>{formatTime(points[0].at)}</Hint>
              <Hint>Now</Hint>
            </Row>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Bars({ points, series }: { points: ChartPoint[]; series: (typeof SERIES)[number] }) {
  const [key, name, color] = series;
  const highest = Math.max(1, ...points.map((point) => point[key]));
  const title = `${name}: ${formatCount(points.reduce((total, point) => total + point[key], 0))}`;
  return (
    <div>
      <EuiText size="xs">{title}</EuiText>
      <EuiTextColor color={color}>
        <svg
          role="img"
          aria-label={title}
          width="100%"
          height={HEIGHT}
          viewBox={`0 0 ${points.length} ${HEIGHT}`}
          preserveAspectRatio="none"
          fill="currentColor"
        >
          {points.map((point, n) => {
            const height = 1 + Math.ceil((point[key] / highest) * (HEIGHT - 1));
            return (
              <rect
                key={point.at}
                x={n}
                y={HEIGHT - height}
                width={0.85}
                height={height}
                opacity={point[key] ? 1 : 0.3}
              >
                <title>{`${formatTime(point.at)}: ${formatCount(point[key])}`}</title>
              </rect>
            );
          })}
        </svg>
      </EuiTextColor>
    </div>
  );
}
