const { createHash } = require('crypto');
const fs = require('fs');
const path = require('path');
const { cached } = require('./cache');
const { run } = require('./processes');
const { requireProgram } = require('./programs');

/**
 * The SHA-256 of each zip that a repository may serve without a checksum. Maven checks all others.
 * @type {Record<string, string>}
 */
const PINNED = {
  'opensearch-security-2.19.1.0.zip': '94a04f12ac6033902209fac1e4e512618d45beee604bbf0e42c3ed79c55220cf',
};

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
    const zip = `${name}-${version}.zip`;
    const flags = ['--batch-mode', '--quiet', `-DoutputDirectory=${target}`];
    // Maven's own plugin is fetched first, so that nothing but the pinned zip goes without Maven's check.
    const strict = zip in PINNED ? ['dependency:help'] : args;
    await run([mvn, ...flags, '--strict-checksums', ...strict], { cwd: target });
    if (!(zip in PINNED)) return;
    await run([mvn, ...flags, ...args], { cwd: target });
    if (sha256Of(path.join(target, zip)) !== PINNED[zip])
      throw new Error(`${zip} does not match its SHA-256 checksum.`);
  });

/** @param {string} file */
const sha256Of = (file) => createHash('sha256').update(fs.readFileSync(file)).digest('hex');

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
