/** The next bytes of the file in `folder`, which is empty without partitions. */
export interface OutputChunk {
  folder: string;
  bytes: Uint8Array;
}

/** Takes a conversion's bytes. One that only drafts them can `restart`, which drops all that it was given. */
export interface WriteOutput {
  (chunk: OutputChunk): Promise<void>;
  restart?(): Promise<void>;
}
