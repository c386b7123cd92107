/** `run` and `load --watch`: flows that this process works on with its user's own connection. */
import { stat } from 'fs/promises';
import { basename, dirname, resolve } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { intakePath } from '../../../common/api';
import { defaultFileFilter } from '../../../common/flow_defaults';
import type { Flow, FlowFile, FlowOutput, FlowReport } from '../../../common/flows';
import { Problem, textOf } from '../../../common/problem';
import type { RunReport } from '../../../common/report';
import { formatCount, plural } from '../../../common/wording';
import { digest } from '../../engine/basics/digest';
import { flowOf } from '../../engine/flows/forms';
import type { Caller } from '../../engine/runs/context';
import { Engine } from '../../engine/engine';
import { Flows } from '../../engine/flows/flows';
import type { Runner } from '../../engine/flows/running/runner';
import { sourceAt } from '../../engine/sources/resolver';
import { intakeRoute } from '../../routes';
import { readOptionFile } from '../connection';
import { anonymousClient } from '../connection';
import { interruption, listen, namedRoots, timedLogger, type ListenOptions } from '../listen';
import { print, printable, runLines, writtenLine } from '../output';
import { requestOf, type RequestOptions } from '../request';
import { connect, readConfig, WORKER_FILE, type CommonOptions } from '../session';

type FlowOptions = CommonOptions & ListenOptions & { once?: boolean };

const STOP_POLL_MS = 2000;
/** A folder that is full already should load as fast as it would without `--watch`. */
const WATCHED_FILES_PER_POLL = 10_000;

export function run(file: string, options: FlowOptions): Promise<boolean> {
  const flow = flowOf({ yaml: readOptionFile(file).toString() });
  // Other processes read the stored flow, from other working directories.
  const ends = [flow.source, ...flow.destinations].filter((end) => end.type === 'folder');
  for (const folder of [...ends, flow.source.type === 'folder' && flow.source.moveTo])
    if (folder && folder.root === undefined) folder.directory = resolve(folder.directory);
  return runFlows([flow], options);
}

export async function watch(
  paths: string[],
  options: FlowOptions & RequestOptions & { interval?: string },
): Promise<boolean> {
  const { filter, recursive, onChange, allowShrink, read, options: plan } = await requestOf(paths, options);
  const rootNames = Object.keys((await readConfig(options)).roots);
  const inRoot = (path: string) => rootNames.includes(sourceAt(path, rootNames).root);
  const watching = async (path: string) => {
    const { root, path: directory } = sourceAt(path, rootNames);
    const folder = inRoot(path) ? { root, directory } : { directory: path };
    const isFile = (await stat(path).catch(() => undefined))?.isFile();
    const where = isFile
      ? {
          directory: dirname(path),
          recursive: false,
          fileFilter: basename(path).replace(/[^\w\P{ASCII}]/gu, '\\$&'),
        }
      : { ...folder, recursive, fileFilter: filter || defaultFileFilter(read) };
    const source = {
      type: 'folder',
      ...where,
      interval: options.interval,
      filesPerPoll: WATCHED_FILES_PER_POLL,
    } as const;
    const destinations = [{ type: 'index', ...plan, onChange, allowShrink } as const];
    // The same command is the same flow, and so goes on where it stopped.
    const name = `watch-${Buffer.from(digest(where, destinations, read), 'base64url').toString('hex', 0, 6)}`;
    return flowOf({ flow: { name, description: `load --watch ${path}`, source, read, destinations } });
  };
  const places = new Set(paths.map((path) => (inRoot(path) ? path : resolve(path))));
  return runFlows(await Promise.all([...places].map(watching)), options);
}

async function runFlows(definitions: Flow[], options: FlowOptions): Promise<boolean> {
  const { once = false, json } = options;
  const config = await readConfig(options);
  Object.assign(config.roots, namedRoots(options));
  const logger = { ...timedLogger, info() {} };
  const engine = new Engine({ config, roots: 'anywhere', workerFile: WORKER_FILE, logger });
  const flows = new Flows(engine);
  const runners: Runner[] = [];
  const [runs, outputs]: [RunReport[], FlowOutput[]] = [[], []];
  /** A single pass prints one JSON report at its end. Otherwise each is printed as it comes. */
  const reporter =
    <Item>(kept: Item[], lines: (item: Item) => string[]) =>
    (item: Item) => {
      if (json && once) kept.push(item);
      else console.info(json ? JSON.stringify(item) : lines(item).map(printable).join('\n'));
    };
  const [onRun, onOutput] = [reporter(runs, runLines), reporter(outputs, (output) => [outputLine(output)])];
  let closeIntake;
  let monitor;
  try {
    engine.warmUp();
    const caller = await connect(options);
    const interrupted = interruption();
    for (const flow of definitions)
      runners.push(await flows.runHere(caller, flow, { once, onRun, onOutput, onFile }));
    monitor = flows.monitor(caller, definitions);
    if (!once) closeIntake = await announce(runners, flows, caller, options);
    void interrupted.then(() => Promise.all(runners.map((runner) => runner.stop())));
    const failures = await Promise.all(runners.map((runner) => untilEnded(runner, flows, caller)));
    if (!once) return true;
    await monitor.stop();
    await monitor.check();
    if (failures[0]) throw failures[0];
    const report = { ...(await reportOf(definitions[0].name, runs, flows, caller)), outputs };
    print(json, report, () => reportLines(report));
    return (
      report.setAside.length + report.status.queue.merging === 0 &&
      !runners[0].stopped &&
      runners[0].unreadable.length === 0
    );
  } finally {
    void monitor?.stop();
    await closeIntake?.();
    await Promise.all(runners.map((runner) => runner.stop()));
    await engine.stop();
  }
}

