/** The built command line's `serve`. */
const fs = require('fs');
const path = require('path');
const { scratchFolder } = require('../lib/cache');
const { Child, freePort, service } = require('../lib/processes');
const { inProject } = require('../lib/project');

/**
 * @typedef {object} HostOptions
 * @property {string} opensearchUrl
 * @property {string} [ca] The file of the authority that signed the cluster's certificate.
 * @property {object} settings The product's.
 * @property {string[]} [program] Another command line than the one that is built here.
 * @property {number} [port] A free one is taken if it is busy.
 */

const CLI = [process.execPath, inProject('dist/cli.js')];

/** @param {HostOptions} options */
async function startStandalone({ opensearchUrl, ca, settings, program = CLI, port: wantedPort }) {
  const config = path.join(scratchFolder('serve'), 'config.json');
  fs.writeFileSync(config, JSON.stringify(settings));
  const port = await freePort(wantedPort);
  const url = `http://127.0.0.1:${port}`;
  const command = [...program, 'serve', '--config', config, '--port', String(port)];
  const host = await service(
    () =>
      new Child('parquet-ingest serve', command, {
        env: { OPENSEARCH_URL: opensearchUrl, OPENSEARCH_CA: ca },
      }),
    async ({ log }) => log.includes(`:${port}`),
  );
  return { ...host, apiUrl: `${url}/api/parquet_ingest`, panelUrl: `${url}/` };
}

module.exports = { CLI, startStandalone };
