/** A server for each kind of store. `newRoot()` gives an empty root on it, and ways in behind the product's back. */
import { createHmac, randomUUID } from 'crypto';
import { once } from 'events';
import fs from 'fs';
import http from 'http';
import { dirname, join, posix } from 'path';
import { buffer } from 'stream/consumers';
import { XMLParser } from 'fast-xml-parser';
import { scratchFolder } from '../../scripts/lib/cache';
import { startAzurite } from '../../scripts/servers/azurite';
import { startHadoop } from '../../scripts/servers/hadoop';
import { startOpenSsh } from '../../scripts/servers/openssh';
import { requestTo, startSeaweedFs } from '../../scripts/servers/seaweedfs';

export interface TestRoot {
  /** What goes under `roots` in a config. */
  config: any;
  /** Where it is on its server. */
  path: string;
  /** Makes the folders too. `../x` lies beside the root. */
  put(path: string, content: string | Buffer): Promise<void>;
  read(path: string): Promise<Buffer>;
  /** The paths of all files, hidden ones too, in order. */
  files(): Promise<string[]>;
}

const escaped = (path) => path.split('/').map(encodeURIComponent).join('/');

async function ok(replied: Promise<Response>) {
  const reply = await replied;
  const body = Buffer.from(await reply.arrayBuffer());
  if (!reply.ok) throw new Error(`${reply.status}: ${body}`);
  return body;
}

export function filesUnder(folder: string): string[] {
  const pathsOf = (child) =>
    child.isDirectory()
      ? filesUnder(join(folder, child.name)).map((path) => `${child.name}/${path}`)
      : child.name;
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap(pathsOf).sort();
}

/** Files are dated back, since one of this very second is waited for. The server may be another user. */
function onDisk(parent) {
  const path = join(parent, randomUUID(), 'root');
  const makeFolder = (folder) => {
    if (fs.existsSync(folder)) return;
    makeFolder(dirname(folder));
    fs.mkdirSync(folder);
    fs.chmodSync(folder, 0o777);
  };
  makeFolder(path);
  return {
    path,
    async put(name, content) {
      const [file, earlier] = [join(path, name), Date.now() / 1000 - 60];
      makeFolder(dirname(file));
      fs.writeFileSync(file, content);
      fs.chmodSync(file, 0o666);
      fs.utimesSync(file, earlier, earlier);
    },
    read: async (name) => fs.readFileSync(join(path, name)),
    files: async () => filesUnder(path),
  };
}

export async function startLocal() {
  const parent = fs.realpathSync(scratchFolder('local'));
  const newRoot = async (): Promise<TestRoot> => {
    const root = onDisk(parent);
    return { ...root, config: root.path };
  };
  return { newRoot, stop: async () => undefined };
}

export async function startSftp() {
  const server = await startOpenSsh();
  const { port, user, hostKey, privateKey, passphrase } = server;
  const newRoot = async (): Promise<TestRoot> => {
    const root = onDisk(server.directory);
    const login = { user, hostKey, privateKey, passphrase };
    return { ...root, config: { type: 'sftp', host: '127.0.0.1', port, path: root.path, ...login } };
  };
  return { server, newRoot, stop: server.kill };
}

/** The server that jest has started for all test files, or else a new one. */
const sharedOr = async (address: string | undefined, start) =>
  address ? { address: JSON.parse(address), stop: async () => undefined } : start();

export async function startS3() {
  const { address, stop } = await sharedOr(process.env.TEST_S3, startSeaweedFs);
  const { endpoint, bucket, credentials } = address;
  const request = (method, target, body?) => requestTo(address, method, target, body);
  const newRoot = async (): Promise<TestRoot> => {
    const path = `${randomUUID()}/root`;
    const key = (name) => escaped(posix.join('/', path, name));
    return {
      path,
      config: { type: 's3', endpoint, bucket, path, ...credentials },
      put: async (name, content) => void (await ok(request('PUT', key(name), content))),
      read: (name) => ok(request('GET', key(name))),
      async files() {
        const xml = await ok(request('GET', `?list-type=2&prefix=${encodeURIComponent(`${path}/`)}`));
        const keys = [
          new XMLParser({ htmlEntities: true }).parse(xml).ListBucketResult.Contents ?? [],
        ].flat();
        return keys.map(({ Key }) => Key.slice(path.length + 1)).sort();
      },
    };
  };
  return { server: { ...address, request }, newRoot, stop };
}

