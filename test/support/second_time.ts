/** An index and a folder for each test, and commands on them. Those that are not to be killed run in this process. */
import { join } from 'path';
import { config } from '../../common/config';
import { inProject } from '../../scripts/lib/project';
import { Engine, type ResumeOptions } from '../../server/engine/engine';
import type { Caller } from '../../server/engine/runs/context';
import { requestOf, type RequestOptions } from '../../server/standalone/request';
import { connect } from '../../server/standalone/session';
import { LEDGER } from './cli';
import { ask, newFolder, newName, put, valuesOf } from './loading';
import { OPENSEARCH_URL } from './opensearch';

export const REPLACE = { onChange: 'replace' } as const;
export const APPEND = { onChange: 'append' } as const;

export const engine = new Engine({
  config: config.parse({ ledgerIndex: LEDGER }),
  roots: 'anywhere',
  workerFile: inProject('dist/worker.js'),
  logger: { info() {}, error: console.error },
});

export let caller: Caller, index: string, folder: string;
beforeAll(async () => void (caller = await connect({ url: OPENSEARCH_URL })));
beforeEach(() => void ([index, folder] = [newName(), newFolder()]));
afterAll(() => engine.stop());

export const at = (name) => join(folder, name);
export const lines = (values) => values.map((v) => `${JSON.stringify({ v })}\n`).join('');
export const write = (name, ...values) => put(at(name), lines(values));

/** `file` is the first of the report's files. */
async function followed({ run }) {
  const report = await engine.runs.follow(caller, run, () => undefined);
  return { ...report, file: report.files[0] };
}

/** The options are those of the command line. */
export async function load(paths, { url, ...options }: RequestOptions & { url?: string } = {}) {
  const request = await requestOf([paths].flat(), { index, ...options });
  return followed(await engine.loads.startOrResume(url ? await connect({ url }) : caller, request));
}

export const loadAll = (options = {}) => load(folder, { filter: '.*', format: 'ndjson', ...options });
export const resume = async (run, how?: ResumeOptions) => followed(await engine.resume(caller, run, how));
export const retry = (run) => resume(run, { retry: true });
export const undo = async ({ run }) => (await followed(await engine.undo(caller, run))).undo;

export async function outlook(path, options = {}) {
  const { plans } = await engine.preview(await requestOf([path], { index, ...options }), caller);
  return plans[0].files[0].outlook;
}

export async function expectOnly(...values) {
  expect(await valuesOf(index, 'v')).toEqual(values);
  expect(await engine.verify(caller, index)).toMatchObject({ missing: 0, expected: values.length });
}

/** A pipeline that refuses the rows with this value, until it relents. */
export async function refusing(value) {
  const pipeline = newName();
  const refuse = (bad) =>
    ask('PUT', `_ingest/pipeline/${pipeline}`, {
      processors: [{ fail: { if: `ctx.v == '${bad}'`, message: 'no' } }],
    });
  await refuse(value);
  return { pipeline, relent: () => refuse('nothing') };
}
