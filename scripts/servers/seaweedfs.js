/** A real, private S3 server on loopback, which takes only signed requests. */
const { randomBytes } = require('crypto');
const fs = require('fs');
const path = require('path');
const { sign } = require('aws4');
const { remove, scratchFolder } = require('../lib/cache');
const { condaEnvironment } = require('../lib/conda');
const { Child, freePort, service } = require('../lib/processes');

const VERSION = '4.18';
const BUCKET = 'lake';
const PARTS = ['master', 'volume', 'filer', 's3'];
const PORTS = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

const installSeaweedFs = () => condaEnvironment(`seaweedfs-${VERSION}`, [`seaweedfs=${VERSION}`]);

/**
 * For `target` in the bucket, which is escaped already.
 * @param {{ endpoint: string, bucket: string, credentials: import('aws4').Credentials }} address
 * @param {string} method
 * @param {string} target
 * @param {string | Buffer} [body]
 * @param {Record<string, string>} [more] Headers.
 */
function requestTo({ endpoint, bucket, credentials }, method, target, body, more) {
  const [{ host }, url] = [new URL(endpoint), `/${bucket}${target}`];
  const given = { 'content-type': 'application/octet-stream', ...more };
  const { headers } = sign({ service: 's3', host, method, path: url, headers: given, body }, credentials);
  return fetch(endpoint + url, { method, headers: /** @type {Record<string, string>} */ (headers), body });
}

/**
 * It has one bucket, which also answers as `<bucket>.localhost`. Writes wait until it is 15 seconds old. No flag
 * shortens that, and 4.09, which does not wait, cuts listings short and ignores the condition of a deletion.
 */
async function startSeaweedFs() {
  const prefix = await installSeaweedFs();
  const folder = scratchFolder('seaweedfs');
  const [accessKey, secretKey] = [10, 20].map((bytes) => randomBytes(bytes).toString('hex'));
  const credentials = { accessKeyId: accessKey, secretAccessKey: secretKey };
  const identity = { name: 'tests', credentials: [{ accessKey, secretKey }], actions: ['Admin'] };
  fs.writeFileSync(path.join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));

  // Asked for together, they differ.
  const numbers = await Promise.all(PORTS.map(() => freePort()));
  /** @type {Record<string, string | number | boolean>} */
  const flags = {
    ...Object.fromEntries(PORTS.map((name, at) => [name, numbers[at]])),
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 256,
    'volume.max': 32,
    'volume.minFreeSpace': '100MiB',
    'volume.preStopSeconds': 0,
    s3: true,
    's3.config': path.join(folder, 's3.json'),
    's3.domainName': 'localhost',
    's3.port.iceberg': 0,
  };
  const address = { endpoint: `http://127.0.0.1:${flags['s3.port']}`, bucket: BUCKET, credentials };

  const command = [path.join(prefix, 'bin/weed'), 'server'];
  for (const [name, value] of Object.entries(flags)) command.push(`-${name}=${value}`);
  const server = await service(
    () =>
      new Child('SeaweedFS', command, {
        cwd: folder,
        env: { HOME: folder, WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' },
      }),
    async () => {
      await requestTo(address, 'PUT', '');
      return (await requestTo(address, 'PUT', '/.ready', 'ready')).ok;
    },
  );
  async function stop() {
    await server.kill();
    // It also listens on socket files, which are named after its ports.
    for (const part of PARTS) {
      remove(`/tmp/seaweedfs-${part}-${flags[`${part}.port`]}.sock`);
      remove(`/tmp/seaweedfs-${part}-grpc-${flags[`${part}.port.grpc`]}.sock`);
    }
  }
  return { address, stop };
}

module.exports = { installSeaweedFs, requestTo, startSeaweedFs };
