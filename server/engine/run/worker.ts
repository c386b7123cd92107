/** The entry of every worker thread: it runs the jobs that `Thread.call` names. */
import { parentPort } from 'worker_threads';
import { messageOf, Problem } from '../../../common/problem';
import { list, scan } from './jobs/scan';
import * as inspect from './jobs/inspect';
import type { JobReply } from './workers';

const jobs = { ...inspect, list, scan };

export type Jobs = typeof jobs;

async function answer({ job, input }: { job: keyof Jobs; input: unknown[] }): Promise<JobReply> {
  try {
    return { value: await (jobs[job] as (...input: unknown[]) => unknown)(...input) };
  } catch (error) {
    return { message: messageOf(error), kind: error instanceof Problem ? error.kind : undefined };
  }
}

parentPort?.on('message', async (request) => parentPort?.postMessage(await answer(request)));
