/** Follows a folder: which of its files are new to the flow, have stopped changing, and come next. */
import { setImmediate as nextTurn, setTimeout as sleep } from 'timers/promises';
import { defaultFileFilter } from '../../../../common/flow_defaults';
import type { Flow, FolderSource } from '../../../../common/flows';
import { millisecondsOf } from '../../../../common/units';
import { slices } from '../../basics/batching';
import { fileIdOf } from '../../ledger/flow_records';
import type { SeenFile } from '../../worker/thread/watch';
import type { FlowState } from '../flow_state';
import { outputsOf } from '../folders';
import type { FlowTools } from '../tools';

interface Sighting {
  file: SeenFile;
  /** When it first had this stamp, by this process's own clock: a file's dates can be anything. */
  since: number;
  /** The poll that first found it ready. Earlier polls go first, so that no order can starve a file. */
  readyAt?: number;
}

export class Watcher {
  /** Sub-folders that the last look could not read. */
  problems: string[] = [];
  /** By location: the stamps that the ledger has, and the files that it lacks. */
  private known = new Map<string, string>();
  private fresh = new Map<string, Sighting>();
  private polls = 0;

  constructor(
    private readonly flow: Flow,
    private readonly source: FolderSource,
    private readonly tools: FlowTools,
  ) {}

  get backlog(): { waiting: number; settling: number } {
    let waiting = 0;
    for (const { readyAt } of this.fresh.values()) if (readyAt !== undefined) waiting++;
    return { waiting, settling: this.fresh.size - waiting };
  }

  /** The files to take, in order. Where new ones need only `mostWaitMs` to prove still, it looks twice. */
  async poll(book: FlowState, mostWaitMs: number, signal: AbortSignal): Promise<SeenFile[]> {
    const settleMs = millisecondsOf(this.source.settleTime);
    this.polls++;
    await this.look(book, settleMs);
    if (this.backlog.settling > 0 && settleMs <= mostWaitMs) {
      await sleep(settleMs + 1, undefined, { signal });
      await this.look(book, settleMs);
    }
    return this.inOrder([...this.fresh.values()].filter(({ readyAt }) => readyAt !== undefined));
  }

  /** Every file that is new to the flow, settled or not. */
  async glance(book: FlowState): Promise<SeenFile[]> {
    await this.look(book, 0);
    return this.inOrder([...this.fresh.values()]);
  }

  recorded({ location, stamp }: SeenFile): void {
    this.fresh.delete(location);
    this.known.set(location, stamp);
  }

  forget(location: string): void {
    this.known.delete(location);
  }

  private inOrder(sightings: Sighting[]): SeenFile[] {
    const direction = this.source.order === 'oldest' ? 1 : -1;
    return sightings
      .sort(
        (a, b) => (a.readyAt ?? 0) - (b.readyAt ?? 0) || direction * (a.file.modifiedAt - b.file.modifiedAt),
      )
      .map(({ file }) => file);
  }

  private async look(book: FlowState, settleMs: number): Promise<void> {
    const { flow } = this;
    const source = { ...this.source, fileFilter: this.source.fileFilter ?? defaultFileFilter(flow.read) };
    const { folders, config, withThread } = this.tools;
    const outputs = outputsOf(flow).map((named) => folders.toRead(named));
    const began = performance.now();
    const { files, problems } = await withThread((thread) =>
      thread.call('look', folders.toRead(source), source, outputs, config.limits.files),
    );
    const ended = performance.now();
    const [known, fresh] = [new Map<string, string>(), new Map<string, Sighting>()];
    const sort = async (file: SeenFile) => {
      const { location, stamp } = file;
      const before = this.fresh.get(location);
      const seenBefore = before?.file.stamp === stamp;
      const isKnown =
        this.known.get(location) === stamp ||
        (!seenBefore && (await book.file(fileIdOf(flow.name, location)))?.record.found?.stamp === stamp);
      if (isKnown) return void known.set(location, stamp);
      const sighting: Sighting = seenBefore ? before : { file, since: ended };
      if (settleMs === 0 || began - sighting.since >= settleMs) sighting.readyAt ??= this.polls;
      fresh.set(location, sighting);
    };
    for (const some of slices(files, Infinity, () => 0)) await Promise.all([...some.map(sort), nextTurn()]);
    Object.assign(this, { known, fresh, problems });
  }
}
