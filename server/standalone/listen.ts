/** What the commands that keep running share. */
import { once } from 'events';
import type { AddressInfo } from 'net';
import { basename, resolve } from 'path';
import { messageOf, Problem } from '../../common/problem';
import type { Logger } from '../engine/runs/context';
import type { ConnectionOptions } from './connection';
import { createHttpServer, type HttpOptions } from './http';
import { printable } from './output';

export interface ListenOptions extends ConnectionOptions {
  root?: string[];
  host: string;
  port: number;
  allowHost?: string[];
}

const log = (message: string) =>
  console.error(`${new Date().toISOString()} ${message.split('\n').map(printable).join('\n')}`);

export const timedLogger: Logger = { info: log, error: (message) => log(`Error: ${message}`) };

export function namedRoots({ root = [] }: Pick<ListenOptions, 'root'>): Record<string, string> {
  const named = (text: string) => {
    const [, name, path] = /^([^=/\\]+)=(.+)$/s.exec(text) ?? [];
    return name ? [name, path] : [basename(resolve(text)) || 'root', text];
  };
  return Object.fromEntries(root.map(named));
}

export async function listen(
  options: ListenOptions,
  what: Pick<HttpOptions, 'routes' | 'panelDirectory' | 'client'>,
) {
  const { host, port, allowHost = [] } = options;
  const hostNames = [host, ...allowHost].map((name) => name.toLowerCase());
  const server = createHttpServer({ ...what, hostNames });
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new Problem('unavailable', `Cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });
  const origin = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return { server, origin };
}

export const interruption = () => Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
