const { execFileSync } = require('child_process');
const { prerequisites } = require('./prerequisites');

const reasons = new Map();

/**
 * Sets up a prerequisite, and returns why it cannot be had, or '' if it is there. That takes another process, since
 * jest has to know at once which tests to skip.
 */
function whyMissing(name) {
  if (!Object.hasOwn(prerequisites, name)) throw new Error(`prerequisites.js has no "${name}".`);
  if (!reasons.has(name)) {
    const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
    reasons.set(
      name,
      execFileSync(process.execPath, [require.resolve('./prerequisites'), name], options).trim(),
    );
  }
  return reasons.get(name);
}

module.exports = { whyMissing };
