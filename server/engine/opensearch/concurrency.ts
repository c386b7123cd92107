/**
 * How many bulk requests to keep in flight. Comparing latency with the best seen tells how many of them
 * only queue in the cluster: the limit grows by one while few do, and shrinks by a tenth when many do or
 * when the cluster pushes back.
 */

/** Some queueing is wanted, so that the cluster never idles between two requests. */
const FEW_QUEUED = 1.5;
const MANY_QUEUED = 3;
/**
 * Data and cluster change during a load, so the best latency is measured anew after this many rounds. That is
 * done at half the limit: else the queue would pass for the cluster's own latency, and grow without end.
 */
const ROUNDS_REMEMBERED = 50;

export class Concurrency {
  private value: number;
  private best = Infinity;
  private rounds = 0;
  private window = { requests: 0, bytes: 0, ms: 0 };

  constructor(private readonly most: number) {
    this.value = Math.min(3, most);
  }

  get limit(): number {
    return Math.round(this.value);
  }

  answered(bytes: number, ms: number): void {
    const { window } = this;
    window.bytes += bytes;
    window.ms += ms;
    if (++window.requests < this.limit) return;
    this.window = { requests: 0, bytes: 0, ms: 0 };

    if (++this.rounds % ROUNDS_REMEMBERED === 0) {
      this.best = Infinity;
      this.value = Math.max(1, this.value / 2);
      return;
    }
    const latency = window.ms / window.bytes;
    this.best = Math.min(latency, this.best);
    const queued = this.limit * (1 - this.best / latency);
    if (queued < FEW_QUEUED) this.value = Math.min(this.value + 1, this.most);
    else if (queued > MANY_QUEUED) this.pushedBack();
  }

  pushedBack(): void {
    this.value = Math.max(1, this.value * 0.9);
    this.window = { requests: 0, bytes: 0, ms: 0 };
  }
}
