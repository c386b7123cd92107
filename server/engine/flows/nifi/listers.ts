/** The processors that look into a folder or bucket: which files each takes, and what it calls them. */
import type { FlowInput } from '../../../../common/flows';
import { messageOf } from '../../../../common/problem';
import { escapeName } from '../../sources/shards';
import { compileFilter } from '../../stores/names';
import type { Component } from './component';
import { inQuotes } from './references';
import type { NifiRoots } from './roots';

export type NifiSelection = Omit<Extract<FlowInput['source'], { type: 'folder' }>, 'type'>;

export interface NifiListing {
  selection: NifiSelection;
  /** NiFi's attributes, each as what starts an expression for its value. */
  attributes?: Record<string, string>;
  /** What the filters cannot say. */
  when?: string;
}

interface Lister {
  list(lister: Component, roots: NifiRoots): NifiListing;
  /** For one that also reads the files. The numbers are NiFi's defaults. */
  gets?: { pollingMs: number; batch: [property: string, files: number]; deletes(lister: Component): boolean };
  /** For one that does not: the processor that does, and its properties as they name the listed file. */
  fetcher?: { type: string; reads: Record<string, RegExp> };
}

export const ANY_NAME = '.*';
export const NO_DOT_FIRST = '[^\\.].*';
const PATH_AND_NAME = /^\$\{(absolute\.)?path\}\/?\$\{filename\}$/;

export function isFilter(component: Component, property: string, pattern?: string): boolean {
  try {
    compileFilter(pattern);
    return true;
  } catch (error) {
    component.note('missing', `"${property}" must be rewritten. ${messageOf(error)}`);
    return false;
  }
}

/** One that is not valid stays, so that the flow cannot start. */
function filter(lister: Component, property: string): string | undefined {
  const pattern = lister.take(property) || undefined;
  isFilter(lister, property, pattern);
  return pattern;
}

const needed = (lister: Component, property: string) =>
  lister.takeConstant(property) || lister.unset(property);

/** A file's folder with a closing slash, from the top of the store in place of the watched folder. */
const folderBelow = (top: string) => `path:replaceFirst('^[.]/', '')${top && `:prepend(${inQuotes(top)})`}`;
const wholePath = (directory: string) => ({
  path: `${folderBelow(directory.replace(/^\w+:\/\/[^/]*/, '').replace(/\/*$/, '/'))}:replaceFirst('/$', '')`,
});

function local(lister: Component): NifiListing {
  const recursive = lister.flag('Recurse Subdirectories', true);
  return {
    selection: {
      directory: needed(lister, 'Input Directory'),
      recursive,
      fileFilter: filter(lister, 'File Filter') ?? NO_DOT_FIRST,
      pathFilter: recursive ? filter(lister, 'Path Filter') : undefined,
      hiddenFiles: !lister.flag('Ignore Hidden Files', true),
    },
  };
}

function sftp(lister: Component, roots: NifiRoots): NifiListing {
  const directory = lister.takeConstant('Remote Path') || '.';
  const recursive = lister.flag('Search Recursively', false);
  return {
    selection: {
      ...roots.folder(lister, directory),
      recursive,
      fileFilter: filter(lister, 'File Filter Regex') ?? ANY_NAME,
      pathFilter: recursive ? filter(lister, 'Path Filter Regex') : undefined,
      hiddenFiles: !lister.flag('Ignore Dotted Files', true),
    },
    attributes: lister.type === 'ListSFTP' ? wholePath(directory) : undefined,
  };
}

function getHdfs(lister: Component, roots: NifiRoots): NifiListing {
  return {
    selection: {
      ...roots.folder(lister, needed(lister, 'Directory')),
      recursive: lister.flag('Recurse Subdirectories', true),
      fileFilter: filter(lister, 'File Filter Regex') ?? ANY_NAME,
      hiddenFiles: !lister.flag('Ignore Dotted Files', true),
    },
    attributes: { path: "path:replaceFirst('/$', '')" },
  };
}

