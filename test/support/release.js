/** The released version, built from this repository's history. What users stored with it must always open. */
const fs = require('fs');
const path = require('path');
const { cached } = require('../../scripts/lib/cache');
const { run } = require('../../scripts/lib/processes');
const { ROOT } = require('../../scripts/lib/project');

const COMMIT = '7e355df';

/** The path of its command line. */
async function buildRelease() {
  const folder = await cached(`release-${COMMIT}`, async (target) => {
    const archive = path.join(target, 'source.tar');
    fs.mkdirSync(target);
    await run(['git', 'archive', '--output', archive, COMMIT], { cwd: ROOT });
    await run(['tar', '-xf', archive], { cwd: target });
    await run(['npm', 'ci', '--prefix', target, '--include=dev', '--ignore-scripts', '--no-audit'], {
      cwd: target,
    });
    await run([process.execPath, 'scripts/prepare.js'], { cwd: target });
    fs.rmSync(path.join(target, 'node_modules'), { recursive: true });
  });
  return path.join(folder, 'dist/cli.js');
}

module.exports = { buildRelease };
