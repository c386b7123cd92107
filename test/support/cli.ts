/** Runs the built command line against the shared cluster. */
import { spawn } from 'child_process';
import { once } from 'events';
import { text } from 'stream/consumers';
import { inProject, ROOT } from '../../scripts/lib/project';
import { OPENSEARCH_URL, systemIndexName } from './opensearch';

interface CliOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** Each test file gets its own. */
export const LEDGER = systemIndexName();

/** `result` settles when the process has ended; `code` is null if a signal ended it. */
export function spawnCli(args: string[], { env, cwd = ROOT }: CliOptions = {}) {
  const child = spawn(process.execPath, [inProject('dist/cli.js'), ...args], {
    cwd,
    env: { ...process.env, OPENSEARCH_URL, PARQUET_INGEST_LEDGER: LEDGER, ...env },
  });
  const result = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({
      code,
      stdout,
      stderr,
      json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined,
    }),
  );
  return { child, result };
}

export function cli(args: string[], options?: CliOptions) {
  const { child, result } = spawnCli(args, options);
  child.stdin.end();
  return result;
}
