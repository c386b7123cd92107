import { EuiText, euiPaletteColorBlind } from '@elastic/eui';
import React from 'react';
import type { FieldSummary } from '../../../common/plan';
import { formatCount, shorten } from '../../../common/wording';
import { Hint } from '../../components/layout';
import { formatShare } from '../../format';

const [, BAR_COLOR] = euiPaletteColorBlind();
const COMMON_VALUES_NAMED = 3;
const SUBJECTS = { range: 'Values', values: 'Commonest values', lengths: 'Lengths' };

export function Distribution({ summary }: { summary?: FieldSummary }) {
  if (!summary?.sampled) return null;
  return (
    <div
      style={{ display: 'grid', gridTemplateColumns: '96px minmax(0, 1fr)', gap: 12, alignItems: 'center' }}
    >
      <Histogram {...summary} />
      <div>
        <EuiText size="xs">{describe(summary)}</EuiText>
        <Hint>{figuresOf(summary)}</Hint>
      </div>
    </div>
  );
}

function figuresOf({ distinct, median, nulls, sampled }: FieldSummary): string {
  return [
    distinct !== undefined && `${formatCount(distinct)} distinct`,
    median !== undefined && `median ${shorten(median, 40)}`,
    `${formatShare(nulls, sampled)} null in ${formatCount(sampled)} sampled`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function describe({ range, histogram, histogramOf, values }: FieldSummary): string {
  if (histogramOf === 'values') {
    const named = histogram.slice(0, COMMON_VALUES_NAMED);
    return named
      .map(
        ({ label, count }) =>
          `${shorten(label, 40) || '""'} (${values ? formatShare(count, values) : formatCount(count)})`,
      )
      .join(', ');
  }
  if (!range) return '';
  if (histogramOf === 'range') return `${shorten(range.min, 80)} to ${shorten(range.max, 80)}`;
  const ends = new Set([range.min, range.max].map(Number));
  return `Length ${Array.from(ends, formatCount).join(' to ')}`;
}

function Histogram({ histogram, histogramOf }: FieldSummary) {
  if (histogram.length === 0) return <span />;
  const tallest = Math.max(1, ...histogram.map(({ count }) => count));
  const titles = histogram.map(({ label, count }) => `${shorten(label, 80)}: ${formatCount(count)}`);
  return (
    <div
      role="img"
      aria-label={`${SUBJECTS[histogramOf]}. ${titles.join('; ')}`}
      style={{
        display: 'flex',
        alignItems: 'flex-end',
        gap: 1,
        height: 32,
        borderBottom: `1px solid ${BAR_COLOR}`,
      }}
    >
      {histogram.map(({ count }, at) => (
        <div
          key={at}
          title={titles[at]}
          style={{
            flex: 1,
            maxWidth: 20,
            height: `${(100 * count) / tallest}%`,
            minHeight: count && 1,
            background: BAR_COLOR,
          }}
        />
      ))}
    </div>
  );
}
