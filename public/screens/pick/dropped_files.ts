/** The files of a drop, with those inside its folders. */

/** Writers leave markers and checksums beside their data, such as `_SUCCESS` and `.part-0.crc`. */
const MARKER = /^[._]/;
/** An upload is a single file, so what a folder's name or log says of its rows would be lost. */
const DATA_SET = /=|^_delta_log$/;

export interface Dropped {
  files: File[];
  /** The paths of hidden files and markers. */
  passedOver: string[];
}

/** Call it within the event: the browser empties `transfer` afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<Dropped> {
  const dropped: Dropped = { files: [], passedOver: [] };
  const entries = Array.from(transfer.items).flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory))
    return { ...dropped, files: Array.from(transfer.files) };

  async function add(entry: FileSystemEntry, top: boolean) {
    const path = entry.fullPath.slice(1);
    if (entry.isDirectory && DATA_SET.test(entry.name))
      throw new Error(
        `${path} belongs to a data set, whose folders hold some of its values. Upload all of it as one zip archive.`,
      );
    if (!top && MARKER.test(entry.name)) dropped.passedOver.push(path);
    else if (entry.isFile) dropped.files.push(await fileOf(entry as FileSystemFileEntry, path));
    else for (const child of await childrenOf(entry as FileSystemDirectoryEntry)) await add(child, false);
  }
  for (const entry of entries) await add(entry, true);
  return dropped;
}

/** Named by its path, since the ledger knows an upload by its name, and two folders may hold the same one. */
async function fileOf(entry: FileSystemFileEntry, path: string): Promise<File> {
  const file = await new Promise<File>((resolve, reject) => entry.file(resolve, reject));
  return new File([file], path, { lastModified: file.lastModified });
}

/** A reader gives only some at a time. */
async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (some.length === 0) return children.sort((a, b) => a.name.localeCompare(b.name));
    children.push(...some);
  }
}
