/** Where files live. Paths are relative to the store's root and use `/`; none may lead out of it. */

/** All that a thread needs to reach a store. */
export interface StoreAddress {
  kind: 'local';
  directory: string;
}

export interface Folder {
  store: StoreAddress;
  path: string;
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

export interface Place extends FileFacts {
  folder: boolean;
  /** Its path in the store once links are resolved. */
  realPath: string;
  /** The same for every root and path that reaches it. Not for showing to users. */
  location: string;
}

/** Each method fails with a `Problem` whose message gives the cause and no path outside the store. */
export interface Store {
  /** A folder's files and folders, in no order. */
  list(folder: string): Promise<Child[]>;
  stat(path: string): Promise<Place>;
  open(path: string): Promise<OpenFile>;
}
