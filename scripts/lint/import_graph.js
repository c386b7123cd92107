/** Which file imports which. Files are named from the project's root, and packages by their own names. */
const fs = require('fs');
const path = require('path');
const ts = require('typescript');
const { ROOT } = require('../lib/project');

/** @typedef {{ target: string, typesOnly: boolean, position: number }} Import */

/** @type {Map<string, { modified: number, imports: Import[] }>} */
const cache = new Map();

/** @param {string} file */
const nameOf = (file) => path.relative(ROOT, file).split(path.sep).join('/');

/**
 * Whether `name` is the file, package or folder `place`, or lies in it.
 * @param {string} name
 * @param {string} place
 */
const isIn = (name, place) => `${name}/`.startsWith(`${place}/`);

/**
 * @param {string} importer
 * @param {string} specifier
 */
function resolve(importer, specifier) {
  if (!specifier.startsWith('.')) return specifier;
  const base = path.posix.join(importer, '..', specifier);
  const candidates = ['.ts', '.tsx', '/index.ts', '/index.tsx'].map((ending) => base + ending);
  return candidates.find((name) => fs.existsSync(path.join(ROOT, name))) ?? base;
}

/**
 * Each import of a source text, with its position.
 * @param {string} name
 * @param {string} text
 */
function parseImports(name, text) {
  const source = ts.createSourceFile(name, text, ts.ScriptTarget.Latest);
  /** @type {Import[]} */
  const found = [];
  /** @type {(specifier: ts.StringLiteral, typesOnly: boolean) => unknown} */
  const add = (specifier, typesOnly) =>
    found.push({ target: resolve(name, specifier.text), typesOnly, position: specifier.getStart(source) });
  /** @param {any} node Any kind of node: its fields tell which. */
  const visit = (node) => {
    if (node.moduleSpecifier) add(node.moduleSpecifier, (node.importClause ?? node).isTypeOnly);
    else if (node.kind === ts.SyntaxKind.ImportType) add(node.argument.literal, true);
    else if (node.expression?.kind === ts.SyntaxKind.ImportKeyword && node.arguments?.[0].text)
      add(node.arguments[0], false);
    ts.forEachChild(node, visit);
  };
  visit(source);
  return found;
}

/** @param {string} name */
function importsOf(name) {
  const file = path.join(ROOT, name);
  const modified = /\.tsx?$/.test(name) && fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (!modified) return [];
  if (cache.get(name)?.modified !== modified) {
    cache.set(name, { modified, imports: parseImports(name, fs.readFileSync(file, 'utf8')) });
  }
  return cache.get(name)?.imports ?? [];
}

/**
 * The shortest chain of imports from `start` to a name that `isGoal` accepts, over those that `follow` accepts.
 * @param {string} start
 * @param {(name: string) => boolean} isGoal
 * @param {(imported: Import) => boolean} [follow]
 */
function findChain(start, isGoal, follow = () => true) {
  const chains = new Map([[start, [start]]]);
  for (const [name, chain] of chains) {
    if (isGoal(name)) return chain;
    for (const { target } of importsOf(name).filter(follow)) {
      if (!chains.has(target)) chains.set(target, [...chain, target]);
    }
  }
}

module.exports = { findChain, isIn, nameOf, parseImports };
