/** An interruptible sleep. A wake-up while nobody sleeps ends the next sleep at once, so none is missed. */
export class Sleeper {
  private woken = false;
  private resolve?: () => void;

  constructor(private readonly stopping: AbortSignal) {
    stopping.addEventListener('abort', () => this.wake(), { once: true });
  }

  wake(): void {
    this.woken = true;
    this.resolve?.();
  }

  async sleep(ms: number): Promise<void> {
    if (!this.woken && !this.stopping.aborted) {
      let timer;
      await new Promise<void>((resolve) => (timer = setTimeout((this.resolve = resolve), Math.max(ms, 0))));
      clearTimeout(timer);
    }
    this.woken = false;
  }
}