/** Each root has a container of its own. */
export async function startAzure() {
  const { url, account, accountKey, stop } = await startAzurite();
  /** An account SAS, as the portal makes one. */
  function sas(sp = 'rwdlc', se = '2999-01-01T00:00:00Z') {
    const [ss, srt, sv] = ['b', 'co', '2021-12-02'];
    const text = [account, sp, ss, srt, '', se, '', '', sv, '', ''].join('\n');
    const sig = createHmac('sha256', Buffer.from(accountKey, 'base64')).update(text).digest('base64');
    return `${new URLSearchParams({ sv, ss, srt, sp, se, sig })}`;
  }
  const newRoot = async () => {
    const [container, path] = [randomUUID(), 'top/root'];
    const request = (method, target, query = '', options = {}) =>
      ok(fetch(`${url}/${account}/${container}${target}?${query}&${sas()}`, { method, ...options }));
    const key = (name) => escaped(posix.join('/', path, name));
    await request('PUT', '', 'restype=container');
    return {
      path,
      config: { type: 'azure', endpoint: `${url}/${account}`, account, container, path, accountKey },
      async put(name, content, headers = {}) {
        const options = {
          body: Buffer.from(content),
          headers: { 'x-ms-blob-type': 'BlockBlob', ...headers },
        };
        await request('PUT', key(name), '', options);
      },
      read: (name) => request('GET', key(name)),
      async files() {
        const xml = await request('GET', '', `restype=container&comp=list&prefix=${path}/`);
        const blobs = [new XMLParser().parse(xml).EnumerationResults.Blobs.Blob ?? []].flat();
        return blobs.map(({ Name }) => Name.slice(path.length + 1)).sort();
      },
      lease: (name) =>
        request('PUT', key(name), 'comp=lease', {
          headers: { 'x-ms-lease-action': 'acquire', 'x-ms-lease-duration': '-1' },
        }),
    };
  };
  return { server: { endpoint: url, account, sas }, newRoot, stop };
}

async function onDataNode(url, method) {
  const { headers } = await fetch(url, { method, redirect: 'manual' });
  return headers.get('location').replace(/[+;](?=.*\?)/g, encodeURIComponent);
}

/** A data node sends `100 Continue` unasked, which `fetch` takes for an error. */
async function upload(url, body) {
  const [reply] = await once(http.request(url, { method: 'PUT', agent: false }).end(body), 'response');
  const answer = await buffer(reply);
  if (reply.statusCode !== 201) throw new Error(`${reply.statusCode}: ${answer}`);
}

export async function startHdfs(options?) {
  const { address, stop } = await sharedOr(process.env.TEST_HADOOP, () => startHadoop(options));
  return { server: address, newRoot: () => newHdfsRoot(address.endpoint), stop };
}

/** In the /tmp of a cluster without Kerberos. */
export async function newHdfsRoot(endpoint: string, user = 'hdfs') {
  const path = `/tmp/parquet-ingest-${randomUUID()}/root`;
  const to = (name, op) =>
    `${endpoint}/webhdfs/v1${escaped(posix.join(path, name))}?user.name=${user}&op=${op}`;
  const request = (method, name, op) => ok(fetch(to(name, op), { method }));
  const uploadUrl = (name) => onDataNode(to(name, 'CREATE&overwrite=true'), 'PUT');
  const under = async (folder) => {
    const found = [];
    const { FileStatuses } = JSON.parse(`${await request('GET', folder, 'LISTSTATUS')}`);
    for (const { type, pathSuffix } of FileStatuses.FileStatus) {
      const child = posix.join(folder, pathSuffix);
      found.push(...(type === 'FILE' ? [child] : await under(child)));
    }
    return found.sort();
  };
  await request('PUT', '', 'MKDIRS');
  return {
    path,
    config: { type: 'webhdfs', endpoint, path, user },
    put: async (name, body) => upload(await uploadUrl(name), body),
    read: async (name) => ok(fetch(await onDataNode(to(name, 'OPEN'), 'GET'))),
    files: () => under(''),
    request,
    uploadUrl,
  };
}
