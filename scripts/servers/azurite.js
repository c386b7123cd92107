/** Azurite, Microsoft's emulator of Azure Storage: its Blob service, private and on loopback. */
const { randomBytes } = require('crypto');
const fs = require('fs');
const path = require('path');
const { cached, scratchFolder } = require('../lib/cache');
const { Child, run, service } = require('../lib/processes');
const { requireProgram } = require('../lib/programs');

/** Later ones need Node 22. */
const VERSION = '3.35.0';
const ACCOUNT = 'tests';

const installAzurite = () =>
  cached(`azurite-${VERSION}`, async (prefix) => {
    const npm = requireProgram('npm');
    console.error(`Installing azurite ${VERSION} with npm into ${prefix}`);
    fs.mkdirSync(prefix);
    const flags = ['--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund'];
    await run([npm, 'install', ...flags, `azurite@${VERSION}`], { cwd: prefix });
  });

/** It has one account, with a key of its own, and keeps its blobs in memory. */
async function startAzurite() {
  const program = path.join(await installAzurite(), 'node_modules/.bin/azurite-blob');
  const accountKey = randomBytes(64).toString('base64');
  const flags = [
    '--blobHost',
    '127.0.0.1',
    '--blobPort',
    '0',
    '--inMemoryPersistence',
    '--disableTelemetry',
    '--silent',
  ];
  const options = { cwd: scratchFolder('azurite'), env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${accountKey}` } };
  /** @type {string | undefined} */
  let url;
  const server = await service(
    () => new Child('Azurite', [process.execPath, program, ...flags], options),
    async ({ log }) => (url = /listens on (http:\S+)\s/.exec(log)?.[1]),
  );
  return { url: String(url), account: ACCOUNT, accountKey, stop: server.kill };
}

module.exports = { installAzurite, startAzurite };
