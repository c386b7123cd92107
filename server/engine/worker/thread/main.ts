/** The entry of every worker thread: it runs the jobs that `Thread.call` names. */
import { isMainThread, parentPort } from 'worker_threads';
import { messageOf, Problem, type Diagnostic, type ProblemKind } from '../../../../common/problem';
import { localCopy } from '../../transforms/processors/custom/local_copy';
import { runTask } from '../../transforms/processors/custom/process';
import { tryLastEdit } from '../../transforms/open_part';
import { isOneOf, liesIn } from '../../stores/overlap';
import { writeProblem } from '../../stores/transfers';
import { concatenationKey, convert, stopConverting } from './convert';
import * as flowFiles from './flow_files';
import { addIds, closeIdSets, hasIds, openIdSet } from './id_set';
import * as inspect from './inspect';
import { closeKept } from './open_files';
import { beatenRows, closeRanking, openRanking, rankRows } from './ranking';
import { read, stopReading } from './read';
import { list, matchFilter, scan, currentStamps } from './scan';
import { runStoreJobs } from './store_jobs';
import { syncJobs } from './sync';
import { fingerprintOf, locate, look, scanFiles } from './watch';

const flowJobs = {
  ...flowFiles,
  locate,
  look,
  fingerprintOf,
  scanFiles,
  tryLastEdit,
  localCopy,
  runStoreJobs,
  writeProblem,
};

const jobs = {
  ...inspect,
  ...flowJobs,
  ...syncJobs,
  list,
  scan,
  matchFilter,
  currentStamps,
  read,
  stopReading,
  closeKept,
  convert,
  stopConverting,
  isOneOf,
  liesIn,
  concatenationKey,
  openIdSet,
  addIds,
  hasIds,
  closeIdSets,
  openRanking,
  rankRows,
  beatenRows,
  closeRanking,
};

export type Jobs = typeof jobs;

export type JobReply = { value: unknown } | { message: string; kind?: ProblemKind; diagnostic?: Diagnostic };

async function answer({ job, input }: { job: keyof Jobs; input: unknown[] }): Promise<JobReply> {
  try {
    return { value: await (jobs[job] as (...input: unknown[]) => unknown)(...input) };
  } catch (error) {
    const { kind, diagnostic } = error instanceof Problem ? error : ({} as Partial<Problem>);
    return { message: messageOf(error), kind, diagnostic };
  }
}

parentPort?.on('message', async (request) => {
  const reply = await answer(request);
  // A job's value may list buffers to move instead of copying them.
  const { transfer } = ('value' in reply && (reply.value as { transfer?: ArrayBuffer[] })) || {};
  parentPort?.postMessage(reply, transfer);
});

// Started as a program, the same bundle is the process of a custom processor.
if (isMainThread) void runTask(process.argv[2]);
