import { once } from 'events';
import type { AddressInfo } from 'net';
import { basename, join, resolve } from 'path';
import { messageOf, Problem } from '../../../common/problem';
import { Engine } from '../../engine/run/engine';
import { createRoutes } from '../../routes';
import { anonymousClient } from '../connection';
import { createHttpServer } from '../http';
import { readConfig, WORKER_FILE, type CommonOptions } from '../session';

interface ServeOptions extends CommonOptions {
  root?: string[];
  host: string;
  port: number;
  allowHost?: string[];
}

function namedRoot(text: string): [string, string] {
  const [, name, path] = /^([^=/\\]+)=(.+)$/s.exec(text) ?? [];
  return name ? [name, path] : [basename(resolve(text)) || 'root', text];
}

export async function serve(options: ServeOptions): Promise<boolean> {
  const { root = [], host, port, allowHost = [] } = options;
  const config = await readConfig(options);
  const client = anonymousClient(options);
  const log = (message: string) => console.error(`${new Date().toISOString()} ${message}`);
  const logger = { info: log, error: log };
  const roots = { ...config.roots, ...Object.fromEntries(root.map(namedRoot)) };
  const engine = new Engine({ config, roots, workerFile: WORKER_FILE, logger });
  const server = createHttpServer({
    routes: createRoutes(engine, logger),
    client,
    panelDirectory: join(__dirname, 'panel'),
    hostNames: [host, ...allowHost].map((name) => name.toLowerCase()),
  });
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new Problem('unavailable', `Cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });
  engine.start();
  console.info(`http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/`);

  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  server.close();
  await engine.stop();
  server.closeAllConnections();
  return true;
}
