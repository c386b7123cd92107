/** Other programs' readers and writers, from conda-forge, to hold our formats against. */
import { execFile } from 'child_process';
import { join } from 'path';
import { promisify } from 'util';
import { prerequisites } from './needs/prerequisites';

/** Runs a script's file and gives what it printed. */
export async function python(script, ...args) {
  const prefix = await prerequisites.python();
  const env = { ...process.env, TZDIR: join(prefix, 'share/zoneinfo') };
  const options = { env, maxBuffer: 1 << 30 };
  return (await promisify(execFile)(join(prefix, 'bin/python'), [script, ...args], options)).stdout;
}
