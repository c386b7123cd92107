/**
 * Runs custom code in a process of its own, a new one for each file. A thread would not do: its buffers count
 * against no limit, and one large allocation or a native crash in it ends the whole host.
 */
import { spawn, type ChildProcess } from 'child_process';
import { once } from 'events';
import { readFile, stat, writeFile } from 'fs/promises';
import { join } from 'path';
import type { Limits } from '../../../../../common/limits';
import type { ProcessorSpec, ProcessorsConfig } from '../../../../../common/processors';
import { sum } from '../../../basics/collections';
import type { Entry, Part } from '../../../sources/entry';
import { factsOf } from '../../../stores/local/facts';
import { Scratch } from '../../../stores/local/scratch';
import type { Scope } from '../../expressions/subjects';
import type { Properties } from '../properties';
import {
  TASK_FILE,
  RESULT_FILE,
  type SandboxTask,
  type TaskResult,
  type FileWork,
  type WorkDone,
} from './task';

const LOAD_SECONDS = 20;
/** The heap's part of the memory limit. The rest is for Node itself and for buffers. */
const HEAP_SHARE = 0.6;
/** The host's other variables may hold its secrets. */
const INHERITED = /^(PATH|HOME|TZ|LANG|LC_\w+|TMPDIR|TE?MP|SYSTEMROOT)$/i;
/** In a group of its own, the process takes its children with it, and is spared the terminal's Ctrl-C. */
const HAS_GROUPS = process.platform !== 'win32';

export interface SandboxJob extends Scope {
  module: string;
  properties: Properties;
  entry: Entry;
  /** The entry's files, where the process can read them. */
  input: FileWork['entry'];
}

function kill(child: ChildProcess): void {
  try {
    if (HAS_GROUPS && child.pid) process.kill(-child.pid, 'SIGKILL');
    else child.kill('SIGKILL');
  } catch {
    // The process has already ended.
  }
}

export class Sandbox {
  constructor(
    private readonly program: string,
    private readonly config: ProcessorsConfig,
    private readonly limits: Limits,
  ) {}

  async describe(module: string): Promise<ProcessorSpec> {
    const scratch = new Scratch();
    const seconds = Math.min(LOAD_SECONDS, this.config.timeoutSeconds);
    return this.execute<ProcessorSpec>({ module }, await scratch.folder(), seconds).finally(() =>
      scratch.remove(),
    );
  }

  /** The entry that it returns may be in `folder`. */
  async run({ module, entry, input, ...job }: SandboxJob, folder: string, signal?: AbortSignal) {
    const { timeoutSeconds, outputBytes } = this.config;
    const work = { ...job, entry: input, attributes: [...job.attributes], limits: this.limits, outputBytes };
    const done = await this.execute<WorkDone>({ module, work }, folder, timeoutSeconds, signal);
    const attributes = new Map(done.attributes);
    if (!done.output) return { entry, attributes };

    const { records, origins, layouts } = done.output;
    const parts: Part[] = [];
    for (const [at, { relativePath, constants, read }] of entry.parts.entries()) {
      parts.push({
        ...factsOf(await stat(join(folder, `${at}`), { bigint: true })),
        path: `${at}`,
        relativePath,
        read,
        // Records were given their constants as fields.
        constants: records ? [] : constants,
        processing: { edits: [], origin: origins[at], records, layout: layouts?.[at] },
      });
    }
    if (!records) attributes.set('file.size', `${sum(parts, ({ bytes }) => bytes)}`);
    return { entry: { ...entry, store: { kind: 'local' as const, directory: folder }, parts }, attributes };
  }

  private async execute<Value>(
    what: Pick<SandboxTask, 'module' | 'work'>,
    folder: string,
    seconds: number,
    signal?: AbortSignal,
  ): Promise<Value> {
    const { memoryMegabytes } = this.config;
    const task: SandboxTask = { ...what, host: process.pid, memoryMegabytes };
    await writeFile(join(folder, TASK_FILE), JSON.stringify(task));
    const heap = `--max-old-space-size=${Math.floor(memoryMegabytes * HEAP_SHARE)}`;
    const child = spawn(process.execPath, [heap, this.program, folder], {
      stdio: 'ignore',
      detached: HAS_GROUPS,
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      timeout: Math.ceil(seconds * 1000),
      killSignal: 'SIGKILL',
      signal,
    });
    const [code, killedBy] = await once(child, 'exit').finally(() => kill(child));

    const verdict: TaskResult<Value> | undefined = await readFile(join(folder, RESULT_FILE), 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    if (verdict && 'value' in verdict) return verdict.value;
    if (verdict) throw new Error(verdict.failure);
    if (child.killed) throw new Error(`it did not finish in ${seconds} seconds (processors.timeoutSeconds)`);
    if (!killedBy) throw new Error(`it ended its process, with exit code ${code}`);
    throw new Error(
      `it crashed (${killedBy}), perhaps for want of more than ${memoryMegabytes} MB (processors.memoryMegabytes)`,
    );
  }
}
