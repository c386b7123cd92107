/** A sleep that can be cut short. A ring while nobody sleeps cuts the next sleep short, so none is missed. */
export class Alarm {
  private rung = false;
  private wake?: () => void;

  constructor(private readonly stopping: AbortSignal) {
    stopping.addEventListener('abort', () => this.ring(), { once: true });
  }

  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  async sleep(ms: number): Promise<void> {
    if (!this.rung && !this.stopping.aborted) {
      let timer;
      await new Promise<void>((wake) => (timer = setTimeout((this.wake = wake), Math.max(ms, 0))));
      clearTimeout(timer);
    }
    this.rung = false;
  }
}
