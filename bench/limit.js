/** The limit: the product's own bulk bodies, made beforehand, and sent by a client that does nothing else. */
const { once } = require('events');
const fs = require('fs');
const http = require('http');
const os = require('os');
const path = require('path');
const readline = require('readline');
const { text } = require('stream/consumers');
const { bundle, FOR_NODE, writeFiles } = require('../scripts/bundles/bundle');
const { remove, scratchFolder } = require('../scripts/lib/cache');
const { ROOT } = require('../scripts/lib/project');
const { interleaved, timed } = require('./measure');
const { cli } = require('./programs');

const MAX_ROWS = 10_000;

async function importProduct(folder) {
  const modules = ['common/config', 'server/engine/documents/ids', 'server/engine/opensearch/load_settings'];
  const contents = modules.map((name) => `export * from './${name}';`).join('');
  const outfile = path.join(folder, 'product.js');
  writeFiles((await bundle({ ...FOR_NODE, stdin: { contents, resolveDir: ROOT }, outfile })).files);
  return require(outfile);
}

async function bulkBodies(ndjson, { config, fileIdentity, rowId }) {
  const maxBytes = config.parse({}).bulk.bytes;
  const identity = fileIdentity('', { relativePath: '', constants: [] });
  const bodies = [];
  let [row, lines, bytes] = [0, [], 0];
  for await (const document of readline.createInterface({ input: fs.createReadStream(ndjson) })) {
    const line = Buffer.from(`{"create":{"_id":"${rowId(identity, row++)}"}}\n${document}\n`);
    if (lines.length === MAX_ROWS || bytes + line.length > maxBytes) {
      bodies.push(Buffer.concat(lines));
      [lines, bytes] = [[], 0];
    }
    lines.push(line);
    bytes += line.length;
  }
  return [...bodies, Buffer.concat(lines)];
}

/** Like the product, it starts a refresh beside the last two requests. */
async function sendAll(index, bodies, concurrency) {
  const url = `${index}/_bulk?filter_path=errors`;
  let left = bodies.length;
  const agent = new http.Agent({ keepAlive: true });
  const options = { method: 'POST', agent, headers: { 'content-type': 'application/x-ndjson' } };
  const queue = bodies.values();
  const send = async () => {
    for (const body of queue) {
      const [response] = await once(http.request(url, options).end(body), 'response');
      const reply = await text(response);
      if (reply !== '{"errors":false}') throw new Error(`The replay failed: ${reply}`);
      if (--left === 2) await fetch(`${index}/_refresh`, { method: 'POST' });
    }
  };
  await Promise.all(Array.from({ length: concurrency }, send));
  agent.destroy();
}

/** Returns a function that replays the data set into an index, at the best of several concurrencies. */
async function prepareReplay(cluster, data) {
  const folder = scratchFolder('limit');
  const ndjson = path.join(folder, 'documents.ndjson');
  const product = await importProduct(folder);
  await cli(['convert', data.file, '--to', 'ndjson', '--out', ndjson]);
  const bodies = await bulkBodies(ndjson, product);
  remove(folder);
  const [{ plan }] = JSON.parse((await cli(['preview', data.file, '--json'], cluster)).stdout).plans;
  const definition = { mappings: plan.mappings, settings: { ...plan.settings, ...product.LOAD_SETTINGS } };

  const replayAt = (concurrency) => (index) =>
    timed(async () => {
      await cluster.call('PUT', index, definition);
      await sendAll(`${cluster.url}/${index}`, bodies, concurrency);
    });
  const candidates = [1, 2, 4].map((perCore) => perCore * os.cpus().length);
  const trials = candidates.map((concurrency) => [
    concurrency,
    () => cluster.timeLoad(data, replayAt(concurrency)),
  ]);
  const results = await interleaved(`${data.shape}, concurrency of the limit`, Object.fromEntries(trials), 1);
  return replayAt(candidates.sort((a, b) => results[a].seconds - results[b].seconds)[0]);
}

module.exports = { prepareReplay };
