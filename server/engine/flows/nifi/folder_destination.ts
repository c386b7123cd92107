/** PutFile, PutHDFS and PutSFTP as folder destinations. */
import type { FolderDestination } from '../../../../common/flows';
import type { Component } from './component';
import type { NifiRoots } from './roots';

type Placing = Pick<FolderDestination, 'type' | 'name' | 'root' | 'directory' | 'path'> &
  Partial<Pick<FolderDestination, 'ifTaken'>>;

/** By type: the properties that hold the folder, and what to do about a name that is taken. */
const KINDS = new Map([
  ['PutFile', ['Directory', 'Conflict Resolution Strategy']],
  ['PutHDFS', ['Directory', 'Conflict Resolution Strategy']],
  ['PutSFTP', ['Remote Path', 'Conflict Resolution']],
]);
const IF_TAKEN = new Map<string, FolderDestination['ifTaken'] | undefined>([
  ['replace', 'replace'],
  ['ignore', 'skip'],
  ['fail', undefined],
  ['reject', undefined],
  ['none', undefined],
]);

export const putsFiles = ({ type }: Component) => KINDS.has(type);

export function folderDestinationOf(put: Component, roots: NifiRoots): Placing {
  const [folder, conflicts] = KINDS.get(put.type) as string[];
  const place = put.take(folder) || (put.type === 'PutSFTP' ? '' : put.unset(folder));
  // What stands before the first expression is the folder that no file can leave.
  const cut = place.includes('$') ? place.lastIndexOf('/', place.indexOf('$')) + 1 : place.length;
  const varying = place.slice(cut).replace(/\/*$/, '');
  const { root, directory } = roots.folder(put, place.slice(0, cut), { writes: true });
  return {
    type: 'folder',
    name: put.name,
    root,
    directory: root || directory ? directory : varyingWhole(put, folder),
    path: varying ? `${varying}/\${filename}` : '${filename}',
    ifTaken: ifTakenOf(put, conflicts),
  };
}

function varyingWhole(put: Component, property: string): string {
  put.note(
    'missing',
    `"${property}" starts with an expression. Give the "directory" that its files stay in.`,
  );
  return `<${property}>`;
}

function ifTakenOf(put: Component, property: string): Placing['ifTaken'] {
  const strategy = put.take(property)?.toLowerCase() ?? 'fail';
  if (!IF_TAKEN.has(strategy))
    put.note('missing', `"${property}" cannot be ${strategy}. A name that other content has fails the file.`);
  return IF_TAKEN.get(strategy);
}
