/** dist/: the command line, its worker and its panel, each with every package that it needs inside. */
const fs = require('fs');
const path = require('path');
const { inProject } = require('../lib/project');
const { bundle, FOR_BROWSER, FOR_NODE, merge, writeFiles } = require('./bundle');
const { notices } = require('./notices');
const { bundleProgram } = require('./program');

async function bundleWorker() {
  const worker = await bundleProgram({
    entryPoints: ['server/engine/worker/thread/main.ts'],
    outfile: 'dist/worker.js',
  });
  // Each package looks for its module beside its own code.
  const modules = [
    require.resolve('parquet-wasm/node/parquet_wasm_bg.wasm'),
    require.resolve('roaring-wasm/index.wasm'),
    path.join(require.resolve('@bokuweb/zstd-wasm'), '../zstd.wasm'),
  ].map((file) => [`dist/${path.basename(file)}`, fs.readFileSync(file)]);
  return { ...worker, files: { ...Object.fromEntries(modules), ...worker.files } };
}

/** @type {(outfile: string, program: string) => Promise<import('./bundle').Bundle>} */
const bundleLauncher = (outfile, program) =>
  bundle({
    ...FOR_NODE,
    entryPoints: ['server/standalone/launch.ts'],
    outfile,
    define: { BUNDLE: JSON.stringify(program) },
    banner: { js: '#!/usr/bin/env node' },
  });

const bundleCli = async () =>
  merge(
    await Promise.all([
      bundleProgram({
        entryPoints: ['server/standalone/cli.ts'],
        outfile: 'dist/commands.js',
        supported: { 'dynamic-import': false },
      }),
      bundleLauncher('dist/cli.js', 'commands.js'),
      bundleLauncher('dist/cli_worker.js', 'worker.js'),
    ]),
  );

const bundlePanel = () =>
  bundle({
    ...FOR_BROWSER,
    entryPoints: ['public/standalone.tsx'],
    outfile: 'dist/panel/panel.js',
    alias: {
      // OUI imports this without depending on it, but carries a copy.
      '@opensearch/datemath': '@elastic/eui/packages/opensearch-datemath',
      // Dashboards gives 16 or 18, by its version. The types hold the code to 16, and this runs it on 18.
      react: 'react-18',
      'react-dom': 'react-dom-18',
    },
  });

/** `parquet-ingest/processor`: the types and the test helper for custom processors. */
async function bundleProcessorKit() {
  const source = 'server/engine/transforms/processors/custom';
  const kit = await bundle({
    ...FOR_NODE,
    entryPoints: [`${source}/test_helper.ts`],
    outfile: 'dist/processor.js',
  });
  const types = `${fs.readFileSync(inProject(`${source}/api.ts`))}
export declare const testProcessor: TestProcessor;
export declare const decimal: Context['decimal'];
`;
  return { ...kit, files: { 'dist/processor.d.ts': types, ...kit.files } };
}

/** @type {(() => Promise<import('./bundle').Bundle>)[]} */
const PARTS = [bundleWorker, bundleCli, bundlePanel, bundleProcessorKit];

/** Writes the parts that compile, and then throws if any does not. */
async function buildDist(parts = PARTS) {
  const outcomes = await Promise.allSettled(parts.map((part) => part()));
  const { files, inputs } = merge(outcomes.flatMap((outcome) => ('value' in outcome ? outcome.value : [])));
  writeFiles(files);
  const failures = outcomes.flatMap((outcome) => ('reason' in outcome ? outcome.reason.message : []));
  if (failures.length > 0) throw new Error(failures.join('\n'));
  if (parts === PARTS) writeFiles({ 'dist/THIRD_PARTY_NOTICES.txt': notices(inputs) });
}

module.exports = { buildDist, bundleWorker };
