/** The commands that answer from the ledger. Each returns whether all went well. */
import { createInterface } from 'node:readline/promises';
import { pipeline } from 'stream/promises';
import type { Api } from '../../../common/api';
import { Problem } from '../../../common/problem';
import type { VerifyReport } from '../../../common/report';
import { verifyRemarks } from '../../../common/verify_text';
import { formatCount, plural } from '../../../common/wording';
import { rejectedLines } from '../../engine/runs/rejected';
import { print, runLines, table, undoLimits } from '../output';
import { withCluster, type CommonOptions } from '../session';
import { follow } from './load';

const ROWS_SHOWN = 20;

function faultLines(
  path: string,
  count = 0,
  fault: string,
  rows: VerifyReport['files'][number]['rows'] = [],
): string[] {
  const named = rows.slice(0, ROWS_SHOWN).map(({ row, id }) => `  row ${row} (id ${id})`);
  return count > 0 ? [`${path}: ${formatCount(count)} ${fault}`, ...named] : [];
}

function howToRestore({ run, flow, synced, altered }: VerifyReport['files'][number]): string {
  if (synced) return 'The next sync puts these rows right.';
  if (altered && run && !flow) return `To put these rows right: parquet-ingest restore ${run} --values`;
  if (altered)
    return `To put these rows right, delete the altered documents, and ${flow ? `retry their files in the flow "${flow}"` : 'load their files again'}.`;
  return `To put the missing rows back${run ? `: parquet-ingest restore ${run}` : ', load their files again.'}`;
}

export function verify(index: string, options: CommonOptions & { values?: boolean }): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    const report = await engine.verify(caller, index, options.values);
    const { expected, missing, altered, count, files } = report;
    print(options.json, report, () => [
      ...files.flatMap((file) => [
        ...faultLines(file.path, file.missing, 'missing', file.rows),
        ...faultLines(file.path, file.altered, 'altered', file.alteredRows),
      ]),
      `${index}: ${formatCount(expected - missing)} of ${plural(expected, 'recorded row is', 'recorded rows are')} there; the index holds ${plural(count, 'document')}`,
      ...verifyRemarks(report),
      ...new Set(files.map(howToRestore)),
    ]);
    return missing === 0 && !altered;
  });
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<undefined>((resolve) => terminal.once('close', resolve));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), ended]);
  terminal.close();
  if (answer === undefined)
    throw new Problem('invalid', 'Nobody answered. Add --yes to undo without being asked.');
  return /^y(es)?$/i.test(answer.trim());
}

export function undo(run: string, options: CommonOptions & { yes?: boolean }): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    if (!options.yes) {
      const plan = await engine.previewUndo(caller, run);
      const question = `Remove the ${plural(plan.documents, 'document')} that run ${run} created?`;
      if (!(await confirm([...undoLimits(plan), question].join('\n')))) return false;
    }
    const report = await follow(engine, caller, await engine.undo(caller, run));
    const { undo: done } = report;
    print(options.json, report, () =>
      done && report.status === 'undone'
        ? [`Removed ${plural(done.documents, 'document')}.`, ...undoLimits(done)]
        : [`${report.reason}`],
    );
    return report.status === 'undone';
  });
}

export function runs(
  run: string | undefined,
  options: CommonOptions & Api['listRuns']['input'] & { by?: string },
): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    if (run !== undefined) {
      const report = await engine.runs.report(caller, { run });
      const events = report.files.flatMap(({ path, events: all }) =>
        all.map(({ at, event }) => `${at}  ${event}  ${path}`),
      );
      print(options.json, report, () => [...events, ...runLines(report)]);
      return true;
    }
    const { file, index, by, status, limit } = options;
    const list = await engine.runs.list(caller, { file, index, user: by, status, limit });
    const rows = list.runs.map(({ totals, ...summary }) => [
      summary.run,
      summary.status,
      summary.user,
      ...[totals.rows, totals.created, totals.rejected].map(formatCount),
      summary.indices.slice(0, 3).join(' '),
      (summary.paths[0] ?? '') + (summary.fileCount > 1 ? ` +${summary.fileCount - 1}` : ''),
    ]);
    print(options.json, list, () =>
      table([['RUN', 'STATUS', 'USER', 'ROWS', 'CREATED', 'REJECTED', 'INDEX', 'FILES'], ...rows]),
    );
    return true;
  });
}

export function cancel(run: string, options: CommonOptions): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    const summary = await engine.runs.cancel(caller, run);
    print(options.json, summary, () => [
      summary.progress ? `Run ${run} will stop in a moment.` : `Run ${run} is ${summary.status}.`,
    ]);
    return true;
  });
}

export function rejected(run: string, options: CommonOptions): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    await pipeline(rejectedLines(await engine.rejected(caller, run)), process.stdout, { end: false });
    return true;
  });
}

export function trace(id: string, options: CommonOptions & { index?: string }): Promise<boolean> {
  return withCluster(options, async (engine, caller) => {
    const origins = await engine.trace(caller, id, options.index);
    const none = `No loaded row has that id.${options.index ? '' : ' For an id from a column, add --index.'}`;
    print(options.json, { origins }, () =>
      origins.length > 0
        ? origins.map(({ path, row, index, run }) => `${path}, row ${row}, in ${index}, by run ${run}`)
        : [none],
    );
    return origins.length > 0;
  });
}
