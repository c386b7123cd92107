const fs = require('fs');
const path = require('path');
const { cached } = require('./cache');
const { run } = require('./processes');
const { requireProgram } = require('./programs');

/**
 * A cached folder that Maven fills.
 * @param {string} name
 * @param {string} version
 * @param {string[]} args
 * @param {string} [pom]
 */
const mavenFolder = (name, version, args, pom) =>
  cached(`maven/${name}-${version}`, async (target) => {
    const mvn = requireProgram('mvn');
    console.error(`Fetching ${name} ${version} with Maven into ${target}`);
    fs.mkdirSync(target);
    if (pom) fs.writeFileSync(path.join(target, 'pom.xml'), pom);
    const flags = ['--batch-mode', '--quiet', '--strict-checksums', `-DoutputDirectory=${target}`];
    await run([mvn, ...flags, ...args], { cwd: target });
  });

/**
 * The cached file of a zip that is published in a Maven repository.
 * @param {string} group
 * @param {string} name
 * @param {string} version
 */
async function mavenZip(group, name, version) {
  const folder = await mavenFolder(name, version, [
    'dependency:copy',
    `-Dartifact=${group}:${name}:${version}:zip`,
  ]);
  return path.join(folder, `${name}-${version}.zip`);
}

/**
 * A class path of cached jars: those of these artifacts, and all that they need to run.
 * @param {string[]} artifacts Each as `group:name:version`. The first names the folder.
 */
async function mavenClassPath(artifacts) {
  const ids = artifacts.map((artifact) => artifact.split(':'));
  /** @param {string[]} id */
  const xmlOf = ([group, name, version]) =>
    `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  const needed = ids.map((id) => `<dependency>${xmlOf(id)}</dependency>`).join('');
  const pom = `<project><modelVersion>4.0.0</modelVersion>${xmlOf(['local', 'class-path', '1'])}<dependencies>${needed}</dependencies></project>`;
  const [[, name, version]] = ids;
  return path.join(await mavenFolder(name, version, ['dependency:copy-dependencies'], pom), '*');
}

module.exports = { mavenClassPath, mavenZip };
