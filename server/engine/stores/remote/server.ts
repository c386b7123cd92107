import type { ByteSource, FileFacts, PutOptions } from '../store';

export interface RemoteFacts extends FileFacts {
  folder: boolean;
}

/** A folder of which the server knows nothing but its name. */
export const FOLDER: RemoteFacts = { folder: true, bytes: 0, modifiedAt: 0, stamp: '' };

export interface Listed {
  name: string;
  /** Unset for a link, or anything else that is neither file nor folder. */
  facts?: RemoteFacts;
}

/** Each read is a round trip, and fails once the file has lost its stamp. */
export interface Reader {
  read(offset: number, length: number): Promise<Uint8Array>;
  close?(): Promise<void>;
}

/** What a protocol supplies. Paths are absolute, and `RemoteStore` has checked that they are in the root. */
export interface Server {
  /** Follows links, where the protocol has any. */
  resolve?(path: string): Promise<string>;
  stat(path: string): Promise<RemoteFacts>;
  list(folder: string): Promise<Listed[]>;
  reader(path: string, facts: RemoteFacts): Promise<Reader>;

  /** Makes one folder, unless it is there. Unset where writing a file makes those above it. */
  makeFolder?(path: string): Promise<void>;
  /** These three answer as `put`, `remove` and `adopt` of a `Store` do. */
  put(path: string, content: ByteSource, options: PutOptions): Promise<boolean>;
  remove(path: string, stamp: string, token: string): Promise<boolean>;
  move(from: string, stamp: string, to: string, token: string): Promise<boolean | undefined>;
  checkWritable?(folder: string): Promise<void>;
}
