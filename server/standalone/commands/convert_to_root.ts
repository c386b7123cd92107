/** `convert --out NAME:path`: the files are drafted on this machine, and delivered once all are whole. */
import { randomUUID } from 'crypto';
import { posix } from 'path';
import type { LoadRequest } from '../../../common/options';
import { Problem } from '../../../common/problem';
import { Drafts } from '../../engine/outputs/drafts';
import type { Engine } from '../../engine/engine';
import { locationOf, pathTo } from '../../engine/stores/address';
import { Scratch } from '../../engine/stores/local/scratch';
import { contains } from '../../engine/stores/names';
import { unlessMissing } from '../../engine/stores/problems';
import type { Folder } from '../../engine/stores/store';

export class RootOutput {
  private readonly scratch = new Scratch();
  private readonly folder: Folder;
  private readonly name: string;

  /** With `partsName`, `out` is a folder of partitions, each with a file of that name. */
  constructor(
    private readonly engine: Engine,
    private readonly out: string,
    private readonly partsName?: string,
  ) {
    const { store, path } = engine.places.folderAt(out);
    this.folder = { store, path: partsName ? path : posix.dirname(path) };
    this.name = partsName ?? posix.basename(path);
    if (this.name === '') throw new Problem('invalid', `${out} is a folder. Name the file to write.`);
  }

  async begin({ sources }: LoadRequest): Promise<Drafts> {
    const { engine, folder, out } = this;
    const target = locationOf(folder.store, posix.join(folder.path, this.partsName ? '' : this.name));
    for (const source of sources.filter((each) => 'root' in each)) {
      const way = pathTo(engine.places.store(source.root), target);
      if (way !== undefined && contains(source.path, way))
        throw new Problem('invalid', `${out} is the input, or lies in it. Choose another place with --out.`);
    }
    const page = { ...folder, filter: '.*', offset: 0, limit: 0 };
    const listing =
      this.partsName && engine.workers.use((thread) => thread.call('list', page).catch(unlessMissing));
    if (listing && (await listing)?.total)
      throw new Problem('invalid', `${out} exists. Partitions need a new or empty folder.`);
    return new Drafts(await this.scratch.folder(), this.name);
  }

  deliver(drafts: Drafts): Promise<void> {
    return this.engine.workers.use(async (thread) => {
      for (const partition of drafts.folders) {
        const file = await drafts.fileIn(partition);
        await thread.call(
          'deliverFile',
          file,
          this.folder,
          file.path,
          randomUUID(),
          this.partsName ? 'fail' : 'replace',
        );
      }
    });
  }

  end(): Promise<void> {
    return this.scratch.remove();
  }
}
