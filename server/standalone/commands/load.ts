/** The commands that run a load, and those that only look at files. Each returns whether all went well. */
import { Problem } from '../../../common/problem';
import type { RunReport, RunSummary } from '../../../common/report';
import { plural } from '../../../common/wording';
import { Flows } from '../../engine/flows/flows';
import { readRun } from '../../engine/runs/history';
import type { Caller } from '../../engine/runs/context';
import type { Engine, ResumeOptions } from '../../engine/engine';
import { previewLines, print, runLines } from '../output';
import { Progress } from '../progress';
import { requestOf, type RequestOptions } from '../request';
import { connect, withCluster, withEngine, type CommonOptions } from '../session';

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

export async function printRun(
  options: CommonOptions,
  engine: Engine,
  caller: Caller,
  started: RunSummary,
): Promise<boolean> {
  const report = await follow(engine, caller, started);
  print(options.json, report, () => runLines(report));
  return report.status === 'succeeded';
}

function runToEnd(options: CommonOptions, start: (engine: Engine, caller: Caller) => Promise<RunSummary>) {
  const work = async (engine: Engine, caller: Caller) =>
    printRun(options, engine, caller, await start(engine, caller));
  return withCluster(options, work, 1);
}

export async function load(paths: string[], options: Options): Promise<boolean> {
  const request = await requestOf(paths, options);
  return runToEnd(options, (engine, caller) => engine.loads.startOrResume(caller, request));
}

export function resume(run: string, options: CommonOptions & ResumeOptions): Promise<boolean> {
  const { onChange, allowShrink, removeOthers } = options;
  return runToEnd(options, (engine, caller) =>
    engine.resume(caller, run, { onChange, allowShrink, removeOthers }),
  );
}

/** A flow's run is retried by its flow, which alone knows what its rules and processors make of a file. */
export function retry(run: string, options: CommonOptions & { values?: boolean }): Promise<boolean> {
  const { values } = options;
  return withCluster(options, async (engine, caller) => {
    const { flow } = (await readRun(engine.runs.ledger(caller), run)).record;
    if (flow === undefined || values)
      return printRun(options, engine, caller, await engine.resume(caller, run, { retry: true, values }));
    const files = await new Flows(engine).retry(caller, { name: flow, run });
    if (files === 0)
      throw new Problem(
        'not_found',
        `The flow "${flow}" no longer has those files. Put them into its folder, or post them, again.`,
      );
    print(options.json, { flow, files }, () => [
      `${plural(files, 'file')} queued again in the flow "${flow}".`,
    ]);
    return true;
  });
}

export async function preview(paths: string[], options: Options): Promise<boolean> {
  const request = await requestOf(paths, options);
  return withEngine(options, async (engine) => {
    engine.warmUp();
    const caller = options.url ? await connect(options) : undefined;
    const result = await engine.preview(request, caller);
    print(options.json, result, () => previewLines(result));
    return result.plans.every(
      ({ problems, files }) => problems.length === 0 && !files.some((file) => file.problem),
    );
  });
}
