/** The command line and its worker, which start anew for each command: what they do not parse, they save. */
const { bundle, FOR_NODE, merge } = require('./bundle');

/** Each gets a file of its own in dist/packages/, which is read when one of its exports is first used. */
const SELDOM_USED = ['fast-xml-parser', 'hyparquet-compressors', 're2js', 'ssh2', 'yaml'];

/** @param {string} name */
const fileOf = (name) => `packages/${name}.js`;

/**
 * The proxy is the prototype, because an import keeps that, and copies the rest before any name is known.
 * @param {string} name
 */
const standIn = (name) => `module.exports = Object.create(new Proxy({}, {
  get: (_, key) => (key === '__esModule' ? undefined : require('./${fileOf(name)}')[key]),
}));`;

/** @type {(found: Set<string>) => import('esbuild').Plugin} */
const setApart = (found) => ({
  name: 'set-apart',
  setup(build) {
    build.onResolve({ filter: new RegExp(`^(${SELDOM_USED.join('|')})$`) }, ({ path }) => {
      found.add(path);
      return { path, namespace: 'apart' };
    });
    build.onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => ({ contents: standIn(path) }));
    build.onResolve({ filter: /./, namespace: 'apart' }, () => ({ external: true }));
  },
});

/**
 * All requests go through the client's transport. Its hundreds of API methods are most of its code.
 * @type {import('esbuild').Plugin}
 */
const transportOnly = {
  name: 'transport-only',
  setup(build) {
    build.onLoad({ filter: /opensearch[\\/]api[\\/]OpenSearchApi\.js$/ }, () => ({
      contents: 'module.exports = class {};',
    }));
  },
};

/** @param {string} name */
const bundlePackage = (name) => bundle({ ...FOR_NODE, entryPoints: [name], outfile: `dist/${fileOf(name)}` });

/**
 * `options.outfile` must lie directly in dist/.
 * @param {import('esbuild').BuildOptions} options
 */
async function bundleProgram(options) {
  /** @type {Set<string>} */
  const found = new Set();
  const program = await bundle({ ...FOR_NODE, ...options, plugins: [setApart(found), transportOnly] });
  return merge([...(await Promise.all([...found].map(bundlePackage))), program]);
}

module.exports = { bundleProgram };
