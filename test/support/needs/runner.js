/**
 * Runs a test file, unless something is missing that its folder needs, or that it names after `@needs` in a comment.
 * What was missing, for the file or for a call of `needs()`, goes to the reporter with the result.
 */
const fs = require('fs');
const runFile = require('jest-circus/runner').default;
const { whyMissing } = require('./set_up');

module.exports = async (globalConfig, config, environment, runtime, file, ...rest) => {
  const missing = {};
  function hasPrerequisites(names) {
    const lacking = names.filter(whyMissing);
    for (const name of lacking) missing[name] = whyMissing(name);
    return lacking.length === 0;
  }
  environment.global.hasPrerequisites = hasPrerequisites;

  const named = /@needs ([\w ]+)/.exec(fs.readFileSync(file, 'utf8'))?.[1].match(/\w+/g) ?? [];
  const canRun = hasPrerequisites([...config.globals.folderNeeds, ...named]);
  const chosen = canRun ? file : require.resolve('./skipped');
  return { ...(await runFile(globalConfig, config, environment, runtime, chosen, ...rest)), missing };
};
