/** Spreads the pieces of a job over threads, and hands on what they give in the order of the pieces. */
import type { Piece } from './pieces';
import type { Thread } from './pool';

export interface ParallelJob<Event> {
  /** Each thread takes the next one that is free, so the pieces of a thread rise. */
  pieces: Piece[];
  run(thread: Thread, piece: Piece): AsyncIterable<Event>;
  /** The memory that it holds. */
  bytesOf(event: Event): number;
  /** Nothing slow is done with the events, so threads are added at once, and not only when they are waited for. */
  eager?: boolean;
}

/** How far a thread runs ahead. Beside others, it needs room for a whole piece while the one before is handed on. */
const AHEAD_BYTES = { alone: 1024 * 1024, shared: 16 * 1024 * 1024 };
/** The share of its time that the consumer may wait for events before a thread is added, or must for one to stay. */
const WAITING = { most: 0.25, least: 0.02 };
/** At the start the cluster has nothing yet, so it waits however slow it is. */
const FIRST_PIECES = 2;

/** One thread's share of the work. */
interface Lane {
  aheadBytes: number;
}

/** What a piece has given, and is not yet handed on. */
interface LaneOutput<Event> {
  lane: Lane;
  events: Array<{ event: Event; bytes: number }>;
  ended: boolean;
  failure?: { error: unknown };
}

/** A piece that fails throws when its turn comes, so a job fails alike on any number of threads. */
export async function* onThreads<Event>(own: Thread, job: ParallelJob<Event>): AsyncIterable<[Piece, Event]> {
  const scheduler = new Scheduler(own, job);
  try {
    for (const [at, piece] of job.pieces.entries())
      for await (const event of scheduler.eventsOf(at)) yield [piece, event];
  } finally {
    await scheduler.stop();
  }
}

class Scheduler<Event> {
  /** Of the pieces that were taken. */
  private readonly outputs: Array<LaneOutput<Event>> = [];
  private readonly working: Array<Promise<void>> = [];
  private lanes = 0;
  private wantedLanes = 1;
  /** The recent share of the consumer's time that it waited. */
  private waiting = 0;
  private stopped = false;
  private waiters: Array<() => void> = [];

  constructor(
    private readonly own: Thread,
    private readonly job: ParallelJob<Event>,
  ) {
    this.working.push(this.work(own));
    while (job.eager && this.addThread());
  }

  async *eventsOf(at: number): AsyncIterable<Event> {
    const started = performance.now();
    let waited = 0;
    for (;;) {
      const since = performance.now();
      await this.until(() => this.outputs[at]?.events.length > 0 || this.outputs[at]?.ended);
      waited += performance.now() - since;
      const { events, lane, failure } = this.outputs[at];
      const next = events.shift();
      if (!next && failure) throw failure.error;
      if (!next) break;
      lane.aheadBytes -= next.bytes;
      this.changed();
      yield next.event;
    }
    this.waiting = (this.waiting + waited / (performance.now() - started)) / 2;
    if (at >= FIRST_PIECES && this.waiting > WAITING.most) this.addThread();
    else if (!this.job.eager && this.waiting < WAITING.least) this.wantedLanes = Math.max(1, this.lanes - 1);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.changed();
    await Promise.all(this.working);
  }

  /** Unless the pool has none to spare, or too little is left to pay for its start. */
  private addThread(): boolean {
    if (this.job.pieces.length - this.outputs.length <= this.lanes) return false;
    const work = this.own.pool?.useSpare((thread) => this.work(thread));
    if (work) this.working.push(work);
    return work !== undefined;
  }

  private async work(thread: Thread): Promise<void> {
    const { pieces } = this.job;
    const lane: Lane = { aheadBytes: 0 };
    const isOwn = thread === this.own;
    const hasRoom = () => this.stopped || lane.aheadBytes <= AHEAD_BYTES[this.lanes > 1 ? 'shared' : 'alone'];
    this.wantedLanes = ++this.lanes;
    // A piece must not wait for a thread that is still starting.
    if (!isOwn) await thread.call('closeKept').catch(() => undefined);
    for (;;) {
      const mayTake = () => hasRoom() && (this.stopped || isOwn || !pieces[this.outputs.length]?.pinned);
      while (!mayTake()) await this.until(mayTake);
      const piece = pieces[this.outputs.length];
      if (this.stopped || !piece || (!isOwn && this.lanes > this.wantedLanes)) break;
      const output: LaneOutput<Event> = { lane, events: [], ended: false };
      this.outputs.push(output);
      this.changed();
      try {
        for await (const event of this.job.run(thread, piece)) {
          const bytes = this.job.bytesOf(event);
          output.events.push({ event, bytes });
          lane.aheadBytes += bytes;
          this.changed();
          await this.until(hasRoom);
          if (this.stopped) break;
        }
      } catch (error) {
        output.failure = { error };
      }
      output.ended = true;
      this.changed();
      if (output.failure) break;
    }
    this.lanes--;
    if (pieces.length > 1) await thread.call('closeKept').catch(() => undefined);
  }

  private async until(holds: () => boolean): Promise<void> {
    while (!holds()) await new Promise<void>((wake) => this.waiters.push(wake));
  }

  private changed(): void {
    for (const wake of this.waiters.splice(0)) wake();
  }
}
