/** Where files live. Paths are relative to the store's root and use `/`; none may lead out of it. */
import type { AzureRoot, S3Root, Secret, SecretName, SftpRoot, WebHdfsRoot } from '../../../common/roots';

export interface LocalAddress {
  kind: 'local';
  directory: string;
}

export interface RemoteAddress {
  kind: 'remote';
  /** The root's name, for messages. */
  name: string;
  root: S3Root | AzureRoot | WebHdfsRoot | SftpRoot;
  /** A map reaches a thread whole, but is empty as JSON, so no record, reply or task file can carry it. */
  secrets: Map<SecretName, Secret | undefined>;
}

/** All that a thread needs to reach a store. */
export type StoreAddress = LocalAddress | RemoteAddress;

export interface StoredFile {
  store: StoreAddress;
  path: string;
}

export type Folder = StoredFile;

/** A file, with the stamp that it had when it was read. */
export interface KnownFile extends StoredFile {
  stamp: string;
}

export interface FileFacts {
  bytes: number;
  modifiedAt: number;
  /** Changes whenever the content may have changed. */
  stamp: string;
}

export interface ByteSource {
  readonly size: number;
  /** Exactly `length` bytes, in a buffer that the caller may keep. */
  read(offset: number, length: number): Promise<Uint8Array>;
}

export interface OpenFile extends ByteSource {
  /** The stamp at opening. `read` fails once the file has changed, so all bytes read belong to this stamp. */
  readonly stamp: string;
  close(): Promise<void>;
}

export interface Child {
  name: string;
  folder: boolean;
  /** Set on a link that leads nowhere, or out of the root. What it points to is not known. */
  unreachable?: boolean;
}

export interface FileStat extends FileFacts {
  folder: boolean;
  /** Its path in the store once links are resolved. */
  realPath: string;
  /** The same for every root and path that reaches it. Not for showing to users. */
  location: string;
}

export interface PutOptions {
  /** Names the draft, so that a second attempt clears away what the first one left. */
  token: string;
  replace: boolean;
}

/**
 * Each method fails with a `Problem` whose message gives the cause and no path outside the store. Its kind is
 * `unavailable` while a server is down.
 */
export interface Store {
  /** A folder's files and folders, in no order. */
  list(folder: string): Promise<Child[]>;
  stat(path: string): Promise<FileStat>;
  open(path: string): Promise<OpenFile>;
  /** The folder above the root. It serves only to tell whether the root lies in a table. */
  parent(): Promise<Store | undefined>;

  /** Makes the folder, and gives it as a root of its own, so that no link leads a write out of it. */
  enter(folder: string): Promise<Store>;
  /** The file appears whole or not at all, with the folders above it. False when the name is taken. */
  put(path: string, content: ByteSource, options: PutOptions): Promise<boolean>;
  /** False, with nothing removed, when the file no longer has this stamp. */
  remove(path: string, stamp: string, token: string): Promise<boolean>;
  /** Moves a file here without copying it. False as for `remove`. Unset where it has to be copied after all. */
  adopt(file: KnownFile, path: string, token: string): Promise<boolean | undefined>;
  /** Fails if it can tell, without writing, that this folder or the nearest one above it takes no files. */
  checkWritable(folder: string): Promise<void>;
}

export async function withOpenFile<T>(
  store: Store,
  path: string,
  use: (file: OpenFile) => Promise<T>,
): Promise<T> {
  const file = await store.open(path);
  return use(file).finally(() => file.close());
}
