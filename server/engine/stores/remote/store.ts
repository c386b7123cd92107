/** A folder on a server, whatever its protocol. It keeps every path inside the root. */
import { posix } from 'path';
import { Problem } from '../../../../common/problem';
import { hasRealFolders, locationOf } from '../address';
import { childPath, leavesRoot, pathWithin, tidyPath } from '../names';
import { missing, notAFile, notAFolder, outsideRoot, unlessMissing, unlessRefused } from '../problems';
import type {
  ByteSource,
  Child,
  KnownFile,
  OpenFile,
  FileStat,
  PutOptions,
  RemoteAddress,
  Store,
} from '../store';
import { RemoteFile } from './file';
import { FOLDER, type RemoteFacts, type Server } from './server';
import { loginOf, serverOf } from './servers';

interface CachedListing {
  /** Where the folder really is. */
  real: string;
  children: Map<string, (RemoteFacts & { problem?: string }) | undefined>;
}

interface RemoteOptions {
  /** The root on the server, with no links, where it is not the address's own. */
  top?: string;
  /** Set to list each folder only once, and to take the facts of files from there. */
  listings?: Map<string, Promise<CachedListing>>;
}

/** S3 and Azure allow keys that no path can name. A listing has these facts for them, so that they are reported. */
const unreadable = (problem: string) => ({ ...FOLDER, problem });
const FILE_AND_FOLDER = unreadable('A file and a folder have this one name, so neither can be read.');
const UNADDRESSABLE = unreadable(
  'Keys with //, /./ or /../ in them cannot be read. Copy them to other keys.',
);

export class RemoteStore implements Store {
  private client?: Promise<Server>;
  private top?: string;
  private readonly listings: RemoteOptions['listings'];

  constructor(
    private readonly address: RemoteAddress,
    { top, listings }: RemoteOptions = {},
  ) {
    this.top = top;
    this.listings = listings;
  }

  async list(folder: string): Promise<Child[]> {
    const children: Child[] = [];
    for (const [name, listed] of (await this.listing(tidyPath(folder))).children) {
      const facts = listed ?? (await this.stat(childPath(folder, name)).catch(unlessRefused));
      children.push(facts ? { name, folder: facts.folder } : { name, folder: false, unreachable: true });
    }
    return children;
  }

  async stat(path: string): Promise<FileStat> {
    const { real, facts } = (await this.listed(tidyPath(path))) ?? (await this.statOnServer(path));
    const location = locationOf({ ...this.address, root: { ...this.address.root, path: real } });
    return { ...facts, location, realPath: pathWithin(await this.root(), real) as string };
  }

  async open(path: string): Promise<OpenFile> {
    const { real, facts } = await this.statOnServer(path);
    if (facts.folder) throw notAFile(true);
    return new RemoteFile(await (await this.server).reader(real, facts), facts);
  }

  async parent(): Promise<Store | undefined> {
    const root = await this.root();
    return root === '/' ? undefined : new RemoteStore(this.address, { top: posix.dirname(root) });
  }

  async enter(folder: string): Promise<Store> {
    return new RemoteStore(this.address, { top: await this.makeFolder(folder) });
  }

  async put(path: string, content: ByteSource, options: PutOptions): Promise<boolean> {
    return (await this.server).put(await this.makeParents(path), content, options);
  }

  async remove(path: string, stamp: string, token: string): Promise<boolean> {
    await this.reach(path);
    // A link is removed itself, not its target.
    const own = posix.join(await this.reach(posix.dirname(path)), posix.basename(path));
    return (await this.server).remove(own, stamp, token);
  }

  async adopt({ store, ...file }: KnownFile, path: string, token: string): Promise<boolean | undefined> {
    if (store.kind !== 'remote' || loginOf(store) !== loginOf(this.address)) return undefined;
    const source = new RemoteStore(store);
    const from = await source.reach(file.path);
    if (from !== posix.join(await source.root(), file.path)) return undefined;
    return (await this.server).move(from, file.stamp, await this.makeParents(path), token);
  }

