import { spawn } from 'child_process';
import { once } from 'events';
import net from 'net';
import { Child, freePort, service } from '../../scripts/lib/processes';

async function listening() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, port: (server.address() as net.AddressInfo).port };
}

test('a server does not outlive the script that started it, even one that is killed', async () => {
  const { server, port } = await listening();
  const command = [process.execPath, '-e', `net.connect(${port}, '127.0.0.1')`];
  const module = require.resolve('../../scripts/lib/processes');
  const start = `new (require(${JSON.stringify(module)}).Child)('client', ${JSON.stringify(command)})`;
  const script = spawn(process.execPath, ['-e', start]);
  const [connection] = await once(server, 'connection');

  script.kill('SIGKILL');

  await expect(once(connection.resume(), 'end')).resolves.toEqual([]);
  server.close();
});

test('a server that ends while starting fails with what it printed', async () => {
  const launch = () => new Child('Broken', ['sh', '-c', 'echo no such setting; exit 1']);
  await expect(service(launch, async () => false)).rejects.toThrow(
    'Broken ended while starting.\nno such setting',
  );
});

test('a busy port gives way to a free one', async () => {
  const { server, port } = await listening();
  expect(await freePort(port)).not.toBe(port);
  server.close();
});
