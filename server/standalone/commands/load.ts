/** The commands that run a load, and those that only look at files. Each returns whether all went well. */
import { createWriteStream } from 'fs';
import { rename, rm, stat } from 'fs/promises';
import { pipeline } from 'stream/promises';
import type { LoadRequest } from '../../../common/options';
import { messageOf, Problem } from '../../../common/problem';
import type { RunReport, RunSummary } from '../../../common/report';
import type { Caller } from '../../engine/run/context';
import type { Converted } from '../../engine/run/convert';
import type { Engine } from '../../engine/run/engine';
import { detailLines, previewLines, print, printable, runLines } from '../output';
import { Progress } from '../progress';
import { requestOf, type RequestOptions } from '../request';
import { connect, withEngine, type CommonOptions } from '../session';

type Options = CommonOptions & RequestOptions;

/** Ctrl-C cancels the run, which saves its checkpoint. A second one ends the process at once. */
export async function follow(engine: Engine, caller: Caller, { run }: RunSummary): Promise<RunReport> {
  const progress = new Progress();
  const cancel = () => void engine.runs.cancel(caller, run);
  process.once('SIGINT', cancel).once('SIGTERM', cancel);
  const report = await engine.runs.follow(caller, run, (summary) => progress.update(summary));
  progress.stop();
  process.off('SIGINT', cancel).off('SIGTERM', cancel);
  return report;
}

function runToEnd(
  options: CommonOptions,
  start: (engine: Engine, caller: Caller) => Promise<RunSummary>,
): Promise<boolean> {
  return withEngine(options, async (engine) => {
    engine.warmUp();
    const caller = await connect(options);
    const report = await follow(engine, caller, await start(engine, caller));
    print(options.json, report, () => runLines(report));
    return report.status === 'succeeded';
  });
}

export async function load(paths: string[], options: Options): Promise<boolean> {
  const request = await requestOf(paths, options);
  return runToEnd(options, (engine, caller) => engine.runs.startOrResume(caller, request));
}

export function resume(
  run: string,
  options: CommonOptions & { onChange?: 'replace' | 'append' },
): Promise<boolean> {
  return runToEnd(options, (engine, caller) =>
    engine.runs.resume(caller, run, { onChange: options.onChange }),
  );
}

export function retry(run: string, options: CommonOptions): Promise<boolean> {
  return runToEnd(options, (engine, caller) => engine.runs.resume(caller, run, { retry: true }));
}

export async function preview(paths: string[], options: Options): Promise<boolean> {
  const request = await requestOf(paths, options);
  return withEngine(options, async (engine) => {
    engine.warmUp();
    const caller = options.url ? await connect(options) : undefined;
    const result = await engine.preview('', request, caller?.cluster);
    print(options.json, result, () => previewLines(result));
    return result.plans.every(
      ({ problems, files }) => problems.length === 0 && !files.some((file) => file.problem),
    );
  });
}

export async function convert(path: string, options: Options & { out?: string }): Promise<boolean> {
  const { out, json } = options;
  if (json && !out)
    throw new Problem('invalid', '--json needs --out, since the documents take standard output.');
  const request = await requestOf([path], options);
  const files = await withEngine(options, (engine) =>
    out
      ? convertToFile(engine, request, out)
      : engine.convert(request, (bytes) => pipeline(bytes, process.stdout, { end: false })),
  );
  if (json) print(true, { files }, () => []);
  for (const file of json ? [] : files) {
    const details = detailLines(file);
    if (details.length > 0) console.error([file.path, ...details].map(printable).join('\n'));
  }
  return files.every(({ reason, rejected }) => reason === undefined && rejected === 0);
}

/** The file appears only when the source was read to its end, so a failure never costs an older one. */
async function convertToFile(engine: Engine, request: LoadRequest, out: string): Promise<Converted[]> {
  if (/\.parquet$/i.test(out))
    throw new Problem('invalid', `--out would put NDJSON into ${out}. Choose another name.`);
  const existing = await stat(out).catch(() => undefined);
  // Such as /dev/null or a pipe, which must not be replaced.
  const draft = existing && !existing.isFile() ? out : `${out}.${process.pid}.part`;
  try {
    const files = await engine.convert(request, (bytes) =>
      pipeline(bytes, createWriteStream(draft)).catch((error) => {
        throw error.syscall ? new Problem('unavailable', `Cannot write ${out}: ${messageOf(error)}`) : error;
      }),
    );
    if (draft !== out && files.every(({ reason }) => reason === undefined)) await rename(draft, out);
    return files;
  } finally {
    if (draft !== out) await rm(draft, { force: true });
  }
}
