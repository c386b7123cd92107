/** Stands for a Hadoop cluster: name nodes and a data node on loopback, which answer as the WebHDFS manual says. */
import { once } from 'events';
import http from 'http';
import https from 'https';
import { posix } from 'path';
import { buffer } from 'stream/consumers';

const STATUS = { Security: 401, FileNotFound: 404, IllegalArgument: 400, InvalidPath: 400 };
const METHODS = { CREATE: 'PUT', MKDIRS: 'PUT', RENAME: 'PUT', DELETE: 'DELETE' };

class RemoteException extends Error {
  constructor(
    readonly kind: string,
    message = '',
  ) {
    super(message);
  }
}

/** HDFS's name space. A node with no content is a folder. */
class NameSpace {
  readonly nodes = new Map<string, { content?: Buffer; time: number; id: number; hasWriter?: boolean }>();
  private ids = 16385;

  constructor() {
    this.add('/');
  }

  get(path) {
    const node = this.nodes.get(path);
    if (!node) throw new RemoteException('FileNotFound', `File does not exist: ${path}`);
    return node;
  }

  add(path, content?) {
    if (path !== '/') this.makeFolder(posix.dirname(path));
    this.nodes.set(path, { content, time: Date.now(), id: this.ids++ });
  }

  makeFolder(path) {
    if (!this.nodes.has(path)) this.add(path);
    else if (this.get(path).content)
      throw new RemoteException('ParentNotDirectory', `${path} (is not a directory)`);
  }

  status(path, pathSuffix = '') {
    const { content, time, id } = this.get(path);
    const type = content ? 'FILE' : 'DIRECTORY';
    return { pathSuffix, type, length: content?.length ?? 0, modificationTime: time, fileId: id };
  }

  list(path) {
    if (this.get(path).content) return [this.status(path)];
    const children = [...this.nodes.keys()].filter((each) => each !== '/' && posix.dirname(each) === path);
    return children.sort().map((child) => this.status(child, posix.basename(child)));
  }

  rename(from, to, overwrite) {
    const isFolder = (path) => this.nodes.has(path) && !this.get(path).content;
    const target = isFolder(to) ? posix.join(to, posix.basename(from)) : to;
    if (!this.nodes.has(from) || !isFolder(posix.dirname(target))) return false;
    if (this.nodes.has(target) && !overwrite) return false;
    this.nodes.set(target, this.get(from));
    return this.nodes.delete(from);
  }
}

/** `token` turns security on. `tls` has a key and a certificate. The second name node starts as the active one. */
export async function startWebHdfs({ token = undefined, tls = undefined } = {}) {
  const files = new NameSpace();
  /** For tests to change. `lacks`: operations and parameters that an older server does not know. */
  const state = { active: 1, batch: 100, lacks: [], dataNode: '' };

  function onNameNode(at, path, query) {
    if (state.active !== at) throw new RemoteException('Standby', 'Operation category READ is not supported');
    const op = query.get('op');
    switch (state.lacks.includes(op) ? undefined : op) {
      case 'GETFILESTATUS':
        return { json: { FileStatus: files.status(path) } };
      case 'LISTSTATUS':
        return { json: { FileStatuses: { FileStatus: files.list(path) } } };
      case 'LISTSTATUS_BATCH': {
        // Decoded a second time, as by a name node.
        const after = query.has('startAfter')
          ? new URLSearchParams(`a=${query.get('startAfter')}`).get('a')
          : null;
        const rest = files.list(path).filter(({ pathSuffix }) => after === null || pathSuffix > after);
        const partialListing = { FileStatuses: { FileStatus: rest.splice(0, state.batch) } };
        return { json: { DirectoryListing: { partialListing, remainingEntries: rest.length } } };
      }
      case 'GET_BLOCK_LOCATIONS':
        return { json: { LocatedBlocks: { isUnderConstruction: files.get(path).hasWriter ?? false } } };
      case 'CHECKACCESS':
        if (path.includes('locked')) throw new RemoteException('AccessControl', `Permission denied: ${path}`);
        return files.get(path) && {};
      case 'MKDIRS':
        files.makeFolder(path);
        return { json: { boolean: true } };
      case 'DELETE':
        return { json: { boolean: files.nodes.delete(path) } };
      case 'RENAME': {
        const [to, option] = [query.get('destination'), query.get('renameoptions')];
        if (!option || state.lacks.includes('renameoptions'))
          return { json: { boolean: files.rename(path, to, false) } };
        const taker = files.nodes.has(path) && files.nodes.get(to);
        if (taker && !taker.content) throw new RemoteException('IO', 'Both must be directories');
        if (taker && option !== 'OVERWRITE') throw new RemoteException('FileAlreadyExists');
        if (!files.rename(path, to, true))
          throw new RemoteException('FileNotFound', `rename source ${path} is not found.`);
        return {};
      }
      case 'OPEN':
      case 'CREATE':
        if (op === 'OPEN') files.get(path);
        // As Java's URI class escapes a path, which leaves `+` and `;` bare.
        return {
          status: 307,
          headers: {
            location: `${state.dataNode}/webhdfs/v1${encodeURI(path).replace(/[?#]/g, encodeURIComponent)}?${query}`,
          },
        };
      default:
        throw new RemoteException('IllegalArgument', `Invalid value for webhdfs parameter "op": ${op}`);
    }
  }

  async function onDataNode(path, query, request) {
    if (query.get('op') === 'OPEN') {
      const offset = Number(query.get('offset'));
      return {
        body: files.get(path).content.subarray(offset, offset + Number(query.get('length') ?? Infinity)),
      };
    }
    if (files.nodes.has(path) && query.get('overwrite') !== 'true')
      throw new RemoteException('FileAlreadyExists');
    // The file is there from its first byte on, and stays if the writer is cut off.
    files.add(path, Buffer.alloc(0));
    const node = files.get(path);
    node.hasWriter = true;
    Object.assign(node, { content: await buffer(request), time: Date.now(), hasWriter: false });
    return { status: 201 };
  }

  async function answer(at, request): Promise<any> {
    const [, escaped, search] = /^\/webhdfs\/v1(\/[^?]*)\?(.*)$/.exec(request.url) ?? [];
    // Older data nodes decode a path as they do a query.
    const path = decodeURIComponent(at === 2 ? escaped.replaceAll('+', ' ') : escaped);
    const query = new URLSearchParams(search);
    if (path.includes(':')) throw new RemoteException('InvalidPath');
    if (token ? query.get('delegation') !== token : !query.get('user.name'))
      throw new RemoteException('Security', `Failed to obtain user group information: ${search}`);
    if (request.method !== (METHODS[query.get('op')] ?? 'GET')) throw new RemoteException('IllegalArgument');
    return at === 2 ? onDataNode(path, query, request) : onNameNode(at, path, query);
  }

  const servers = [0, 1, 2].map((at) =>
    (tls ? https.createServer(tls) : http.createServer())
      .listen(0, '127.0.0.1')
      .on('request', async (request, response) => {
        const {
          status = 200,
          headers,
          json,
          body,
        } = await answer(at, request).catch(({ kind = 'IO', message }) => ({
          status: STATUS[kind] ?? 403,
          json: { RemoteException: { exception: `${kind}Exception`, message } },
        }));
        response.writeHead(status, headers).end(json ? JSON.stringify(json) : body);
      }),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const urls = servers.map((server) => `http${tls ? 's' : ''}://127.0.0.1:${(server.address() as any).port}`);
  state.dataNode = urls[2];
  const stop = async () => servers.forEach((server) => server.close().closeAllConnections());
  return { nameNodes: urls.slice(0, 2), files, state, stop };
}
