/** Where a flow's rules and conditions send a file. */
import { posix } from 'path';
import type { Destination, Flow, FolderDestination } from '../../../common/flows';
import { nameAs } from '../outputs/file_names';
import { defaultIndexName, indexNameProblem } from '../plan/index_name';
import { tidyPath } from '../stores/names';
import { compile, derivedUuid, type Scope } from '../transforms/expressions';

export interface Route {
  /** Its position among the flow's destinations. */
  position: number;
  destination: Destination;
  /** The index, or the path in the destination's folder. */
  name: string;
  /** For a merge: the same for the files that may go together. */
  bin?: string;
  problem?: string;
}

/** `name` gives the index of a destination that names none. */
export function routesOf({ destinations }: Flow, scope: Scope, name: string): Route[] {
  return destinations.flatMap((destination, position) => {
    if (destination.when !== undefined && !compile(destination.when).test(scope)) return [];
    const target = { position, destination };
    if (destination.type === 'folder') return { ...target, ...placeIn(destination, scope, position) };
    const index =
      destination.index === undefined ? defaultIndexName(name) : compile(destination.index).evaluate(scope);
    return { ...target, name: index, problem: indexNameProblem(index) };
  });
}

/** A leading slash in the flow's own text means the root's top. One from an attribute is kept, and then refused. */
function pathOf(
  { path: text }: FolderDestination,
  { attributes, now }: Scope,
  changed: Record<string, string>,
): string {
  const path = tidyPath(
    compile(text).evaluate({ attributes: new Map([...attributes, ...Object.entries(changed)]), now }),
  );
  return text.startsWith('/') ? path.slice(1) : path;
}

function placeIn(destination: FolderDestination, scope: Scope, position: number) {
  const filename = scope.attributes.get('filename') ?? '';
  const given = destination.merge?.as === 'zip' ? `${posix.parse(filename).name}.zip` : filename;
  const mark = destination.merge && `-${derivedUuid(scope, `merge ${position}`).slice(-12)}`;
  const name = pathOf(destination, scope, { filename: nameAs(destination, given, mark) });
  if (!mark) return { name, problem: pathProblem(name) };
  // What differs for every file must not keep files apart: the time, the uuid, and a plain ${filename} at the end.
  const same = { uuid: 'uuid', filename: nameAs(destination, given) };
  const alike = (path: string) => pathOf({ ...destination, path }, { ...scope, now: 0 }, same);
  const folder = posix.dirname(alike(destination.path));
  const others = posix.basename(alike(destination.path.replaceAll('${filename}', "${literal('filename')}")));
  // Each merge needs a unique name, or it would collide with an earlier one.
  const isOwn = [mark, scope.attributes.get('uuid') ?? mark].some((part) => name.includes(part));
  const own = posix.join(posix.dirname(name), nameAs({ format: 'original' }, posix.basename(name), mark));
  return { name: isOwn ? name : own, bin: `${folder}/${others}`, problem: pathProblem(name) };
}

export function pathProblem(path: string): string | undefined {
  const leaves = path === '' || posix.isAbsolute(path) || path.split(/[/\\]/).includes('..');
  return leaves
    ? `The path ${JSON.stringify(path)} names no file inside the destination's folder.`
    : undefined;
}
