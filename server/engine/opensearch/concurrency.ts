/**
 * How many bulk requests to keep in flight. Comparing latency with the best seen tells how many of them
 * only queue in the cluster: the limit grows by one while few do, and shrinks by a tenth when many do or
 * when the cluster pushes back.
 */

/** Some queueing is wanted, so that the cluster never idles between two requests. */
const FEW_QUEUED = 1.5;
const MANY_QUEUED = 3;
/** The best latency is slowly forgotten, since data and cluster change during a load. */
const FORGETTING = 1.02;

export class Concurrency {
  private value: number;
  private best = Infinity;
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

    const latency = window.ms / window.bytes;
    this.best = Math.min(latency, this.best * FORGETTING);
    const queued = this.limit * (1 - this.best / latency);
    if (queued < FEW_QUEUED) this.value = Math.min(this.value + 1, this.most);
    else if (queued > MANY_QUEUED) this.pushedBack();
  }

  pushedBack(): void {
    this.value = Math.max(1, this.value * 0.9);
    this.window = { requests: 0, bytes: 0, ms: 0 };
  }
}
