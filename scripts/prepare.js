/** npm runs this before it packs the project, and when it installs the project from git. */
const fs = require('fs');
const path = require('path');
const { name } = require('../package.json');
const { ROOT, script } = require('./lib/project');

/**
 * `npm install -g` from git prepares its temporary clone with another `npm install -g`. That one links the
 * clone into the place where the package is about to be unpacked, and the package then vanishes with the clone.
 */
function unlinkTemporaryClone() {
  const { npm_config_global_prefix: prefix } = process.env;
  if (!prefix || !path.basename(ROOT).startsWith('git-clone')) return;
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (!fs.existsSync(installed) || fs.realpathSync(installed) !== ROOT) return;
  fs.unlinkSync(installed);
  fs.mkdirSync(installed);
}

script(async () => {
  await require('./bundles/dist').buildDist();
  unlinkTemporaryClone();
});
