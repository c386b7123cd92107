/** The process that `Sandbox` starts: it does one task, writes its result and ends. */
import { once } from 'events';
import { readFileSync, writeFileSync } from 'fs';
import { basename, join } from 'path';
import { pathToFileURL } from 'url';
import { Worker } from 'worker_threads';
import { messageOf } from '../../../../../common/problem';
import { specOf } from './calls';
import { TASK_FILE, RESULT_FILE, type SandboxTask, type TaskResult } from './task';
import { doWork } from './work';

/** How long work that the processor left running may still fail the file. With none left, nothing waits. */
const GRACE_MS = 2000;
const LONGEST_FAILURE = 1000;

/** On a thread of its own, so that it also ends a processor that never yields. */
const WATCHDOG = `
  const { host, memoryMegabytes, verdictFile, verdict } = require('worker_threads').workerData;
  setInterval(() => {
    if (process.ppid === host && process.memoryUsage.rss() <= memoryMegabytes * 2 ** 20) return;
    try {
      require('fs').writeFileSync(verdictFile, verdict, { flag: 'wx' });
    } finally {
      process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL');
    }
  }, 20);`;

/** With the line of the module, and without the server's path to it. */
function describe(error: unknown, module: string): string {
  const name = basename(module);
  const line = /^:(\d+)/.exec(String(Object(error).stack).split(name)[1] ?? '')?.[1];
  const message = messageOf(error).split('\nRequire stack')[0].replaceAll(module, name);
  return `${message.slice(0, LONGEST_FAILURE).replace(/\.$/, '')}${line ? ` (${name}:${line})` : ''}`;
}

export async function runTask(folder: string): Promise<void> {
  const { module, work, host, memoryMegabytes }: SandboxTask = JSON.parse(
    readFileSync(join(folder, TASK_FILE), 'utf8'),
  );
  const verdictFile = join(folder, RESULT_FILE);
  const end = (verdict: TaskResult<unknown>) => {
    try {
      writeFileSync(verdictFile, JSON.stringify(verdict), { flag: 'wx' });
    } finally {
      process.kill(process.pid, 'SIGKILL');
    }
  };
  const fail = (error: unknown) => end({ failure: describe(error, module) });
  let outcome: TaskResult<unknown> = { failure: 'it waits for something that will never happen' };
  process.on('uncaughtException', fail).on('unhandledRejection', fail);
  process.on('beforeExit', () => end(outcome));

  const failure = `it took more than ${memoryMegabytes} MB of memory (processors.memoryMegabytes)`;
  const workerData = { host, memoryMegabytes, verdictFile, verdict: JSON.stringify({ failure }) };
  const watchdog = new Worker(WATCHDOG, { eval: true, workerData });
  await once(watchdog, 'online');
  watchdog.unref();

  const loaded = await import(pathToFileURL(module).href);
  // TypeScript's CommonJS puts the default export one level further down.
  const processor = loaded.default?.default ?? loaded.default ?? loaded;
  const spec = specOf(processor);
  outcome = { value: work ? await doWork(processor, work, folder) : spec };
  setTimeout(end, work ? GRACE_MS : 0, outcome).unref();
}
