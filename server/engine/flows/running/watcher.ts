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

interface Candidate {
  file: SeenFile;
  /** When it first had this stamp, by this process's own clock: a file's dates can be anything. */
  since: number;
  /** The poll that first found it ready. Files of earlier polls go first, so that none starves. */
  readyAt?: number;
}

export class Watcher {
  /** Sub-folders that the last listing could not read. */
  problems: string[] = [];
  /** By location: the stamps that are recorded in the ledger, and the files that are not recorded yet. */
  private known = new Map<string, string>();
  private fresh = new Map<string, Candidate>();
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

  /** The files to take, in order. If `settleTime` is within `maxWaitMs`, it waits that long and lists again. */
  async poll(flowState: FlowState, maxWaitMs: number, signal: AbortSignal): Promise<SeenFile[]> {
    const settleMs = millisecondsOf(this.source.settleTime);
    this.polls++;
    await this.list(flowState, settleMs);
    if (this.backlog.settling > 0 && settleMs <= maxWaitMs) {
      await sleep(settleMs + 1, undefined, { signal });
      await this.list(flowState, settleMs);
    }
    return this.inOrder([...this.fresh.values()].filter(({ readyAt }) => readyAt !== undefined));
  }

  /** Every file that is new to the flow, settled or not. */
  async peek(flowState: FlowState): Promise<SeenFile[]> {
    await this.list(flowState, 0);
    return this.inOrder([...this.fresh.values()]);
  }

  recorded({ location, stamp }: SeenFile): void {
    this.fresh.delete(location);
    this.known.set(location, stamp);
  }

  forget(location: string): void {
    this.known.delete(location);
  }

  private inOrder(candidates: Candidate[]): SeenFile[] {
    const direction = this.source.order === 'oldest' ? 1 : -1;
    return candidates
      .sort(
        (a, b) => (a.readyAt ?? 0) - (b.readyAt ?? 0) || direction * (a.file.modifiedAt - b.file.modifiedAt),
      )
      .map(({ file }) => file);
  }

  private async list(flowState: FlowState, settleMs: number): Promise<void> {
    const { flow } = this;
    const source = { ...this.source, fileFilter: this.source.fileFilter ?? defaultFileFilter(flow.read) };
    const { folders, config, withThread } = this.tools;
    const outputs = outputsOf(flow).map((named) => folders.toRead(named));
    const began = performance.now();
    const { files, problems } = await withThread((thread) =>
      thread.call('look', folders.toRead(source), source, outputs, config.limits.files),
    );
    const ended = performance.now();
    const [known, fresh] = [new Map<string, string>(), new Map<string, Candidate>()];
    const classify = async (file: SeenFile) => {
      const { location, stamp } = file;
      const before = this.fresh.get(location);
      const seenBefore = before?.file.stamp === stamp;
      const isKnown =
        this.known.get(location) === stamp ||
        (!seenBefore && (await flowState.file(fileIdOf(flow.name, location)))?.record.found?.stamp === stamp);
      if (isKnown) return void known.set(location, stamp);
      const candidate: Candidate = seenBefore ? before : { file, since: ended };
      if (settleMs === 0 || began - candidate.since >= settleMs) candidate.readyAt ??= this.polls;
      fresh.set(location, candidate);
    };
    for (const some of slices(files, Infinity, () => 0))
      await Promise.all([...some.map(classify), nextTurn()]);
    Object.assign(this, { known, fresh, problems });
  }
}
