/** Plans real files on a real worker thread. */
import { basename, dirname } from 'path';
import { limits as limitsSchema } from '../../common/limits';
import { planEntries } from '../../server/engine/planner/planner';
import { Thread } from '../../server/engine/worker/pool';
import { inProject } from '../../scripts/lib/project';

export const limits = limitsSchema.parse({});
export const thread = new Thread(inProject('dist/worker.js'));
afterAll(() => thread.stop());

/** `files` are absolute paths, or paths in test/fixtures. */
export async function entriesOf(files: string[]) {
  const entries = [];
  for (const file of files) {
    const path = file.startsWith('/') ? file : inProject(`test/fixtures/${file}`);
    const store = { kind: 'local' as const, directory: dirname(path) };
    entries.push(
      ...(await thread.call('scan', { store, path: basename(path), label: '', recursive: true, limits }))
        .entries,
    );
  }
  return entries;
}

export async function planAll(files: string[], request = {}, more = {}) {
  return planEntries({
    entries: await entriesOf(files),
    request: { sources: [], ...request },
    thread,
    limits,
    ...more,
  });
}

/** Plans the files into one index. `field` finds a top-level field by its key. */
export async function planOne(files: string[], options = {}, more = {}) {
  const [group] = await planAll(files, { options: { index: 'test', ...options } }, more);
  return {
    ...group,
    field: (key) => group.plan.fields.find((field) => field.key === key),
    messages: group.problems.map(({ message }) => message),
    fileProblems: group.entries.map(({ problem }) => problem),
  };
}
