/**
 * The plugin's browser half. Browsers keep its files for a year under the build number of Dashboards, which a
 * plugin upgrade does not change. So the entry names no chunk: each `import()` in it asks chunks.json, which is
 * never cached, for the present hashed name. An old entry then loads the new panel.
 */
const path = require('path');
const { id } = require('../../opensearch_dashboards.json');
const { ROOT } = require('../lib/project');
const { bundle, FOR_BROWSER, merge } = require('./bundle');

const OUTDIR = 'target/public';
/** @type {Record<string, string>} */
const SHARED = { react: 'React', 'react-dom': 'ReactDom', '@elastic/eui': 'ElasticEui', moment: 'Moment' };

/** @type {import('esbuild').Plugin} */
const sharedByHost = {
  name: 'shared-by-host',
  setup(build) {
    const filter = new RegExp(`^(${Object.keys(SHARED).join('|')})$`);
    build.onResolve({ filter }, ({ path }) => ({ path, namespace: 'shared' }));
    build.onLoad({ filter, namespace: 'shared' }, ({ path }) => ({
      contents: `module.exports = { ...__osdSharedDeps__.${SHARED[path]} };`,
    }));
  },
};

/** @param {string} name */
const loaderOf = (name) => `
  export function then(resolve, reject) {
    const folder = __osdPublicPath__.${id};
    fetch(folder + 'chunks.json?' + Date.now(), { cache: 'no-store' })
      .then((response) => response.json())
      .then((chunks) => import(folder + chunks[${JSON.stringify(name)}]))
      .then(resolve, reject);
  }`;

/**
 * Notes each lazy module in `sources`, and puts a thenable in its place, which `import()` waits for.
 * @param {Set<string>} sources
 * @returns {import('esbuild').Plugin}
 */
const lazyChunks = (sources) => ({
  name: 'lazy-chunks',
  setup(build) {
    build.onResolve({ filter: /^\./ }, ({ kind, path: request, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      const source = path.resolve(resolveDir, request);
      sources.add(source);
      return { path: path.relative(ROOT, source).replaceAll(path.sep, '/'), namespace: 'lazy' };
    });
    build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path: name }) => ({ contents: loaderOf(name) }));
  },
});

async function bundleBrowserPlugin() {
  /** @type {Set<string>} */
  const sources = new Set();
  const entry = await bundle({
    ...FOR_BROWSER,
    stdin: {
      contents: `import * as plugin from './public'; __osdBundles__.define('plugin/${id}/public', () => plugin, 0);`,
      resolveDir: ROOT,
    },
    outfile: `${OUTDIR}/${id}.plugin.js`,
    plugins: [sharedByHost, lazyChunks(sources)],
  });

  /** @type {Record<string, string>} */
  const names = {};
  const chunks = [];
  for (const source of sources) {
    const chunk = await bundle({
      ...FOR_BROWSER,
      entryPoints: [source],
      entryNames: '[name]-[hash]',
      outdir: OUTDIR,
      format: 'esm',
      plugins: [sharedByHost],
    });
    const [file, ...others] = Object.keys(chunk.files);
    if (others.length) throw new Error(`Nothing would load ${others}: import no style sheet in ${source}`);
    names[path.relative(ROOT, source).replaceAll(path.sep, '/')] = path.basename(file);
    chunks.push(chunk);
  }
  return merge([
    entry,
    ...chunks,
    { files: { [`${OUTDIR}/chunks.json`]: JSON.stringify(names) }, inputs: [] },
  ]);
}

module.exports = { bundleBrowserPlugin };
