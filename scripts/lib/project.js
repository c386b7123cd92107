/** Runs in a fresh clone, so it may use nothing but Node itself. */
const { execFileSync } = require('child_process');
const fs = require('fs');
const path = require('path');

const ROOT = path.join(__dirname, '../..');
/** @param {string[]} names */
const inProject = (...names) => path.join(ROOT, ...names);

/** Installs the locked packages unless all of them are there. */
function installPackages() {
  const { packages } = require('../../package-lock.json');
  /** @param {[string, { version: string, optional?: boolean }]} entry */
  const isInstalled = ([folder, { version, optional }]) => {
    const manifest = inProject(folder, 'package.json');
    return fs.existsSync(manifest)
      ? JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version
      : optional;
  };
  if (Object.entries(packages).slice(1).every(isInstalled)) return;

  console.error('Installing packages');
  // Under `npm install -g` from git, npm hands its own settings down, and they would send these elsewhere.
  const here = [
    '--global=false',
    '--location=project',
    `--prefix=${ROOT}`,
    '--include=dev',
    '--dry-run=false',
  ];
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', ...here], {
    cwd: ROOT,
    stdio: ['ignore', process.stderr, process.stderr],
    shell: process.platform === 'win32',
  });
}

/**
 * The frame of every script: packages first, and a failure as one plain message.
 * @param {() => Promise<unknown>} main
 */
async function script(main) {
  try {
    installPackages();
    await main();
  } catch (error) {
    console.error(/** @type {Error} */ (error).message);
    process.exit(1);
  }
}

module.exports = { inProject, ROOT, script };
