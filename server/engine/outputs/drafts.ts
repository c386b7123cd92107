/** Keeps a conversion's files in a local folder until all of them are whole. */
import { appendFile, mkdir, rm, stat } from 'fs/promises';
import { join, posix } from 'path';
import { Problem } from '../../../common/problem';
import { release } from '../basics/release';
import { causeOf } from '../basics/system_errors';
import { factsOf } from '../stores/local/facts';
import type { KnownFile } from '../stores/store';
import type { OutputChunk, WriteOutput } from './chunk';

export interface DraftFile {
  /** Its partition's folder, or empty. */
  folder: string;
  file: KnownFile;
}

export async function localFile(directory: string, path: string): Promise<KnownFile & { bytes: number }> {
  const { stamp, bytes } = factsOf(await stat(join(directory, path), { bigint: true }));
  return { store: { kind: 'local', directory }, path, stamp, bytes };
}

export class Drafts {
  bytes = 0;
  readonly folders = new Set<string>();

  /** Each partition's file is called `name`. */
  constructor(
    private readonly directory: string,
    private readonly name: string,
  ) {}

  /** Frees the chunk's bytes. */
  readonly write: WriteOutput = Object.assign((chunk: OutputChunk) => this.append(chunk), {
    restart: () => this.clear(),
  });

  private async append({ folder, bytes }: OutputChunk): Promise<void> {
    const isNew = !this.folders.has(folder);
    this.folders.add(folder);
    this.bytes += bytes.length;
    try {
      if (isNew) await mkdir(join(this.directory, folder), { recursive: true });
      // Where a disk ignores letter case, two partitions must not run into one file.
      await appendFile(join(this.directory, folder, this.name), bytes, { flag: isNew ? 'ax' : 'a' });
      release(bytes);
    } catch (error) {
      const file = posix.join(folder, this.name);
      throw new Problem('unavailable', `A draft of ${file} cannot be written: ${causeOf(error)}.`);
    }
  }

  private async clear(): Promise<void> {
    for (const folder of this.folders)
      await rm(join(this.directory, folder.split('/')[0] || this.name), { recursive: true, force: true });
    this.folders.clear();
    this.bytes = 0;
  }

  files(): Promise<DraftFile[]> {
    return Promise.all(
      [...this.folders].map(async (folder) => ({
        folder,
        file: await localFile(this.directory, posix.join(folder, this.name)),
      })),
    );
  }
}
