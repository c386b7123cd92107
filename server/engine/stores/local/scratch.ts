/** A private temporary folder for what custom processors and conversions write. */
import { mkdtemp, open, readdir, rm, type FileHandle } from 'fs/promises';
import { tmpdir } from 'os';
import { join } from 'path';
import { codeOf } from '../../basics/system_errors';

const PREFIX = 'parquet-ingest-scratch-';

const discard = (path: string) => rm(path, { recursive: true, force: true }).catch(() => undefined);

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

/** Removes what killed hosts have left. */
async function sweep(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    if (name.startsWith(PREFIX) && hasEnded(parseInt(name.slice(PREFIX.length))))
      await discard(join(tmpdir(), name));
  }
}

let swept: Promise<void> | undefined;

export class Scratch {
  private readonly folders: string[] = [];

  async folder(): Promise<string> {
    await (swept ??= sweep());
    const folder = await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`));
    this.folders.push(folder);
    return folder;
  }

  /** For a scratch that holds nothing else. Close the file, and then `remove` this. */
  async loneFile(): Promise<FileHandle> {
    const file = await open(join(await this.folder(), 'file'), 'w+', 0o600);
    // Where an open file can be removed, even a crash then leaves nothing behind.
    if (process.platform !== 'win32') await this.remove();
    return file;
  }

  async remove(): Promise<void> {
    await Promise.all(this.folders.splice(0).map(discard));
  }
}
