/** The next bytes of the file in `folder`, which is empty without partitions. */
export interface OutputChunk {
  folder: string;
  bytes: Uint8Array;
}
