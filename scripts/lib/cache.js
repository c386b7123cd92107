/** The one folder outside the project where the scripts keep servers, data sets and scratch space. */
const fs = require('fs');
const os = require('os');
const path = require('path');
const { lock } = require('proper-lockfile');

const IS_ROOT = process.getuid?.() === 0;

/** OpenSearch refuses to run as root, and no other user can reach into root's home. */
const CACHES = IS_ROOT ? '/var/cache' : process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
const CACHE = path.resolve(process.env.PARQUET_INGEST_CACHE || path.join(CACHES, 'parquet-ingest'));
const SCRATCH = path.join(CACHE, 'scratch');

if (IS_ROOT) process.umask(0o022); // The user that OpenSearch runs as has to pass through these folders.

/** @param {string} file */
const remove = (file) => fs.rmSync(file, { recursive: true, force: true });

/**
 * The path of `name`, which `make(path)` fills once. Other processes wait, and a broken attempt starts over.
 * @param {string} name
 * @param {(path: string) => Promise<void>} make
 */
async function cached(name, make) {
  const target = path.join(CACHE, name);
  const marker = `${target}.complete`;
  const isComplete = () => fs.existsSync(marker) && fs.existsSync(target);
  if (isComplete()) return target;

  fs.mkdirSync(path.dirname(target), { recursive: true });
  const retries = { retries: 3600, factor: 1, minTimeout: 1000 };
  const unlock = await lock(target, { realpath: false, stale: 30_000, retries });
  try {
    if (!isComplete()) {
      [marker, target].forEach(remove);
      await make(target);
      fs.writeFileSync(marker, '');
    }
    return target;
  } finally {
    await unlock();
  }
}

/**
 * A new private folder. `sweepScratch` removes it.
 * @param {string} name
 */
function scratchFolder(name) {
  fs.mkdirSync(SCRATCH, { recursive: true });
  return fs.mkdtempSync(path.join(SCRATCH, `${process.pid}-${name}-`));
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'EPERM';
  }
}

/** Removes the scratch folders of this process and of all that have ended. */
function sweepScratch() {
  for (const name of fs.existsSync(SCRATCH) ? fs.readdirSync(SCRATCH) : []) {
    const owner = parseInt(name);
    if (owner === process.pid || !isAlive(owner)) remove(path.join(SCRATCH, name));
  }
}

module.exports = { CACHE, cached, IS_ROOT, remove, scratchFolder, sweepScratch };
