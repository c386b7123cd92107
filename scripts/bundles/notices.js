const fs = require('fs');
const { inProject } = require('../lib/project');

/** @param {string} folder */
function noticeOf(folder) {
  /** @param {string} name */
  const read = (name) => fs.readFileSync(inProject(folder, name), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = fs
    .readdirSync(inProject(folder))
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts.map(read)].join('\n\n');
}

/**
 * The folders of the packages that these bundled files came from.
 * @param {string[]} inputs
 */
const packagesOf = (inputs) =>
  [...new Set(inputs.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))].sort();

/** @param {string[]} inputs */
function notices(inputs) {
  const sections = ['This software contains the following packages.', ...packagesOf(inputs).map(noticeOf)];
  return `${sections.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

module.exports = { notices, packagesOf };
