const { execFileSync, spawnSync } = require('child_process');
const { run } = require('./processes');

/**
 * Lets `user` read the installation and own the server's folder. Returns the options that run as that user.
 * @param {string[]} installation Its folders.
 * @param {string} folder
 */
async function dropRoot(installation, folder, user = 'nobody') {
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, user])));
  await run(['chmod', '-R', 'a+rX', ...installation]);
  await run(['chown', '-R', `${uid}:${gid}`, folder]);
  if (spawnSync('ls', installation, { uid, gid, cwd: '/' }).status !== 0) {
    throw new Error(
      `The server will not run as root, and the user "${user}" cannot reach ${installation[0]}. ` +
        'Set PARQUET_INGEST_CACHE to a folder that it can reach.',
    );
  }
  return { uid, gid };
}

module.exports = { dropRoot };
