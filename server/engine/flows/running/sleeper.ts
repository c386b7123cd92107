/** An interruptible sleep. A wake-up while nobody sleeps ends the next sleep at once, so none is missed. */
export class Sleeper {
  readonly stopping = new AbortController();
  private woken = false;
  private resolve?: () => void;

  get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  /** From now on, no sleep takes any time. */
  stop(): void {
    this.stopping.abort();
    this.wake();
  }

  wake(): void {
    this.woken = true;
    this.resolve?.();
  }

  async sleep(ms: number): Promise<void> {
    if (!this.woken && !this.stopped) {
      let timer;
      await new Promise<void>((resolve) => (timer = setTimeout((this.resolve = resolve), Math.max(ms, 0))));
      clearTimeout(timer);
    }
    this.woken = false;
  }
}
