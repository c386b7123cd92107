/** @needs sftp */
import { execFileSync } from 'child_process';
import { once } from 'events';
import fs from 'fs';
import net from 'net';
import { join } from 'path';
import { Server, utils } from 'ssh2';
import { openStore } from '../../server/engine/stores';
import { deleteFile, deliverFile, moveFile } from '../../server/engine/stores/transfers';
import { startSftp } from '../support/stores';
import { addressFor, conformsToStore, known, LARGE, localFile } from '../unit/stores/conformance';
import { problem } from '../unit/stores/folders';

let host;
beforeAll(async () => (host = await startSftp()));
afterAll(() => host.stop());

conformsToStore('SFTP', () => host.newRoot());

describe('SFTP', () => {
  let root, top;
  const storeWith = (settings = {}) => openStore(addressFor({ ...root.config, ...settings }));
  const link = (name, target) => fs.symlinkSync(target, join(root.path, name));
  const portOf = async (server) => (
    await once(server.listen(0, '127.0.0.1'), 'listening'),
    server.address().port
  );

  beforeEach(async () => {
    root = await host.newRoot();
    top = { store: addressFor(root.config), path: '' };
    await root.put('sub/file', 'inside');
    await root.put('../root-private/file', 'secret');
  });

  test.each([undefined, `SHA256:${'A'.repeat(43)}`])(
    'with the hostKey %s, is refused and shows its own',
    (hostKey) =>
      expect(storeWith({ hostKey }).list('')).rejects.toMatchObject(
        problem('bad_source', root.config.hostKey),
      ),
  );

  test.each([
    [{ passphrase: 'wrong' }, 'Check the key and its passphrase'],
    [{ privateKey: undefined }, 'needs a password or a privateKey'],
    [{ user: 'stranger' }, 'refused the user, password or key'],
  ])('names the cause with %j', (settings, cause) =>
    expect(storeWith(settings).list('')).rejects.toMatchObject(problem('bad_source', cause)),
  );

  /** Only as root could OpenSSH check a password. */
  test.each(['password', 'keyboard-interactive'])(
    'gives a trusted server its password by %s',
    async (method) => {
      const given = [];
      const server = new Server(
        { hostKeys: [utils.generateKeyPairSync('ecdsa', { bits: 256 }).private] },
        (client) =>
          client
            .on('error', () => undefined)
            .on('authentication', (login: any) => {
              const take = (password) => (given.push(password), login.accept());
              if (login.method !== method) login.reject();
              else if (method === 'password') take(login.password);
              else login.prompt([{ prompt: 'Password:', echo: false }], ([password]) => take(password));
            }),
      );
      const settings = { port: await portOf(server), password: 'pass word', privateKey: undefined };
      const { message } = await storeWith(settings)
        .list('')
        .then(undefined, (error) => error);
      expect(given).toEqual([]);
      const [hostKey] = /SHA256:[\w+/]+/.exec(message);
      await expect(storeWith({ ...settings, hostKey }).list('')).rejects.toThrow('offers no SFTP');
      server.close();
      expect(given).toEqual(['pass word']);
    },
  );

  test.each(['out', 'out/file', 'out/missing/deeper', 'secret'])(
    'refuses %s, which a link leads out',
    async (path) => {
      link('out', '../root-private');
      link('secret', 'out/file');
      for (const method of ['stat', 'open', 'list'])
        await expect(storeWith()[method](path)).rejects.toMatchObject(problem('forbidden'));
      await expect(deliverFile(await localFile('x'), top, `${path}/a`, 't')).rejects.toMatchObject(
        problem('forbidden'),
      );
      expect(await storeWith().list('')).toContainEqual({ name: 'out', folder: false, unreachable: true });
    },
  );

  test("follows links inside the root, but none out of a destination's folder", async () => {
    link('../current', 'root');
    link('alias', 'sub');
    await root.put('other/a', '');
    link('other/way', '../sub');
    expect(await storeWith({ path: join(root.path, '../current') }).stat('alias/file')).toMatchObject({
      realPath: 'sub/file',
      location: `sftp://${root.config.user}@127.0.0.1:${root.config.port}${root.path}/sub/file`,
    });
    await expect(deliverFile(await localFile('x'), { ...top, path: 'other' }, 'way/b', 't')).rejects.toThrow(
      'outside',
    );
  });

  test('of a link, deletes the link and moves the content', async () => {
    for (const name of ['a', 'b']) link(name, 'sub/file');
    expect(await deleteFile(await known(top.store, 'a'), 't')).toBe(true);
    expect(await moveFile(await known(top.store, 'b'), top, 'done/b', 't')).toBe(true);
    expect([await root.files(), `${await root.read('done/b')}`]).toEqual([['done/b', 'sub/file'], 'inside']);
  });

  test('does not wait on a FIFO', async () => {
    execFileSync('mkfifo', [join(root.path, 'pipe')]);
    await expect(storeWith().open('pipe')).rejects.toMatchObject(problem('bad_source', 'pipe'));
  });

  test('notices that a fresh file was rewritten at its size', async () => {
    fs.writeFileSync(join(root.path, 'sub/file'), 'first!');
    const file = await storeWith().open('sub/file');
    fs.writeFileSync(join(root.path, 'sub/file'), 'second');
    await expect(file.read(0, 6).finally(() => file.close())).rejects.toThrow('changed while it was read');
  });

  test('goes on in a new connection when one breaks in a write or a read', async () => {
    const sockets = [];
    const breaking = net.createServer((near) => {
      const far = net.connect(root.config.port, '127.0.0.1').setNoDelay();
      const count = sockets.push(near.setNoDelay());
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        from
          .on('error', () => undefined)
          .on('close', () => to.destroy())
          .pipe(to);
        from.on('data', () => (count === 1 ? near : far).bytesRead > 2e6 && count < 3 && near.destroy());
      }
    });
    const store = storeWith({ port: await portOf(breaking) });
    const read = async (offset, length) => LARGE.subarray(offset, offset + length);
    expect(await store.put('a', { size: LARGE.length, read }, { token: 't', replace: false })).toBe(true);
    fs.utimesSync(join(root.path, 'a'), 1, 1);
    const file = await store.open('a');
    expect(LARGE.equals(await file.read(0, LARGE.length))).toBe(true);
    expect([sockets.length, await root.files()]).toEqual([3, ['a', 'sub/file']]);
    breaking.close();
    sockets[2].destroy();
  });

  test('gives up on a server that stays silent', async () => {
    const silent = net.createServer((socket) => socket.resume());
    const store = storeWith({ port: await portOf(silent), timeoutSeconds: 0.02 });
    await expect(store.list('')).rejects.toMatchObject(problem('unavailable', 'no answer'));
    silent.close();
  });
});
