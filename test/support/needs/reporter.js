/** Ends a run by naming what was skipped, and why. With TEST_ALLOWED_SKIPS set, any other skip fails the run. */
const path = require('path');

const UNEXPLAINED = { unexplained: 'Skipped without needs().' };

module.exports = class {
  /** By prerequisite: why it is missing, and the files that wanted it. */
  skips = new Map();

  constructor(globalConfig) {
    this.config = globalConfig;
  }

  onTestResult(_test, { testFilePath, missing = {}, numPendingTests, numTodoTests }) {
    // Choosing tests by name skips the others.
    const hasSkips = numPendingTests + numTodoTests > 0 && !this.config.testNamePattern;
    const reasons = hasSkips && Object.keys(missing).length === 0 ? UNEXPLAINED : missing;
    for (const [name, reason] of Object.entries(reasons)) {
      if (!this.skips.has(name)) this.skips.set(name, { reason, files: [] });
      this.skips.get(name).files.push(path.relative(path.join(this.config.rootDir, 'test'), testFilePath));
    }
  }

  onRunComplete() {
    const lines = [
      this.skips.size > 0 ? 'Skipped, in whole or in part:' : 'Nothing that the tests need was missing.',
    ];
    for (const [name, { reason, files }] of [...this.skips].sort()) {
      const list = files.sort().join(', ').replaceAll('.test.ts', '');
      lines.push('', `${name}: ${reason}`, list.replace(/(.{1,100})( |$)/g, '    $1\n').trimEnd());
    }
    const allowed = process.env.TEST_ALLOWED_SKIPS?.split(',');
    const refused = [...this.skips.keys()].filter((name) => allowed && !allowed.includes(name));
    if (refused.length > 0) {
      this.error = new Error(`TEST_ALLOWED_SKIPS does not allow these skips: ${refused.sort().join(', ')}.`);
      lines.push('', this.error.message);
    }
    // jest's own totals come first.
    setImmediate(() => process.stderr.write(`\n${lines.join('\n')}\n`));
  }

  getLastError() {
    return this.error;
  }
};
