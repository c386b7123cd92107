const fs = require('fs');
const path = require('path');

/**
 * The path of the first of these programs that is on the PATH.
 * @param {string[]} names
 */
function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return names
    .flatMap((name) => folders.map((folder) => path.resolve(folder, name)))
    .find((file) => fs.existsSync(file));
}

/**
 * The same, or an error that says what to install.
 * @param {string[]} names
 */
function requireProgram(...names) {
  const found = findProgram(...names);
  if (found) return found;
  throw new Error(
    `There is no ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(names)} on the PATH.`,
  );
}

module.exports = { findProgram, requireProgram };
