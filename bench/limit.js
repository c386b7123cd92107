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

/** @import { Cluster } from './cluster' */
/** @import { Changes, DataSet, Framing, Load } from './types' */

const MAX_ROWS = 10_000;

/** @param {string} folder */
async function importProduct(folder) {
  const modules = ['common/config', 'server/engine/documents/ids', 'server/engine/opensearch/load_settings'];
  const contents = modules.map((name) => `export * from './${name}';`).join('');
  const outfile = path.join(folder, 'product.js');
  writeFiles((await bundle({ ...FOR_NODE, stdin: { contents, resolveDir: ROOT }, outfile })).files);
  return require(outfile);
}

/**
 * @param {string[]} documents
 * @param {Framing} framing
 */
function bulkBodies(documents, { idOf, bytes: maxBytes, rows: maxRows }) {
  const bodies = [];
  let lines = [];
  let bytes = 0;
  for (const [row, document] of documents.entries()) {
    const line = Buffer.from(`${JSON.stringify({ create: { _id: idOf(row) } })}\n${document}\n`);
    if (lines.length === maxRows || bytes + line.length > maxBytes) {
      bodies.push(Buffer.concat(lines));
      lines = [];
      bytes = 0;
    }
    lines.push(line);
    bytes += line.length;
  }
  return [...bodies, Buffer.concat(lines)];
}

/**
 * Like the product, it starts a refresh beside the last two requests.
 * @param {string} index
 * @param {Buffer[]} bodies
 * @param {Changes} changes
 */
async function sendAll(index, bodies, { concurrency = 1, reply, routed }) {
  let left = bodies.length;
  const agent = new http.Agent({ keepAlive: true });
  const options = { method: 'POST', agent, headers: { 'content-type': 'application/x-ndjson' } };
  const queue = bodies.entries();
  const send = async () => {
    for (const [n, body] of queue) {
      const url = `${index}/_bulk?filter_path=errors${reply ? `,${reply}` : ''}${routed ? `&routing=${n}` : ''}`;
      const [response] = await once(http.request(url, options).end(body), 'response');
      const answer = await text(response);
      if (!answer.startsWith('{"errors":false')) throw new Error(`The replay failed: ${answer}`);
      if (--left === 2) await fetch(`${index}/_refresh`, { method: 'POST' });
    }
  };
  await Promise.all(Array.from({ length: concurrency }, send));
  agent.destroy();
}

/**
 * Gives `replay(changes)`, a function that loads the data set into an index as the product would but for these.
 * @param {Cluster} cluster
 * @param {DataSet} data
 * @returns {Promise<(changes: Changes) => Load>}
 */
async function prepareReplays(cluster, data) {
  const folder = scratchFolder('limit');
  const ndjson = path.join(folder, 'documents.ndjson');
  const { config, fileIdentity, LOAD_SETTINGS, rowId } = await importProduct(folder);
  await cli(['convert', data.file, '--to', 'ndjson', '--out', ndjson]);
  /** @type {string[]} */
  const documents = [];
  for await (const line of readline.createInterface({ input: fs.createReadStream(ndjson) }))
    documents.push(line);
  remove(folder);
  const [{ plan }] = JSON.parse((await cli(['preview', data.file, '--json'], cluster)).stdout).plans;
  const identity = fileIdentity('', { relativePath: '', constants: [] });
  /** @type {Framing} */
  const usual = { idOf: (row) => rowId(identity, row), bytes: config.parse({}).bulk.bytes, rows: MAX_ROWS };
  const usualBodies = bulkBodies(documents, usual);

  return ({ framing, settings, mappings = plan.mappings, ...sending }) => {
    const bodies = framing ? bulkBodies(documents, { ...usual, ...framing }) : usualBodies;
    const definition = { mappings, settings: { ...plan.settings, ...LOAD_SETTINGS, ...settings } };
    return (index) =>
      timed(async () => {
        const before = process.cpuUsage();
        await cluster.call('PUT', index, definition);
        await sendAll(`${cluster.url}/${index}`, bodies, sending);
        const { user, system } = process.cpuUsage(before);
        return { cpu: (user + system) / 1e6 };
      });
  };
}

/**
 * Returns a function that replays the data set into an index, at the best of several concurrencies.
 * @param {Cluster} cluster
 * @param {DataSet} data
 */
async function prepareLimit(cluster, data) {
  const replay = await prepareReplays(cluster, data);
  const candidates = [1, 2, 4].map((perCore) => perCore * os.cpus().length);
  const trials = candidates.map((concurrency) => [
    concurrency,
    () => cluster.timeLoad(data, replay({ concurrency })),
  ]);
  const results = await interleaved(`${data.shape}, concurrency of the limit`, Object.fromEntries(trials), 1);
  return replay({ concurrency: candidates.sort((a, b) => results[a].seconds - results[b].seconds)[0] });
}

module.exports = { prepareLimit, prepareReplays };
