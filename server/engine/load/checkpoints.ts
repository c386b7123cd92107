import type { Block } from '../ledger/block';
import type { LoadState } from '../ledger/load_state';

const EVERY_MS = 1000;

/** Saves the blocks whose rows have been answered. A checkpoint that cannot be saved stops the run. */
export class Checkpoints {
  private changed = new Map<Block, LoadState>();
  private saving: Promise<unknown> = Promise.resolve();
  private readonly timer: NodeJS.Timeout;

  constructor(stop: AbortController) {
    this.timer = setInterval(() => this.save().catch((error) => stop.abort(error)), EVERY_MS);
  }

  touch(block: Block, load: LoadState): void {
    this.changed.set(block, load);
  }

  async finish(): Promise<void> {
    clearInterval(this.timer);
    await this.save();
  }

  private save(): Promise<unknown> {
    return (this.saving = this.saving.then(() => {
      const { changed } = this;
      this.changed = new Map();
      return Promise.all([...changed].map(([block, load]) => load.save(block)));
    }));
  }
}
