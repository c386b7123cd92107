/** Long-lived worker threads. Whatever touches a file's content runs in one, so no file can harm the host. */
import { Worker } from 'worker_threads';
import { messageOf, Problem } from '../../../common/problem';
import type { ProcessorsConfig } from '../../../common/processors';
import { KEEP_ALIVE } from '../basics/keep_alive';
import type { JobReply, Jobs } from './thread/main';

/** Secrets that jobs need. A job's input must not hold them, since it may be stored. */
type WorkerData = Pick<ProcessorsConfig, 'maskKey'>;

/** Jobs are short steps or call `keepAlive`, so one that is silent for this long is stuck. */
const JOB_TIMEOUT_MS = 300_000;
/** WASM memory never shrinks, so an idle thread is ended to give it back. */
const IDLE_MS = 60_000;
const HEAP_MB = 1024;

/** Runs one job at a time, in the order asked. After a crash, the next job gets a new thread. */
export class Thread {
  private worker?: Worker;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly file: string,
    private readonly workerData?: WorkerData,
    readonly pool?: ThreadPool,
  ) {
    this.start();
  }

  call<Name extends keyof Jobs>(
    job: Name,
    ...input: Parameters<Jobs[Name]>
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    return this.callUntil(undefined, job, ...input);
  }

  /** For a job that may be long, such as a pass over a whole text file. An abort ends it with its thread. */
  callUntil<Name extends keyof Jobs>(
    signal: AbortSignal | undefined,
    job: Name,
    ...input: Parameters<Jobs[Name]>
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    const stop = () => void this.stop();
    const result = this.queue.then(() => {
      signal?.throwIfAborted();
      signal?.addEventListener('abort', stop);
      return this.exchange(job, input).finally(() => {
        signal?.removeEventListener('abort', stop);
        signal?.throwIfAborted();
      });
    });
    this.queue = result.catch(() => undefined);
    return result as Promise<Awaited<ReturnType<Jobs[Name]>>>;
  }

  async stop(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private start(): Worker {
    const worker = new Worker(this.file, {
      execArgv: [],
      workerData: this.workerData,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    const forget = () => {
      if (this.worker === worker) this.worker = undefined;
    };
    worker.on('error', forget).on('exit', forget).unref();
    return (this.worker = worker);
  }

  private async exchange(job: string, input: unknown[]): Promise<unknown> {
    const worker = this.worker ?? this.start();
    const reply = await new Promise<JobReply>((resolve) => {
      const settle = (outcome: JobReply) => {
        clearTimeout(timer);
        worker.off('message', heard).off('error', crashed).off('exit', exited).unref();
        resolve(outcome);
      };
      const heard = (message: JobReply | typeof KEEP_ALIVE) =>
        message === KEEP_ALIVE ? timer.refresh() : settle(message);
      const crashed = (error: unknown) => settle({ message: messageOf(error) });
      const exited = () => crashed('the decoder was stopped');
      const timer = setTimeout(crashed, JOB_TIMEOUT_MS, 'the decoder gave no answer in five minutes');
      worker.on('message', heard).on('error', crashed).on('exit', exited);
      // A job's first input may list buffers to move instead of copying them.
      worker.postMessage({ job, input }, (input[0] as { transfer?: ArrayBuffer[] } | undefined)?.transfer);
    });
    if ('value' in reply) return reply.value;
    if (reply.kind) throw new Problem(reply.kind, reply.diagnostic ?? reply.message);
    // Anything unforeseen, such as a WASM trap, may have left the thread's memory in a bad state.
    await this.stop();
    throw new Problem('bad_source', `The file is damaged, or cannot be decoded: ${reply.message}`);
  }
}

export class ThreadPool {
  private readonly idle = new Map<Thread, NodeJS.Timeout>();
  private readonly busy = new Set<Thread>();

  constructor(
    private readonly file: string,
    private readonly workerData: WorkerData,
    /** With this many at work, it has none to spare. */
    private readonly size: number,
  ) {}

  /** Lends a thread for the length of `work`. Callers limit how many they use at once. */
  async use<T>(work: (thread: Thread) => Promise<T>): Promise<T> {
    const thread = [...this.idle.keys()].pop() ?? new Thread(this.file, this.workerData, this);
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
    this.busy.add(thread);
    try {
      return await work(thread);
    } finally {
      this.busy.delete(thread);
      const retire = () => this.idle.delete(thread) && void thread.stop();
      this.idle.set(thread, setTimeout(retire, IDLE_MS).unref());
    }
  }

  /** As `use`, for work that can do without. Gives nothing where it has no thread to spare. */
  useSpare<T>(work: (thread: Thread) => Promise<T>): Promise<T> | undefined {
    return this.busy.size < this.size ? this.use(work) : undefined;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.idle.keys(), ...this.busy].map((thread) => thread.stop()));
  }
}
