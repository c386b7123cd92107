const fs = require('fs');
const path = require('path');

/** @param {string} from @param {string} to */
function linkOrCopy(from, to) {
  try {
    fs.linkSync(from, to);
  } catch {
    fs.copyFileSync(from, to);
  }
}

/**
 * A twin of an installation, made of links, in which the entries named by `except` are empty folders. Servers find
 * their home from the real path of their own code, so that needs hard links. For another's npm package one symbolic
 * link will do.
 * @param {string} from
 * @param {string} to
 * @param {string[]} [except]
 */
function mirror(from, to, except = []) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [from, to].map((folder) => path.join(folder, entry.name));
    if (except.includes(entry.name)) fs.mkdirSync(target);
    else if (path.basename(from) === 'node_modules' && entry.name !== '@osd') fs.symlinkSync(source, target);
    else if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), target);
    else if (entry.isDirectory()) mirror(source, target);
    else linkOrCopy(source, target);
  }
}

module.exports = { mirror };
