const fs = require('fs');
const path = require('path');
const { cached } = require('./cache');
const { run } = require('./processes');
const { requireProgram } = require('./programs');

/**
 * The cached file of a zip that is published in a Maven repository.
 * @param {string} group
 * @param {string} name
 * @param {string} version
 */
async function mavenZip(group, name, version) {
  const folder = await cached(`maven/${name}-${version}`, async (target) => {
    const mvn = requireProgram('mvn');
    console.error(`Fetching ${name} ${version} with Maven into ${target}`);
    fs.mkdirSync(target);
    const what = [`-Dartifact=${group}:${name}:${version}:zip`, `-DoutputDirectory=${target}`];
    await run([mvn, '--batch-mode', '--quiet', '--strict-checksums', 'dependency:copy', ...what], {
      cwd: target,
    });
  });
  return path.join(folder, `${name}-${version}.zip`);
}

module.exports = { mavenZip };
