/** Where files live. Paths are relative to the store's root and use `/`; none may lead out of it. */

/** All that a thread needs to reach a store. */
export interface StoreAddress {
  kind: 'local';
  directory: string;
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

/** Each method fails with a `Problem` whose message gives the cause and no path outside the store. */
export interface Store {
  /** A folder's files and folders, in no order. */
  list(folder: string): Promise<Array<{ name: string; folder: boolean }>>;
  stat(path: string): Promise<FileFacts & { folder: boolean }>;
  open(path: string): Promise<OpenFile>;
}