  async checkWritable(folder: string): Promise<void> {
    const found = await this.statOnServer(folder).catch(
      folder === '' || folder === '.' ? undefined : unlessMissing,
    );
    if (!found) return this.checkWritable(posix.dirname(folder));
    if (!found.facts.folder) throw notAFolder();
    await (await this.server).checkWritable?.(found.real);
  }

  private get server(): Promise<Server> {
    return (this.client ??= serverOf(this.address));
  }

  private async root(): Promise<string> {
    const given = posix.resolve('/', this.address.root.path);
    this.top ??= await ((await this.server).resolve?.(given) ?? Promise.resolve(given)).catch(unlessMissing);
    if (this.top !== undefined) return this.top;
    throw new Problem('not_found', 'The root folder does not exist.');
  }

  /** Where `path` really is on the server. */
  private async reach(path: string): Promise<string> {
    if (leavesRoot(path)) throw outsideRoot();
    const [server, root] = [await this.server, await this.root()];
    const given = posix.resolve(root, path);
    if (given === root || !server.resolve) return given;
    const real = await server.resolve(given).catch(async (error) => {
      // What is missing behind a link that leaves the root must get the same answer as what is there.
      if (error.kind !== 'unavailable') await this.reach(posix.dirname(path));
      throw error;
    });
    if (pathWithin(root, real) === undefined) throw outsideRoot();
    return real;
  }

  private async statOnServer(path: string): Promise<{ real: string; facts: RemoteFacts }> {
    const real = await this.reach(path);
    const facts = await (await this.server).stat(real).catch(unlessMissing);
    if (facts) return { real, facts };
    if (real !== this.top || hasRealFolders(this.address)) throw missing();
    return { real, facts: FOLDER };
  }

  /** Unset for a link, and where the folder above may be passed but not listed. */
  private async listed(path: string): Promise<{ real: string; facts: RemoteFacts } | undefined> {
    if (!this.listings || path === '' || leavesRoot(path)) return undefined;
    const name = posix.basename(path);
    const above = await this.listing(tidyPath(posix.dirname(path))).catch(unlessRefused);
    const facts = above?.children.get(name);
    if (facts?.problem) throw new Problem('bad_source', facts.problem);
    return above && facts && { real: posix.join(above.real, name), facts };
  }

  private listing(folder: string): Promise<CachedListing> {
    const listing = this.listings?.get(folder) ?? this.readFolder(folder);
    this.listings?.set(folder, listing);
    return listing;
  }

  private async readFolder(folder: string): Promise<CachedListing> {
    const real = await this.reach(folder);
    const listed = (await (await this.server).list(real).catch(unlessMissing)) ?? [];
    if (listed.length === 0 && !(await this.statOnServer(folder)).facts.folder) throw notAFolder();
    const children: CachedListing['children'] = new Map();
    for (const { name, facts } of listed) {
      if (!/^\.{0,2}$|\//.test(name)) children.set(name, children.has(name) ? FILE_AND_FOLDER : facts);
      else if (facts?.folder && !hasRealFolders(this.address)) children.set(`"${name}"`, UNADDRESSABLE);
    }
    return { real, children };
  }

  /** Returns its real path. */
  private async makeFolder(path: string): Promise<string> {
    const server = await this.server;
    if (!server.makeFolder || tidyPath(path) === '') return this.reach(path);
    const found = await this.statOnServer(path).catch(unlessMissing);
    if (found) return found.real;
    await server.makeFolder(await this.makeParents(path));
    return this.reach(path);
  }

  private async makeParents(path: string): Promise<string> {
    if (leavesRoot(path)) throw outsideRoot();
    return posix.join(await this.makeFolder(posix.dirname(path)), posix.basename(path));
  }
}
