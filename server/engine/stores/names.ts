/** What the name of a file or folder says about it. */
import { RE2JS } from 're2js';
import { messageOf, Problem } from '../../../common/problem';

export type NameTest = (name: string) => boolean;

const CODEC = /\.(snappy|gz|gzip|zst|zstd|lz4|br|deflate)$/i;
const PARQUET_EXTENSION = /\.(parquet|parq|pq)$/i;
/** No extension, as from Hive and Trino; or Spark's `….c000`, or Impala's `…_data.0.`. */
const BARE = /^[^.]+(\.c\d+|_data\.\d+\.?)?$/;
/** `part-00000`, `data_0`, `000000_0`, or a random id. */
const GENERATED = /^(part|data|chunk)[-_.]?\d|^\d+[_.]|^[\da-f]{8}[-\da-f]{8}/i;

/** `~$` starts the lock file of a workbook that is open. */
export const isHidden: NameTest = (name) => /^([._]|~\$)/.test(name);
export const isParquet: NameTest = (name) => /\.parquet$/i.test(name);
export const isPartition: NameTest = (name) => name.indexOf('=') > 0 && !isHidden(name);

export const isArchive: NameTest = (name) => /[^/]\.zip$/i.test(name);
export const withoutZip = (name: string) => (isArchive(name) ? name.slice(0, -'.zip'.length) : name);
/** An archive is known by its ending, so one that is stored under another name keeps it. */
export const archiveEnding = (name: string) => (isArchive(name) ? '.zip' : '');

/** What a flow calls a file while it writes or removes it. */
export const draftName = (token: string) => `.${token}.parquet-ingest`;
/** Ours, or that of `hadoop fs -put`. */
export const isDraft: NameTest = (name) => /^\..*\.parquet-ingest$|\._COPYING_$/s.test(name);

/** Any spelling in use, such as `.parq` or `.parquet.gzip`. */
export const hasParquetExtension: NameTest = (name) => PARQUET_EXTENSION.test(name.replace(CODEC, ''));

/** Leaves out what lies beside the parts of a data set: notes, checksums, and copies such as `.parquet.tmp`. */
export const mayBePart: NameTest = (name) => hasParquetExtension(name) || BARE.test(name.replace(CODEC, ''));

/** A part that a program numbered, so that its name says nothing about what it holds. */
export const isGeneratedPart: NameTest = (name) => GENERATED.test(name) && mayBePart(name);

/** RE2 runs in linear time, so no pattern can stall the thread. */
export function compileFilter(pattern: string | undefined): NameTest | undefined {
  if (!pattern) return undefined;
  try {
    const expression = RE2JS.compile(pattern, RE2JS.DOTALL);
    return (name) => expression.testExact(name);
  } catch (error) {
    const advice = 'For names that end in .csv, say, write .*\\.csv';
    throw new Problem('invalid', `The filter is not a regular expression (${messageOf(error)}). ${advice}`);
  }
}

/** Undoes `%XX`. A `%` that starts no escape of UTF-8 is text, as some writers escape nothing. */
export function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

export function childPath(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** The same order in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The way from `folder` to `path`, with `/`. Empty for the folder itself, and unset for what is not in it. */
export function pathWithin(folder: string, path: string, separator = '/'): string | undefined {
  if (path === folder) return '';
  const prefix = folder === '' || folder.endsWith(separator) ? folder : folder + separator;
  return path.startsWith(prefix) ? path.slice(prefix.length).replaceAll(separator, '/') : undefined;
}

export const contains = (folder: string, path: string) => pathWithin(folder, path) !== undefined;

/** By its text alone, whatever links there are. */
export const leavesRoot = (path: string) => /^\/|\0|(^|\/)\.\.(\/|$)/.test(path);

/** Drops `.` and spare slashes. A leading slash and `..` stay, for the store to refuse. */
export function tidyPath(path: string): string {
  const names = path.split('/').filter((name) => name && name !== '.');
  return (path.startsWith('/') ? '/' : '') + names.join('/');
}
