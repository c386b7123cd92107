const fs = require('fs');
const path = require('path');
const esbuild = require('esbuild');

const ROOT = path.join(__dirname, '../..');

function put(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, content);
  fs.renameSync(`${file}.${process.pid}`, file);
}

async function buildWorker() {
  const { outputFiles } = await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: ['server/engine/run/worker.ts'],
    outfile: 'dist/worker.js',
    bundle: true,
    platform: 'node',
    target: 'node18',
    write: false,
    logLevel: 'silent',
  });
  const wasm = require.resolve('parquet-wasm/node/parquet_wasm_bg.wasm');
  put(path.join(ROOT, 'dist/parquet_wasm_bg.wasm'), fs.readFileSync(wasm));
  for (const file of outputFiles) put(file.path, file.contents);
}

module.exports = { buildWorker };
