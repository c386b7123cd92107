/** Jobs that mostly wait for a store, and so run many at a time in one thread. */
import { Problem, type Diagnostic, type ProblemKind } from '../../../../common/problem';
import { deleteFile, deliverFile, moveFile } from '../../stores/transfers';
import { endsMidLine, stampsOf, startsWith } from './flow_files';

const storeJobs = { deliverFile, moveFile, deleteFile, stampsOf, startsWith, endsMidLine };

export type StoreJobs = typeof storeJobs;
export type StoreCall = { job: keyof StoreJobs; input: unknown[] };
type CallOutcome = { value: unknown } | { kind: ProblemKind; diagnostic: Diagnostic };

async function outcomeOf({ job, input }: StoreCall): Promise<CallOutcome> {
  try {
    return { value: await (storeJobs[job] as (...input: unknown[]) => unknown)(...input) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { kind: error.kind, diagnostic: error.diagnostic };
  }
}

/** A `Problem` fails only its own call. */
export const runStoreJobs = (calls: StoreCall[]) => Promise.all(calls.map(outcomeOf));
