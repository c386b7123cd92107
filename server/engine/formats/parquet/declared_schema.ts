/** A table format's schema rules over a file's own: it says which columns exist, their names, and their zones. */
import type { ValueType } from '../../../../common/values';
import { refusal } from '../damage';
import type { DeclaredColumn } from '../format';
import { canStore } from './leaf_type';
import type { Leaf, ColumnTree } from './schema';

/** The file's columns that are declared, in the file's order. It changes their leaves' types. */
export function applyDeclaredSchema(trees: ColumnTree[], columns: DeclaredColumn[]): ColumnTree[] {
  const byId = columns.some(({ storedAs }) => typeof storedAs === 'number');
  if (byId && trees.length > 0 && trees.every(({ id }) => id === undefined))
    throw refusal('The table maps its columns by id, but the file has no field ids.');
  const declared = new Map(columns.map((column) => [keyOf(column.storedAs ?? column.name), column]));
  return trees.flatMap((tree) => {
    const column = declared.get(keyOf(byId ? tree.id : tree.name));
    return column ? [{ ...withType(tree, column.type), name: column.name }] : [];
  });
}

/** Names match in any letter case, as in Spark. */
const keyOf = (key?: string | number) => (typeof key === 'string' ? key.toLowerCase() : key);

function withType(tree: ColumnTree, type: ValueType): ColumnTree {
  if (tree.kind === 'leaf') {
    tree.leaf.type = leafTypeUnder(tree.leaf, type);
    return tree;
  }
  if (tree.kind === 'struct' && type.kind === 'struct')
    return { ...tree, children: applyDeclaredSchema(tree.children, type.fields) };
  const [child] = tree.children;
  if (tree.kind === 'list' && type.kind === 'list')
    return { ...tree, children: [withType(child, type.element)] };
  if (child?.kind === 'struct' && type.kind === 'map') {
    const children = child.children.map((member, at) => withType(member, at === 0 ? type.key : type.value));
    return { ...tree, children: [{ ...child, children }] };
  }
  throw refusal(`The column "${tree.name}" is a ${tree.kind} in the file, but not in the table's schema.`);
}

/** A type that the table has widened since stays as stored, and widens when the parts' schemas merge. */
function leafTypeUnder(leaf: Leaf, declared: ValueType): ValueType {
  const { type } = leaf;
  if (type.kind === 'timestamp' && declared.kind === 'timestamp') return { ...type, utc: declared.utc };
  const lacksAnnotation =
    (type.kind === 'bytes' && declared.kind === 'string') ||
    (type.kind === 'integer' && (declared.kind === 'date' || declared.kind === 'timestamp'));
  return lacksAnnotation && canStore(leaf, declared) ? declared : type;
}
