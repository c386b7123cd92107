/** A run's progress on standard error: a bar on a terminal, and otherwise a line now and then. */
import { SingleBar } from 'cli-progress';
import type { RunSummary } from '../../common/report';
import { formatCount, plural } from '../../common/wording';
import { rowsDone } from '../engine/runs/tally';
import { printable } from './output';

const LINE_EVERY_MS = 5000;

export class Progress {
  private bar?: SingleBar;
  private last = { text: '', at: -Infinity };

  update({ totals, progress, status }: RunSummary): void {
    const done = rowsDone(totals);
    const rate = progress?.rowsPerSecond ?? 0;
    const pace =
      rate > 0 ? `${formatCount(rate)} rows/s, ${Math.ceil((totals.rows - done) / rate)} s left` : '';
    const stage = status === 'undoing' ? status : (progress?.stage ?? status);
    const text = `${stage} ${formatCount(done)} of ${plural(totals.rows, 'row')}  ${printable(progress?.waiting ?? pace)}`;
    if (!process.stderr.isTTY) return this.log(text.trimEnd());
    if (!this.bar) {
      this.bar = new SingleBar({
        format: '[{bar}] {text}',
        barsize: 24,
        clearOnComplete: true,
        linewrap: true,
      });
      this.bar.start(totals.rows || 1, done, { text });
    }
    this.bar.setTotal(totals.rows || 1);
    this.bar.update(done, { text });
  }

  stop(): void {
    this.bar?.stop();
  }

  private log(text: string): void {
    const at = performance.now();
    if (text === this.last.text || at - this.last.at < LINE_EVERY_MS) return;
    this.last = { text, at };
    console.error(text);
  }
}
