/** A file's columns as edits leave them. No value is touched here. */
import { Problem } from '../../../../common/problem';
import { elementType, type Column } from '../../../../common/values';
import { membersOf, place, unshadowed, type Constant } from '../../columns/schema';
import { columnsNamedBy, leavesOut, type Edit, type Filter } from '../../sources/processing';
import { deriveConstant, withElementType } from './derive';
import { masked, maskerOf } from './mask';
import { expectReachable } from './reachable';
import type { View } from './view';

export interface Edited {
  views: View[];
  /** Each with its column and that column's parents, as the earlier edits left them. */
  filters: Array<{ filter: Filter; lineage: View[] }>;
}

export function viewsOf(columns: Column[]): View[] {
  return columns.map((column, position) => {
    const inner = elementType(column.type);
    return { ...column, position, members: inner.kind === 'struct' ? viewsOf(inner.fields) : undefined };
  });
}

export function columnOf({ name, type, fitsLong, inferred, reformatted, members }: View): Column {
  const marks = {
    ...(fitsLong && { fitsLong }),
    ...(inferred && { inferred }),
    ...(reformatted && { reformatted }),
  };
  const struct = members && ({ kind: 'struct', fields: members.map(columnOf) } as const);
  return { name, type: struct ? withElementType(type, struct) : type, ...marks };
}

export interface ViewOrigin {
  view: View;
  /** Its address after the edits, and among the file's own columns. */
  address: string;
  source: string;
}

/** Each view that comes from one of the file's `columns`, at any depth. */
export function originsOf(views: View[], columns: Column[], parent?: ViewOrigin): ViewOrigin[] {
  const sources = place(columns, parent?.source);
  return place(views, parent?.address).flatMap(({ address }, at) => {
    const view = views[at];
    if (view.position === undefined) return [];
    const { type, address: source } = sources[view.position];
    const origin = { view, address, source };
    return [origin, ...(view.members ? originsOf(view.members, membersOf(type) ?? [], origin) : [])];
  });
}

/** What these paths name inside a column. */
const pathsInside = ({ name, members }: View, paths: string[]) =>
  paths.flatMap((path) => (members && path.startsWith(`${name}.`) ? path.slice(name.length + 1) : []));

/** The column with this path, after the structs that lead to it. Empty when there is none. */
export function pathTo(views: View[], path: string): View[] {
  const own = views.find(({ name }) => name === path);
  if (own) return [own];
  for (const view of views) {
    const rest = pathsInside(view, [path]).flatMap((inner) => pathTo(view.members ?? [], inner));
    if (rest.length > 0) return [view, ...rest];
  }
  return [];
}

function select(views: View[], paths: string[]): View[] {
  return views.flatMap((view) => {
    if (paths.includes(view.name)) return view;
    const members = select(view.members ?? [], pathsInside(view, paths));
    return members.length > 0 ? { ...view, members } : [];
  });
}

function change(views: View[], paths: string[], to: (view: View, siblings: View[]) => View | []): View[] {
  return views.flatMap((view) => {
    if (paths.includes(view.name)) return to(view, views);
    const inner = pathsInside(view, paths);
    return inner.length > 0 ? { ...view, members: change(view.members ?? [], inner, to) } : view;
  });
}

const droppingEmpty = (view: View): View => ({
  ...view,
  json: view.json === '""' ? undefined : view.json,
  members: view.members?.map(droppingEmpty),
  dropsEmpty: true,
});

const taken = (name: string, remedy: string) =>
  new Problem('bad_source', `there is a column "${name}" already: ${remedy}`);

function after(edit: Exclude<Edit, Filter>, views: View[]): View[] {
  switch (edit.kind) {
    case 'select':
      return select(views, edit.columns);
    case 'drop':
      return change(views, edit.columns, () => []);
    case 'drop_empty':
      return edit.columns.length > 0 ? change(views, edit.columns, droppingEmpty) : views.map(droppingEmpty);
    case 'rename':
      return change(views, [edit.column], (view, siblings) => {
        if (siblings.some((other) => other.name === edit.name && other.name !== view.name))
          throw taken(edit.name, 'drop or rename that one first');
        return { ...view, name: edit.name };
      });
    case 'mask': {
      const mask = maskerOf(edit);
      return change(views, edit.columns, (view) => masked(view, mask));
    }
    case 'add':
      return add(views, edit.constant, edit.replace);
  }
}

/** A dotted name and a struct's member of that path are one field to an index. */
function add(views: View[], constant: Constant, replace: boolean): View[] {
  const { name } = constant;
  if (!replace && pathTo(views, name).length > 0) throw taken(name, 'choose another name, or set "replace"');
  const others = views.filter((view) => view.name !== name);
  if (pathTo(others, name).length === 0) return [...others, constant];
  return change(others, [name], (member) => deriveConstant(member, constant));
}

/** A column that is not there is passed over, since other files of a data set may have it. */
export function applyEdits(columns: Column[], constants: Constant[], edits: Edit[]): Edited {
  const edited: Edited = { views: [...viewsOf(columns), ...unshadowed(constants, columns)], filters: [] };
  for (const edit of edits) {
    if (leavesOut(edit) && edit.kind !== 'select') {
      const paths = columnsNamedBy(edit);
      const missing = paths.filter((path) => pathTo(edited.views, path).length === 0);
      if (missing.length > 0) expectReachable(edited.views.map(columnOf), missing, paths);
    }
    if (edit.kind !== 'filter') edited.views = after(edit, edited.views);
    else {
      const { views } = edited;
      const asSeen = edit.operator === 'is empty' ? change(views, [edit.column], droppingEmpty) : views;
      edited.filters.push({ filter: edit, lineage: pathTo(asSeen, edit.column) });
    }
  }
  return edited;
}