function outputLine(output: FlowOutput): string {
  if (output.skipped) return `${output.path}: skipped, since other content has the name`;
  return writtenLine(output) + (output.merged ? `, merged from ${plural(output.merged, 'file')}` : '');
}

function onFile({ path, state, reason, after }: FlowFile): void {
  // The merge's own line tells of these.
  if (state === 'merging') return;
  if (state !== 'done' || after || reason)
    timedLogger.info(`${path}: ${after ?? state}${reason ? `. ${reason}` : ''}`);
}

/** Says what is watched, and takes posts where a flow wants them. Returns how to stop that. */
async function announce(runners: Runner[], flows: Flows, caller: Caller, options: FlowOptions) {
  for (const runner of runners) {
    const { name, source, read } = runner.record.definition;
    if (source.type === 'folder') {
      const { root, directory, interval, schedule, fileFilter = defaultFileFilter(read) } = source;
      const folder = root ? `${root}/${directory}` : directory;
      const when = schedule ? `at "${schedule.cron}" in ${schedule.timeZone}` : `every ${interval}`;
      timedLogger.info(`Flow ${name} looks at ${folder} ${when}, for names that match ${fileFilter}`);
      continue;
    }
    const route = intakeRoute(async (flow, sender, post) => {
      if (flow !== name) throw new Problem('not_found', `No flow named "${flow}" takes posts here.`);
      return flows.receive(name, sender, post, caller).finally(() => runner.wake());
    }, timedLogger);
    const { server, origin } = await listen(options, {
      routes: [route],
      client: await anonymousClient(options),
    });
    timedLogger.info(`Flow ${name} takes posts at ${origin}${intakePath(name)}`);
    return async () => void server.close().closeAllConnections();
  }
}

/** The Flows screen can stop a flow that runs here. */
async function untilEnded(runner: Runner, flows: Flows, caller: Caller): Promise<unknown> {
  const ended = new AbortController();
  const listenForStop = async () => {
    do await sleep(STOP_POLL_MS, undefined, { signal: ended.signal });
    while (!(await flows.wasStopped(caller, runner.record).catch(() => false)));
    timedLogger.info(`Flow ${runner.record.flow} was stopped from a server.`);
    await runner.stop();
  };
  listenForStop().catch(() => undefined);
  return runner.ended.finally(() => ended.abort());
}

async function reportOf(
  name: string,
  runs: RunReport[],
  flows: Flows,
  caller: Caller,
): Promise<Omit<FlowReport, 'outputs'>> {
  const lists = await Promise.all(
    (['failed', 'unmatched'] as const).map((state) => flows.files(caller, { name, state, limit: 1000 })),
  );
  const { status } = await flows.view(caller, name);
  return {
    flow: name,
    runs: runs.map(({ run }) => run),
    files: runs.flatMap(({ files }) => files),
    setAside: lists.flatMap(({ files }) => files),
    status,
  };
}

function reportLines({ flow, status: { queue, lastError, passedOver } }: FlowReport): string[] {
  const states = [
    `${plural(queue.done, 'file')} done`,
    queue.failed > 0 && `${formatCount(queue.failed)} failed`,
    queue.unmatched > 0 && `${formatCount(queue.unmatched)} matched no destination`,
    queue.merging > 0 && `${formatCount(queue.merging)} not merged`,
    queue.settling > 0 && `${formatCount(queue.settling)} still changing`,
  ];
  return [
    `Flow ${flow}: ${states.filter(Boolean).join(', ')}`,
    ...(passedOver ? [textOf(passedOver)] : []),
    ...(queue.merging > 0 && lastError ? [lastError.message] : []),
  ];
}
