/** A real, private SFTP server on loopback, which takes one key. */
const fs = require('fs');
const net = require('net');
const { once } = require('events');
const os = require('os');
const path = require('path');
const { IS_ROOT, scratchFolder } = require('../lib/cache');
const { condaEnvironment } = require('../lib/conda');
const { dropRoot } = require('../lib/drop_root');
const { Child, freePort, run, service } = require('../lib/processes');

const VERSION = '10';

const installOpenSsh = () => condaEnvironment(`openssh-${VERSION}`, [`openssh=${VERSION}`]);

/** Its user may write in `directory`. As root, sshd would need a system account and folder of its own. */
async function startOpenSsh() {
  const prefix = await installOpenSsh();
  const folder = fs.realpathSync(scratchFolder('openssh'));
  /** @param {string} name */
  const at = (name) => path.join(folder, name);
  /** @param {string[]} args */
  const keygen = (...args) => run([path.join(prefix, 'bin/ssh-keygen'), ...args]);
  const passphrase = 'open sesame';
  await keygen('-t', 'ed25519', '-N', '', '-f', at('host'));
  await keygen('-t', 'ed25519', '-N', passphrase, '-a', '1', '-f', at('user'));
  const port = await freePort();
  const settings = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: at('host'),
    AuthorizedKeysFile: at('user.pub'),
    AuthenticationMethods: 'publickey',
    DisableForwarding: 'yes',
    ForceCommand: 'internal-sftp',
    Subsystem: 'sftp internal-sftp',
    PerSourcePenalties: 'no',
    PidFile: 'none',
    StrictModes: 'no',
  };
  const lines = Object.entries(settings).map((setting) => `${setting.join(' ')}\n`);
  fs.writeFileSync(at('sshd_config'), lines.join(''));
  fs.mkdirSync(at('files'));
  // On systems with systemd `nobody` is a locked account, which sshd lets no one log in to.
  const user = IS_ROOT ? 'daemon' : os.userInfo().username;
  const account = IS_ROOT ? await dropRoot([prefix], folder, user) : {};

  const command = [path.join(prefix, 'bin/sshd'), '-D', '-E', at('log'), '-f', at('sshd_config')];
  // Its sessions last as long as their clients, and would hold pipes open after it has ended.
  /** @type {import('child_process').StdioOptions} */
  const stdio = ['pipe', 'ignore', 'ignore'];
  const server = await service(
    () => new Child('OpenSSH', command, { cwd: folder, stdio, ...account }),
    async () => {
      const socket = net.connect(port, '127.0.0.1');
      return once(socket, 'data').finally(() => socket.destroy());
    },
  );
  return {
    ...server,
    log: () => fs.readFileSync(at('log'), 'utf8'),
    port,
    user,
    hostKey: (await keygen('-l', '-f', at('host.pub'))).split(' ')[1],
    privateKey: fs.readFileSync(at('user'), 'utf8'),
    passphrase,
    directory: at('files'),
  };
}

module.exports = { installOpenSsh, startOpenSsh };
