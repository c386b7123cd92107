/** Replays a Delta log: the newest whole checkpoint, then every commit after it. */
import { posix } from 'path';
import { pathToFileURL } from 'url';
import { Problem } from '../../../../common/problem';
import { originOf } from '../../stores/address';
import { childPath, pathWithin, unescaped } from '../../stores/names';
import { because } from '../../stores/problems';
import type { Store } from '../../stores/store';
import { type FileAction, type Metadata, type Protocol, readActions } from './actions';

export interface Snapshot {
  protocol: Protocol;
  metadata: Metadata;
  /** The live files. Their paths are unescaped, and relative to the table where they lie inside it. */
  files: FileAction[];
  /** Does the same to another path of the log. */
  resolve(path: string): string;
  lastLogFile: string;
}

const OUTSIDE = /^(\/|\.\.(\/|$)|[a-z][a-z\d+.-]*:\/)/i;
const COMMIT = /^(\d{20})\.json$/;
/** Classic, one of several parts (with their number), or named with a UUID. */
const CHECKPOINT = /^(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|\.[\da-f-]{36})?\.(?:parquet|json)$/i;

export async function replay(store: Store, table: string, location: string): Promise<Snapshot> {
  const log = childPath(table, '_delta_log');
  const children = await store.list(log).catch((error) => {
    throw because('The Delta log cannot be read.', error);
  });
  const base = baseOf(location);
  const files = new Map<string, FileAction>();
  let protocol: Protocol | undefined;
  let metadata: Metadata | undefined;

  async function apply(name: string): Promise<void> {
    for await (const action of readActions(store, log, name)) {
      const { add, remove, sidecar } = action;
      protocol = action.protocol ?? protocol;
      metadata = action.metaData ?? metadata;
      if (add) files.set(keyOf(add, base), { ...add, path: pathOf(add.path, base) });
      if (remove) files.delete(keyOf(remove, base));
      if (sidecar && !name.startsWith('_sidecars/')) {
        await apply(`_sidecars/${posix.basename(unescaped(sidecar.path))}`);
      }
    }
  }

  const names = filesToReplay(children.map((child) => child.name));
  for (const name of names) await apply(name);
  if (!protocol || !metadata?.schemaString)
    throw new Problem('bad_source', `The Delta log has no ${protocol ? 'schema' : 'protocol version'}.`);
  const resolve = (path: string) => pathOf(path, base);
  return {
    protocol,
    metadata,
    files: [...files.values()],
    resolve,
    lastLogFile: `_delta_log/${names.at(-1)}`,
  };
}

export function expectInside(path: string): string {
  if (!OUTSIDE.test(path)) return path;
  const name = path.split('/').at(-1);
  throw new Problem('bad_source', `The Delta log lists a file outside the table's folder: ${name}.`);
}

function filesToReplay(names: string[]): string[] {
  const commits = new Map<number, string>();
  const partsSoFar = new Map<string, string[]>();
  let start = { version: -1, files: [] as string[] };
  let latest = 0;
  for (const name of names.sort()) {
    const [, digits, partCount] = COMMIT.exec(name) ?? CHECKPOINT.exec(name) ?? [];
    if (!digits) continue;
    latest = Number(digits);
    if (COMMIT.test(name)) {
      commits.set(latest, name);
      continue;
    }
    const key = partCount ? `${digits}.${partCount}` : name;
    const files = [...(partsSoFar.get(key) ?? []), name];
    partsSoFar.set(key, files);
    if (files.length === Number(partCount ?? 1)) start = { version: latest, files };
  }
  const { files } = start;
  for (let version = start.version + 1; version <= latest; version++) {
    const commit = commits.get(version);
    if (!commit) {
      throw new Problem(
        'bad_source',
        `The Delta log lacks version ${version}, so its live files are unknown.`,
      );
    }
    files.push(commit);
  }
  return files;
}

/** How a log names the table's folder by an absolute path, once the scheme is taken off. */
interface Base {
  scheme: RegExp;
  path: string;
}

/** Writers reach a server by other schemes and addresses than ours. S3's have the bucket for a host. */
function schemeOf(origin: string): RegExp {
  const [kind, authority] = origin.split('://');
  if (kind === 's3') return /^s3[an]?:\//;
  if (kind !== 'azure') return /^(file|sftp|hdfs|s?webhdfs):(\/\/[^/]*)?/;
  const [container, account] = authority.split('@');
  return new RegExp(`^(az|abfss?|wasbs?)://${container}(@${account}\\.[^/]*)?(?=/)`);
}

function baseOf(location: string): Base {
  const origin = originOf(location);
  if (!origin) return { scheme: /^file:(\/\/(?=\/))?/, path: unescaped(pathToFileURL(location).pathname) };
  return { scheme: schemeOf(origin), path: `${location.slice(origin.length)}/` };
}

function pathOf(given: string, base: Base): string {
  const path = unescaped(given.replace(base.scheme, ''));
  if (/^[a-z][a-z\d+.-]*:\//i.test(path)) return path;
  const normal = posix.normalize(path);
  return pathWithin(base.path, normal) ?? normal;
}

/** One commit can add a path with a new deletion vector and remove it with the old one, in either order. */
function keyOf(file: FileAction, base: Base): string {
  const { storageType, pathOrInlineDv, offset } = file.deletionVector ?? {};
  return [pathOf(file.path, base), storageType, pathOrInlineDv, offset].join('\0');
}
