/** Addresses of stores, and locations: the names that the ledger keeps of places in them. */
import { join, posix, resolve, sep } from 'path';
import { SECRETS, type Root, type Secret, type SecretName } from '../../../common/roots';
import { pathWithin } from './names';
import type { RemoteAddress, StoreAddress } from './store';

/** What comes before the path in a location on a server. */
const ORIGIN = /^[a-z\d]{2,}:\/\/[^/]+/;

export function addressOf(name: string, given: Root): StoreAddress {
  if (typeof given === 'string') return { kind: 'local', directory: resolve(given) };
  const root: RemoteAddress['root'] & Partial<Record<SecretName, Secret>> = { ...given };
  const secrets = new Map<SecretName, Secret | undefined>();
  for (const key of SECRETS) {
    secrets.set(key, root[key]);
    delete root[key];
  }
  return { kind: 'remote', name, root, secrets };
}

function rootLocation(root: RemoteAddress['root']): string {
  if (root.type === 'sftp')
    return `sftp://${encodeURIComponent(root.user)}@${root.locationHost ?? `${root.host}:${root.port}`}`;
  if (root.type === 'webhdfs')
    return `webhdfs://${root.nameService ?? root.endpoint.map((url) => new URL(url).host).sort()[0]}`;
  if (root.type === 'azure') return `azure://${root.container}@${root.account}`;
  // A bucket of AWS is the same through each of its endpoints.
  const host = root.locationHost ?? (root.endpoint && new URL(root.endpoint).host);
  return `s3://${!host || host.endsWith('.amazonaws.com') ? 's3.amazonaws.com' : host}/${root.bucket}`;
}

/** A path of this machine, or a URL with no secret and no escapes in its path. Links are not resolved. */
export function locationOf(store: StoreAddress, path = ''): string {
  return store.kind === 'local'
    ? join(store.directory, path)
    : locationUnder(rootLocation(store.root), `${store.root.path}/${path}`);
}

/** Empty for a location on this machine. */
export const originOf = (location: string) => ORIGIN.exec(location)?.[0] ?? '';
export const separatorOf = (location: string) => (originOf(location) ? '/' : sep);

export function locationUnder(folder: string, path: string): string {
  const origin = originOf(folder);
  if (!origin) return join(folder, path);
  return origin + posix.resolve('/', `./${folder.slice(origin.length)}/${path}`).replace(/\/$/, '');
}

/** The path by which a store reaches a location, if it does. */
export function pathTo(store: StoreAddress, location: string): string | undefined {
  return pathWithin(locationOf(store), location, separatorOf(location));
}

/** S3 and Azure have only keys, so a folder there is gone once its last file is. */
export const hasRealFolders = (store: StoreAddress) =>
  store.kind === 'local' || !['s3', 'azure'].includes(store.root.type);

/** Not so in Azure, where append blobs and the files of a hierarchical namespace grow in place. */
export const filesAppearWhole = (store: StoreAddress) => store.kind === 'remote' && store.root.type === 's3';
