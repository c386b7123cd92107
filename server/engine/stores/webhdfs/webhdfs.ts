/** HDFS, through its REST API. */
import { posix } from 'path';
import { Problem } from '../../../../common/problem';
import type { WebHdfsRoot } from '../../../../common/roots';
import { changedWhileRead, unlessMissing } from '../problems';
import type { Access } from '../remote/access';
import { RenamingServer } from '../remote/renaming';
import type { RemoteFacts, Listed, Reader, Server } from '../remote/server';
import type { ByteSource } from '../store';
import { WebHdfsClient } from './client';

interface HdfsStatus {
  pathSuffix: string;
  type: 'FILE' | 'DIRECTORY' | 'SYMLINK';
  length: number;
  modificationTime: number;
  fileId?: number;
}

interface Statuses {
  FileStatus: HdfsStatus[];
}

interface HdfsBatch {
  partialListing: { FileStatuses: Statuses };
  remainingEntries: number;
}

/** How a server says that it lacks an operation. */
const UNKNOWN_OPERATION = [
  'IllegalArgumentException',
  'UnsupportedOperationException',
  'QueryParamException',
];

function factsOf({ type, length, modificationTime, fileId }: HdfsStatus): RemoteFacts {
  const stamp = [length, modificationTime, fileId].join('-');
  return { folder: type === 'DIRECTORY', bytes: length, modifiedAt: modificationTime, stamp };
}

export class WebHdfs extends RenamingServer implements Server {
  private readonly client: WebHdfsClient;

  constructor(root: WebHdfsRoot, access: Access) {
    super(access);
    this.client = new WebHdfsClient(root, access);
  }

  async stat(path: string): Promise<RemoteFacts> {
    const answer = await this.client.send({ method: 'GET', path, query: { op: 'GETFILESTATUS' } });
    return factsOf(this.client.parse(answer, 'FileStatus'));
  }

  async list(folder: string): Promise<Listed[]> {
    // A file lists as itself, with no name.
    const statuses = (await this.statuses(folder)).filter(({ pathSuffix }) => pathSuffix !== '');
    return statuses.map((status) => ({
      name: status.pathSuffix,
      facts: status.type === 'SYMLINK' ? undefined : factsOf(status),
    }));
  }

  async reader(path: string, { stamp }: RemoteFacts): Promise<Reader> {
    if (await this.hasWriter(path)) throw new Problem('bad_source', 'The file is still open for writing.');
    const read = async (offset: number, length: number) => {
      const reading = this.client.send({ method: 'GET', path, query: { op: 'OPEN', offset, length } });
      // A read takes no condition, so the file is looked at afterwards. A change also explains a refusal.
      await reading.catch(() => undefined);
      if ((await this.stat(path).catch(unlessMissing))?.stamp !== stamp) throw changedWhileRead();
      const { body } = await reading;
      if (body.length !== length) throw this.access.problem(`sent ${body.length} bytes for ${length}`);
      return body;
    };
    return { read };
  }

  async checkWritable(path: string): Promise<void> {
    const query = { op: 'CHECKACCESS', fsaction: '-wx' };
    await this.client.send({ method: 'GET', path, query, tolerated: UNKNOWN_OPERATION });
  }

  async remove(path: string, stamp: string, token: string): Promise<boolean> {
    return !(await this.hasWriter(path)) && super.remove(path, stamp, token);
  }

  /** Unlike a write, a rename makes no folders. */
  async move(from: string, stamp: string, to: string, token: string): Promise<boolean | undefined> {
    if (await this.hasWriter(from)) return false;
    await this.client.send({ method: 'PUT', path: posix.dirname(to), query: { op: 'MKDIRS' } });
    return super.move(from, stamp, to, token);
  }

  protected async kindOf(path: string): Promise<'other' | undefined> {
    return (await this.stat(path).catch(unlessMissing)) && 'other';
  }

  protected async write(path: string, content: ByteSource): Promise<void> {
    await this.client.send({ method: 'PUT', path, query: { op: 'CREATE', overwrite: 'true' }, content });
  }

  protected async rename(path: string, destination: string, replace = false): Promise<boolean> {
    // With no option at all, a folder that has taken the name would get the file, and that would pass for success.
    const query = { op: 'RENAME', destination, renameoptions: replace ? 'OVERWRITE' : 'NONE' };
    const tolerated = ['FileAlreadyExistsException'];
    const answer = await this.client.send({ method: 'PUT', path, query, tolerated }).catch(unlessMissing);
    if (!answer || answer.exception) return false;
    // Only a server that ignores the option sends a body.
    return answer.body.length === 0 || this.client.parse<boolean>(answer, 'boolean');
  }

  protected async delete(path: string): Promise<void> {
    await this.client.send({ method: 'DELETE', path, query: { op: 'DELETE' } }).catch(unlessMissing);
  }

  /** A file's length and time leave out what is being added to it, so it can look finished for hours. */
  private async hasWriter(path: string): Promise<boolean> {
    const query = { op: 'GET_BLOCK_LOCATIONS', offset: 0, length: 1 };
    const answer = await this.client.send({ method: 'GET', path, query, tolerated: UNKNOWN_OPERATION });
    return (
      !answer.exception &&
      this.client.parse<{ isUnderConstruction: boolean }>(answer, 'LocatedBlocks').isUnderConstruction
    );
  }

  private async statuses(path: string): Promise<HdfsStatus[]> {
    const { client } = this;
    const batches: HdfsStatus[][] = [];
    for (let startAfter: string | undefined; ;) {
      const query = { op: 'LISTSTATUS_BATCH', startAfter };
      const answer = await client.send({ method: 'GET', path, query, tolerated: UNKNOWN_OPERATION });
      if (answer.exception) return this.allStatuses(path);
      const { partialListing, remainingEntries } = client.parse<HdfsBatch>(answer, 'DirectoryListing');
      const batch = partialListing.FileStatuses.FileStatus;
      batches.push(batch);
      if (remainingEntries === 0) return batches.flat();
      const last = batch.at(-1)?.pathSuffix;
      if (!last || last === startAfter) throw this.access.problem('gives only a part of a listing');
      // A name node decodes `startAfter` twice, and would go on from another name.
      if (/[%+]/.test(last)) return this.allStatuses(path);
      startAfter = last;
    }
  }

  private async allStatuses(path: string): Promise<HdfsStatus[]> {
    const answer = await this.client.send({ method: 'GET', path, query: { op: 'LISTSTATUS' } });
    return this.client.parse<Statuses>(answer, 'FileStatuses').FileStatus;
  }
}
