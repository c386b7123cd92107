const { createHash } = require('crypto');
const fs = require('fs');
const path = require('path');
const { pipeline } = require('stream/promises');
const { cached, remove } = require('./cache');
const { run } = require('./processes');

const RELEASES = process.env.OPENSEARCH_MIRROR || 'https://artifacts.opensearch.org/releases/bundle';

/** @param {string} url */
async function get(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`Cannot download ${url}: ${(error.cause ?? error).message}`);
  });
  if (!response.ok) throw new Error(`Cannot download ${url}: ${response.status}`);
  return response;
}

/**
 * Unpacks the tarball's one top folder as `folder`, if it matches the SHA-512 that is published beside it.
 * @param {string} url
 * @param {string} folder
 */
async function downloadTarball(url, folder) {
  const [published] = (await (await get(`${url}.sha512`)).text()).trim().split(/\s/);
  const archive = `${folder}.tar.gz`;
  const hash = createHash('sha512');
  async function* hashed() {
    for await (const chunk of (await get(url)).body ?? []) {
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    await pipeline(hashed, fs.createWriteStream(archive));
    if (hash.digest('hex') !== published) throw new Error(`${url} does not match its SHA-512 checksum.`);
    fs.mkdirSync(folder);
    await run(['tar', '-xzf', archive, '-C', folder, '--strip-components=1', '--no-same-owner']);
  } finally {
    remove(archive);
  }
}

/**
 * The folder of an official release, without its optional plugins: security is one of them.
 * @param {string} product
 * @param {string} version
 */
const officialRelease = (product, version) =>
  cached(`${product}-${version}-official`, async (home) => {
    const url = `${RELEASES}/${product}/${version}/${product}-${version}-linux-${process.arch}.tar.gz`;
    console.error(`Downloading ${url} into ${home}`);
    await downloadTarball(url, home);
    remove(path.join(home, 'plugins'));
  });

module.exports = { officialRelease };
