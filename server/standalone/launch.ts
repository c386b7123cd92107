/**
 * The start of dist/cli.js, and of its threads. It runs a bundle from V8's compiled form, which is kept beside the
 * bundle where that folder can be written. Node has such a cache of its own only from version 22.
 */
import { createHash } from 'crypto';
import { accessSync, constants, readFileSync, renameSync, writeFileSync } from 'fs';
import { createRequire, wrap } from 'module';
import { join } from 'path';
import { setFlagsFromString } from 'v8';
import { Script } from 'vm';
import { isMainThread, threadId } from 'worker_threads';

/** The bundle that this build of the file runs. */
declare const BUNDLE: string;

/** The cache only saves time, so no failure of it matters. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function compile(filename: string): Script {
  const bytes = readFileSync(filename);
  const source = wrap(bytes.toString());
  // V8 checks its own version and flags, but of the source only its length.
  const hash = createHash('sha256').update(bytes).digest();
  const file = `${filename}.cache`;
  const cache = attempt(() => readFileSync(file));
  const cachedData = cache?.subarray(0, hash.length).equals(hash) ? cache.subarray(hash.length) : undefined;
  const script = new Script(source, { filename, cachedData });
  if (script.cachedDataRejected !== false)
    attempt(() => {
      accessSync(__dirname, constants.W_OK);
      // Every function is compiled, so that the cache serves all commands. Another offset keeps V8 from reusing `script`.
      setFlagsFromString('--no-lazy');
      const whole = new Script(source, { filename, columnOffset: 1 });
      setFlagsFromString('--lazy');
      const draft = `${__dirname}/${process.pid}.${threadId}.cache`;
      writeFileSync(draft, Buffer.concat([hash, whole.createCachedData()]));
      renameSync(draft, file);
    });
  return script;
}

const bundle = join(__dirname, BUNDLE);
const load = createRequire(bundle);
// A custom processor's process needs `import()`, which a cached script lacks.
if (isMainThread && BUNDLE === 'worker.js') load(bundle);
else compile(bundle).runInThisContext()({}, load, { exports: {} }, bundle, __dirname);
