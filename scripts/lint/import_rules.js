/** The ESLint rules that hold the architecture. `eslint.config.js` gives them the folders. */
const { findChain, isIn, nameOf, parseImports } = require('./import_graph');

/** @import { Import } from './import_graph' */

/**
 * `check` gets a file's name, one of its imports and the rule's option, and returns a message if it objects.
 * @param {(file: string, imported: Import, option: any) => string | false | undefined} check
 * @returns {import('eslint').Rule.RuleModule}
 */
const importRule = (check) => ({
  meta: { schema: false },
  create: ({ filename, sourceCode, options: [option], report }) => ({
    Program() {
      const file = nameOf(filename);
      for (const imported of parseImports(file, sourceCode.text)) {
        const message = check(file, imported, option);
        if (message) report({ loc: sourceCode.getLocFromIndex(imported.position), message });
      }
    },
  }),
});

/**
 * The option is a list of stacks. A stack lists rows of folders, top first, and imports only go down it.
 * @param {string} file
 * @param {Import} imported
 * @param {string[][][]} stacks
 */
function layers(file, { target }, stacks) {
  const deepestFirst = stacks.flat(2).sort((a, b) => b.length - a.length);
  const [from, to] = [file, target].map((name) => deepestFirst.find((folder) => isIn(name, folder)));
  if (file.startsWith('server/engine/') && from === 'server')
    return 'This folder has no row in eslint.config.js.';
  if (!to || from === to) return;
  /** @type {(stack: string[][], folder?: string) => number} */
  const rowOf = (stack, folder) => stack.findIndex((row) => row.some((name) => name === folder));
  if (stacks.some((stack) => rowOf(stack, from) >= 0 && rowOf(stack, to) > rowOf(stack, from))) return;
  return `${from} may not import from ${to}, which is not in a row below it.`;
}

/**
 * Imports of types count too: a reader has to follow them just the same.
 * @param {string} file
 * @param {Import} imported
 */
function noCycles(file, { target }) {
  const chain = findChain(target, (name) => name === file);
  return chain && `Import cycle: ${[file, ...chain].join(' > ')}`;
}

/**
 * No file of `mainThread` may load one of `workersOnly`, directly or through other files. Types load nothing.
 * @param {string} file
 * @param {Import} imported
 * @param {{ mainThread: string[], workersOnly: string[] }} option
 */
function workerBoundary(file, imported, { mainThread, workersOnly }) {
  /** @param {string} name */
  const isWorkerCode = (name) => workersOnly.some((place) => isIn(name, place));
  /** @param {string} name */
  const isMain = (name) => !isWorkerCode(name) && mainThread.some((place) => isIn(name, place));
  // A chain through another main-thread file is reported there.
  /** @param {Import} imported */
  const follow = ({ target, typesOnly }) => !typesOnly && !isMain(target);
  const chain = isMain(file) && follow(imported) && findChain(imported.target, isWorkerCode, follow);
  return (
    chain && `The main thread may not load worker code: ${chain.join(' > ')}. Call a job through worker/.`
  );
}

module.exports = {
  rules: {
    layers: importRule(layers),
    'no-cycles': importRule(noCycles),
    'worker-boundary': importRule(workerBoundary),
  },
};
