const { spawnSync } = require('child_process');
const { cached } = require('./cache');
const { run } = require('./processes');

const findConda = () =>
  ['micromamba', 'mamba', 'conda'].find((name) => spawnSync(name, ['--version']).status === 0);

/** The folder of a cached environment that holds these conda-forge packages. */
const condaEnvironment = (name, packages) =>
  cached(name, async (prefix) => {
    const conda = findConda();
    if (!conda) throw new Error(`Installing ${packages.join(', ')} needs micromamba or conda on the PATH.`);
    console.error(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
    await run([
      conda,
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...packages,
    ]);
  });

module.exports = { condaEnvironment, findConda };
