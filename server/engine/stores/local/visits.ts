/** Tells cheaply that a look at a local folder would find what it found before. */
import { createHash } from 'crypto';
import fs from 'fs';
import { sep } from 'path';
import { codeOf } from '../../basics/system_errors';
import type { Child, FileStat, OpenFile } from '../store';
import { LocalStore } from './store';

/** The paths that were listed, and all that were asked about. NUL parts them: one string is quick to send to a thread. */
export interface Visits {
  directory: string;
  folders: string;
  paths: string;
}

export class VisitedStore extends LocalStore {
  private readonly folders = new Set<string>();
  private readonly paths = new Set<string>();

  constructor(private readonly top: string) {
    super(top);
  }

  get visits(): Visits {
    return { directory: this.top, folders: [...this.folders].join('\0'), paths: [...this.paths].join('\0') };
  }

  override list(folder: string): Promise<Child[]> {
    this.folders.add(folder);
    return super.list(folder);
  }

  override stat(path: string): Promise<FileStat> {
    this.paths.add(path);
    return super.stat(path);
  }

  override open(path: string): Promise<OpenFile> {
    this.paths.add(path);
    return super.open(path);
  }
}

/**
 * Changes with the stamp of any of the paths, and with the names in any of the folders, since some mounts keep no time
 * for a folder. It takes one system call for a file, where a store takes four to prove that the file lies in the root.
 * That proof is not needed for a hash that is only compared.
 */
export function fingerprintOf({ directory, folders, paths }: Visits): string {
  const hash = createHash('sha256');
  const each = (list: string, visit: (path: string, at: number) => void) =>
    list.split('\0').forEach((path, at) => {
      try {
        visit(directory + sep + path, at);
      } catch (error) {
        hash.update(`${at} ${codeOf(error)}`);
      }
    });
  each(folders, (folder) => hash.update(`${fs.readdirSync(folder).join('/')}\0`));
  const facts: number[] = [];
  each(paths, (path) => {
    const { size, mtimeMs, ctimeMs, ino } = fs.statSync(path);
    facts.push(size, mtimeMs, ctimeMs, ino);
  });
  return hash.update(new Float64Array(facts)).digest('base64');
}