function listHdfs(lister: Component, roots: NifiRoots): NifiListing {
  const directory = needed(lister, 'Directory');
  const fileFilter = filter(lister, 'File Filter') ?? NO_DOT_FIRST;
  const mode = lister.take('File Filter Mode') ?? 'filter-mode-directories-and-files';
  const isOwn = fileFilter !== NO_DOT_FIRST;
  if (isOwn && mode.endsWith('full-path'))
    lister.note(
      'missing',
      '"File Filter Mode" cannot be Full Path. Split the filter into "fileFilter" and "pathFilter".',
    );
  return {
    selection: {
      ...roots.folder(lister, directory),
      recursive: lister.flag('Recurse Subdirectories', true),
      fileFilter,
      pathFilter: isOwn && mode.endsWith('and-files') ? `(${fileFilter})(/(${fileFilter}))*` : undefined,
      hiddenFiles: isOwn,
    },
    attributes: wholePath(directory),
  };
}

/** A prefix may end in the middle of a name. `keyName` is the attribute that gets an object's whole key. */
function objects(lister: Component, roots: NifiRoots, top: string, prefix: string, keyName: string) {
  const directory = prefix.slice(0, prefix.lastIndexOf('/') + 1);
  const rest = prefix.slice(directory.length);
  const key = `${folderBelow(directory)}:append(\${filename})`;
  return {
    selection: {
      ...roots.folder(lister, directory, { top }),
      fileFilter: ANY_NAME,
      pathFilter: rest ? `${escapeName(rest)}.*` : undefined,
      hiddenFiles: true,
    },
    attributes: { [keyName]: key },
    when: rest ? `\${${keyName}:startsWith(${inQuotes(prefix)})}` : undefined,
  };
}

function s3(lister: Component, roots: NifiRoots): NifiListing {
  const bucket = needed(lister, 'Bucket');
  const prefix = lister.takeConstant('Prefix') ?? '';
  const { selection, attributes, when } = objects(
    lister,
    roots,
    `for the bucket "${bucket}"`,
    prefix,
    's3.key',
  );
  return {
    selection: { ...selection, recursive: !(lister.peek('Delimiter') === '/' && lister.take('Delimiter')) },
    // To ListS3, a file's name is its whole key.
    attributes: {
      ...attributes,
      filename: attributes['s3.key'],
      path: "literal('./')",
      's3.bucket': `literal(${inQuotes(bucket)})`,
      's3.length': 'file.size',
    },
    when,
  };
}

function azure(lister: Component, roots: NifiRoots): NifiListing {
  const container = needed(lister, 'Container Name');
  const prefix = lister.takeConstant('Blob Name Prefix') ?? '';
  const listing = objects(lister, roots, `for the container "${container}"`, prefix, 'azure.blobname');
  return {
    ...listing,
    attributes: {
      ...listing.attributes,
      'azure.container': `literal(${inQuotes(container)})`,
      'azure.length': 'file.size',
    },
  };
}

const unlessKept = (lister: Component) => !lister.flag('Keep Source File', false);

export const LISTERS = new Map(
  Object.entries<Lister>({
    GetFile: { list: local, gets: { pollingMs: 30_000, batch: ['Batch Size', 10], deletes: unlessKept } },
    ListFile: { list: local, fetcher: { type: 'FetchFile', reads: { 'File to Fetch': PATH_AND_NAME } } },
    GetSFTP: {
      list: sftp,
      gets: {
        pollingMs: 60_000,
        batch: ['Max Selects', 100],
        deletes: (it) => it.flag('Delete Original', true),
      },
    },
    ListSFTP: {
      list: sftp,
      fetcher: {
        type: 'FetchSFTP',
        reads: { 'Remote File': PATH_AND_NAME, Hostname: /^\$\{sftp\.remote\.host\}$/ },
      },
    },
    GetHDFS: { list: getHdfs, gets: { pollingMs: 0, batch: ['Batch Size', 100], deletes: unlessKept } },
    ListHDFS: { list: listHdfs, fetcher: { type: 'FetchHDFS', reads: { 'HDFS Filename': PATH_AND_NAME } } },
    ListS3: {
      list: s3,
      fetcher: {
        type: 'FetchS3Object',
        reads: { Bucket: /^\$\{s3\.bucket\}$/, 'Object Key': /^\$\{filename\}$/ },
      },
    },
    ListAzureBlobStorage_v12: {
      list: azure,
      fetcher: {
        type: 'FetchAzureBlobStorage_v12',
        reads: { 'Container Name': /^\$\{azure\.container\}$/, 'Blob Name': /^\$\{azure\.blobname\}$/ },
      },
    },
  }),
);
