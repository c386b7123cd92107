const fs = require('fs');
const { builtinModules } = require('module');
const path = require('path');
const esbuild = require('esbuild');
const { ROOT } = require('../lib/project');

/**
 * @typedef {Record<string, string | Uint8Array>} Files The content of each, by its path.
 * @typedef {{ files: Files, inputs: string[] }} Bundle The `inputs` are the files that went in.
 */

/**
 * zod's namespace export defeats tree shaking, and half of its code is translations that are never chosen.
 * @type {esbuild.Plugin}
 */
const englishZod = {
  name: 'english-zod',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/**
 * ssh2 tries for two native add-ons, and does without them. They must not be found at run time either.
 * @type {esbuild.Plugin}
 */
const noAddOns = {
  name: 'no-add-ons',
  setup(build) {
    build.onResolve({ filter: /^cpu-features$|\.node$/ }, ({ path }) => ({ path, namespace: 'add-on' }));
    build.onLoad({ filter: /./, namespace: 'add-on' }, () => ({
      contents: "module.exports = undefined; throw new Error('Native add-ons are left out.');",
    }));
  },
};

/**
 * Names are kept on the server, where stack traces end up in logs.
 * @type {esbuild.BuildOptions}
 */
const FOR_NODE = {
  platform: 'node',
  target: 'node18',
  external: [...builtinModules],
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};

/** @type {esbuild.BuildOptions} */
const FOR_BROWSER = {
  target: 'es2020',
  minify: true,
  define: { 'process.env.NODE_ENV': '"production"', global: 'globalThis' },
};

/**
 * Builds in memory.
 * @param {esbuild.BuildOptions} options
 * @returns {Promise<Bundle>}
 */
async function bundle({ plugins = [], ...options }) {
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: ROOT,
    bundle: true,
    legalComments: 'none',
    logLevel: 'silent',
    plugins: [englishZod, noAddOns, ...plugins],
    ...options,
    write: false,
    metafile: true,
  });
  /** @param {esbuild.OutputFile} file */
  const nameOf = (file) => path.relative(ROOT, file.path).replaceAll(path.sep, '/');
  return {
    files: Object.fromEntries(outputFiles.map((file) => [nameOf(file), file.contents])),
    inputs: Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  };
}

/** @type {(bundles: Bundle[]) => Bundle} */
const merge = (bundles) => ({
  files: Object.assign({}, ...bundles.map(({ files }) => files)),
  inputs: bundles.flatMap(({ inputs }) => inputs),
});

/**
 * Each file appears whole, so a build never breaks a test or a server that is running from the last one.
 * @param {Files} files
 */
function writeFiles(files, folder = ROOT) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.resolve(folder, name);
    const draft = `${file}.${process.pid}`;
    const isProgram = Buffer.from(content.slice(0, 2)).toString() === '#!';
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(draft, content, { mode: isProgram ? 0o755 : 0o644 });
    fs.renameSync(draft, file);
  }
}

module.exports = { bundle, FOR_BROWSER, FOR_NODE, merge, writeFiles };
