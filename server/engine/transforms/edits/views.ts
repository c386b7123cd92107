/** A file's columns as edits leave them. No value is touched here. */
import { Problem } from '../../../../common/problem';
import { elementType, type Column, type ValueType } from '../../../../common/values';
import { membersOf, place, type Constant } from '../../columns/schema';
import type { Edit, Filter } from '../../sources/processing';

export interface View extends Constant {
  /** Its place among its siblings in the file. Unset for a constant. */
  position?: number;
  /** Of a struct, also where it sits in lists. They take the place of those in `type`. */
  members?: View[];
  dropsEmpty?: boolean;
}

export interface Edited {
  views: View[];
  /** Each with its column and that column's parents, as the earlier edits left them. */
  filters: Array<{ filter: Filter; lineage: View[] }>;
}

function viewsOf(columns: Column[]): View[] {
  return columns.map((column, position) => {
    const inner = elementType(column.type);
    return { ...column, position, members: inner.kind === 'struct' ? viewsOf(inner.fields) : undefined };
  });
}

export function columnOf({ name, type, fitsLong, inferred, members }: View): Column {
  const rebuilt = (outer: ValueType, fields: Column[]): ValueType =>
    outer.kind === 'list'
      ? { kind: 'list', element: rebuilt(outer.element, fields) }
      : { kind: 'struct', fields };
  const marks = { ...(fitsLong && { fitsLong }), ...(inferred && { inferred }) };
  return { name, type: members ? rebuilt(type, members.map(columnOf)) : type, ...marks };
}

/** Where the edited columns at these addresses are among the file's own `columns`. */
export function addressesBefore(views: View[], columns: Column[], addresses: string[] = []): string[] {
  const visit = (edited: View[], own: Column[], editedParent?: string, ownParent?: string): string[] => {
    const placed = place(own, ownParent);
    return place(edited, editedParent).flatMap(({ address }, at) => {
      const { position, members } = edited[at];
      const source = position === undefined ? undefined : placed[position];
      if (source && members) return visit(members, membersOf(source.type) ?? [], address, source.address);
      return source && addresses.includes(address) ? source.address : [];
    });
  };
  return addresses.length > 0 ? visit(views, columns) : [];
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

function expectFree(name: string, siblings: View[], remedy: string): void {
  if (siblings.some((sibling) => sibling.name === name)) {
    throw new Problem('bad_source', `there is a column "${name}" already: ${remedy}`);
  }
}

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
        if (view.name !== edit.name) expectFree(edit.name, siblings, 'drop or rename that one first');
        return { ...view, name: edit.name };
      });
    case 'add':
      if (!edit.replace) expectFree(edit.constant.name, views, 'choose another name, or set "replace"');
      return [...views.filter(({ name }) => name !== edit.constant.name), edit.constant];
  }
}

/** A column that is not there is passed over, since other files of a data set may have it. */
export function applyEdits(columns: Column[], constants: Constant[], edits: Edit[]): Edited {
  const unshadowed = constants.filter(({ name }) => !columns.some((column) => column.name === name));
  const edited: Edited = { views: [...viewsOf(columns), ...unshadowed], filters: [] };
  for (const edit of edits) {
    if (edit.kind !== 'filter') edited.views = after(edit, edited.views);
    else {
      const { views } = edited;
      const asSeen = edit.operator === 'is empty' ? change(views, [edit.column], droppingEmpty) : views;
      edited.filters.push({ filter: edit, lineage: pathTo(asSeen, edit.column) });
    }
  }
  return edited;
}
