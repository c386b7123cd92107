import { euiPaletteColorBlind } from '@elastic/eui';
import React from 'react';
import type { IndexSummary } from '../../../common/indices';
import { formatCount, plural } from '../../../common/wording';
import { hrefOf } from '../../address';
import { Hint, Stack } from '../../components/layout';
import { formatTime } from '../../format';

const [, BAR_COLOR] = euiPaletteColorBlind();
const TALLEST_PX = 110;
/** More figures than this would overlap. */
const MOST_LABELLED = 8;

/** The index's count at the end of each run, the oldest first. Each bar leads to its run. */
export function RowsChart({ runs }: Pick<IndexSummary, 'runs'>) {
  const bars = runs
    .flatMap(({ count, ...run }) => (count === undefined ? [] : [{ ...run, count }]))
    .reverse();
  if (bars.length === 0) return <Hint>No run in the history has counted this index.</Hint>;
  const most = Math.max(...bars.map(({ count }) => count));
  const [from, to] = [bars[0], bars[bars.length - 1]].map(({ startedAt }) => formatTime(startedAt));
  return (
    <Stack gap={4}>
      <div
        style={{ display: 'flex', alignItems: 'flex-end', gap: 4, borderBottom: `1px solid ${BAR_COLOR}` }}
      >
        {bars.map(({ run, count, startedAt, status }) => {
          const label = `${formatTime(startedAt)}, ${status}: ${plural(count, 'document')}`;
          return (
            <a
              key={run}
              href={hrefOf('run', { id: run })}
              title={label}
              aria-label={label}
              style={{ flex: 1, maxWidth: 72, textAlign: 'center' }}
            >
              {bars.length <= MOST_LABELLED && <Hint>{formatCount(count)}</Hint>}
              <div
                style={{
                  height: 2 + (TALLEST_PX * count) / (most || 1),
                  background: BAR_COLOR,
                  opacity: status === 'undone' ? 0.35 : 1,
                }}
              />
            </a>
          );
        })}
      </div>
      <Hint>
        Documents after each run, up to {formatCount(most)}. {from === to ? from : `${from} to ${to}`}.
      </Hint>
    </Stack>
  );
}
