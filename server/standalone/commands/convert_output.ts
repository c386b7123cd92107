/** Where `convert` writes: a stream, this machine's disk, or a root. Files are drafted until all are whole. */
import { randomUUID } from 'crypto';
import { createWriteStream } from 'fs';
import { mkdir, readdir, rename, rm, stat } from 'fs/promises';
import { basename, dirname, join, posix, resolve } from 'path';
import type { Writable } from 'stream';
import type { LoadRequest } from '../../../common/options';
import type { Converted } from '../../../common/outputs';
import { Problem } from '../../../common/problem';
import { release } from '../../engine/basics/release';
import { causeOf } from '../../engine/basics/system_errors';
import { publish } from '../../engine/convert/publish';
import { fileStampOf } from '../../engine/sources/stamps';
import type { Engine } from '../../engine/engine';
import type { OutputChunk } from '../../engine/outputs/chunk';
import { Drafts } from '../../engine/outputs/drafts';
import { Scratch } from '../../engine/stores/local/scratch';
import { draftName } from '../../engine/stores/names';
import { unlessMissing } from '../../engine/stores/problems';
import { storeCaller } from '../../engine/worker/store_calls';

export type Convert = (
  write: (chunk: OutputChunk) => Promise<void>,
  signal?: AbortSignal,
) => Promise<Converted[]>;
type Result = { files: Converted[]; made?: { files: number; bytesAfter: number } };

export const isWhole = (files: Converted[]) => files.every(({ reason }) => reason === undefined);

const isFolder = (out: string) => new Problem('invalid', `${out} is a folder. Name the file to write.`);
const notEmpty = (out: string) =>
  new Problem('invalid', `${out} exists. Partitions need a new or empty folder.`);

/** The output must not replace an input. Nor may it lie in one: the next run would take it for more rows. */
export function expectApart(engine: Engine, request: LoadRequest, out: string): Promise<void> {
  const output = engine.resolver.folderAt(out);
  const token = randomUUID();
  return engine.workers.use(async (thread) => {
    for (const { root, path } of request.sources.filter((each) => 'root' in each)) {
      if (await thread.call('liesIn', output, engine.resolver.toRead(root, path), token))
        throw new Problem(
          'invalid',
          `${out} lies in the folder that is read. Choose another place with --out.`,
        );
    }
    if ((await thread.call('stampsOf', { ...output, path: '' }, [output.path])).size === 0) return;
    const { entries } = await engine.find('', request, thread);
    const inputs = entries.flatMap(({ store, parts }) =>
      parts.map(({ path, bytes, stamp }) => ({ store, path, bytes, stamp: fileStampOf({ stamp }) })),
    );
    if (await thread.call('isOneOf', output, inputs, token))
      throw new Problem('invalid', `${out} is the input. Choose another name with --out.`);
  });
}

export async function toStream(run: Convert, stream: Writable): Promise<Result> {
  let bytesAfter = 0;
  // The callback of `write` has the error.
  stream.on('error', () => undefined);
  const files = await run(async ({ bytes }) => {
    bytesAfter += bytes.length;
    await new Promise<void>((done, fail) => stream.write(bytes, (error) => (error ? fail(error) : done())));
    release(bytes);
  });
  return { files, made: isWhole(files) ? { files: 1, bytesAfter } : undefined };
}

async function toDrafts(run: Convert, drafts: Drafts, finish: () => Promise<unknown>): Promise<Result> {
  const stopping = new AbortController();
  const stop = () => stopping.abort(new Problem('conflict', 'Stopped. Nothing was written.'));
  process.once('SIGINT', stop).once('SIGTERM', stop);
  const files = await run(drafts.write, stopping.signal).finally(() =>
    process.off('SIGINT', stop).off('SIGTERM', stop),
  );
  if (!isWhole(files)) return { files };
  await finish();
  return { files, made: { files: drafts.folders.size, bytesAfter: drafts.bytes } };
}

/** With `partName`, `out` is a folder of partitions, each with a file of that name. */
export async function toRoot(run: Convert, engine: Engine, out: string, partName?: string): Promise<Result> {
  const { store, path } = engine.resolver.folderAt(out);
  const [to, name] = [
    { store, path: partName ? path : posix.dirname(path) },
    partName ?? posix.basename(path),
  ];
  if (name === '') throw isFolder(out);
  const withThread = engine.workers.use.bind(engine.workers);
  if (partName) {
    const page = { ...to, filter: '.*', offset: 0, limit: 0 };
    if ((await withThread((thread) => thread.call('list', page).catch(unlessMissing)))?.total)
      throw notEmpty(out);
  }
  const scratch = new Scratch();
  const drafts = new Drafts(await scratch.folder(), name);
  const ifTaken = partName ? 'fail' : 'replace';
  const finish = async () =>
    publish(await drafts.files(), {
      to,
      path: name,
      token: randomUUID(),
      ifTaken,
      callStore: storeCaller(withThread),
    });
  return toDrafts(run, drafts, finish).finally(() => scratch.remove());
}

/**
 * This does not go through `publish`, which copies file by file. Drafts in a hidden folder beside `out` are renamed
 * instead, so they are written once, and all partitions appear in one step.
 */
export async function toDisk(run: Convert, out: string, partName?: string): Promise<Result> {
  const there = await stat(out).catch(() => undefined);
  if (partName && there && (!there.isDirectory() || (await readdir(out)).length > 0)) throw notEmpty(out);
  if (!partName && there?.isDirectory()) throw isFolder(out);
  // Such as /dev/null or a pipe, which must not be replaced.
  if (!partName && there && !there.isFile()) return toStream(run, createWriteStream(out));

  const directory = join(dirname(resolve(out)), draftName(String(process.pid)));
  const discard = () => rm(directory, { recursive: true, force: true });
  const cannot = (error: unknown) =>
    Promise.reject(new Problem('unavailable', `Cannot write ${out}: ${causeOf(error)}.`));
  // A killed process with the same id may have left its draft.
  await discard()
    .then(() => mkdir(directory, { recursive: true }))
    .catch(cannot);
  const finish = () => rename(join(directory, partName ? '' : basename(out)), out).catch(cannot);
  return toDrafts(run, new Drafts(directory, partName ?? basename(out)), finish).finally(() =>
    discard().catch(() => undefined),
  );
}
