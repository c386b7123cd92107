/** The roots that stand for other machines. Their addresses and secrets belong to the config, and are never copied. */
import type { Component } from './component';

/** By a processor's type: the root's name and type, and the properties that say which machine it is. */
const SERVERS: Array<[RegExp, name: string, type: string, address: string[]]> = [
  [/HDFS$/, 'hdfs', 'webhdfs', ['Hadoop Configuration Resources']],
  [/SFTP$/, 'sftp', 'sftp', ['Hostname', 'Port', 'Username']],
  [/S3$/, 's3', 's3', []],
  [/AzureBlob/, 'azure', 'azure', []],
];

/** Splits `hdfs://name-node/data` into the server and the path. */
const serverAndPath = (place: string) => (/^(\w+:\/\/[^/]*)?(.*)$/s.exec(place) as string[]).slice(1);

export class NifiRoots {
  private readonly names = new Map<string, string>();

  /** A folder as `component` names it. `top` says where the root starts, if the path does not. */
  folder(
    component: Component,
    place: string,
    { writes = false, top = '' } = {},
  ): { root?: string; directory: string } {
    const [, name, type, address] = SERVERS.find(([types]) => types.test(component.type)) ?? [];
    if (!name || !address) return { directory: place };
    const [server = '', path] = top ? ['', place] : serverAndPath(place);
    const start = top || `at ${path.startsWith('/') ? '/' : "the user's home"}`;
    const key = JSON.stringify([type, server, start, address.map((property) => component.peek(property))]);
    const alike = [...this.names.values()].filter((other) => other.startsWith(name)).length;
    const root = this.names.get(key) ?? (alike === 0 ? name : `${name}${alike + 1}`);
    this.names.set(key, root);
    component.note(
      'missing',
      `Its server and secrets are not part of a flow. In the config, add the root "${root}" of type ${type}, ` +
        `${start}${writes ? ', and list it in writableRoots' : ''}.`,
    );
    return { root, directory: path.replace(/^\/+|^\.(\/|$)/, '') };
  }
}
