const { cached } = require('./cache');
const { run } = require('./processes');
const { findProgram, requireProgram } = require('./programs');

const CLIENTS = ['micromamba', 'mamba', 'conda'];

const hasConda = () => findProgram(...CLIENTS) !== undefined;

/**
 * The folder of a cached environment that holds these conda-forge packages.
 * @param {string} name
 * @param {string[]} packages
 */
const condaEnvironment = (name, packages) =>
  cached(name, async (prefix) => {
    const conda = requireProgram(...CLIENTS);
    console.error(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await run([conda, 'create', '--yes', '--prefix', prefix, ...channel, ...packages]);
  });

module.exports = { condaEnvironment, hasConda };
