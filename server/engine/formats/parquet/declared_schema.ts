/** A table format's schema rules over a file's own: it says which columns exist, their names, and their zones. */
import type { ValueType } from '../../../../common/values';
import { refusal } from '../damage';
import type { DeclaredColumn } from '../format';
import { canStore } from './leaf_type';
import type { Leaf, Shape } from './schema';

/** The file's columns that are declared, in the file's order. It changes their leaves' types. */
export function applyDeclaredSchema(shapes: Shape[], columns: DeclaredColumn[]): Shape[] {
  const byId = columns.some(({ storedAs }) => typeof storedAs === 'number');
  if (byId && shapes.length > 0 && shapes.every(({ id }) => id === undefined))
    throw refusal('The table maps its columns by id, but the file has no field ids.');
  const declared = new Map(columns.map((column) => [keyOf(column.storedAs ?? column.name), column]));
  return shapes.flatMap((shape) => {
    const column = declared.get(keyOf(byId ? shape.id : shape.name));
    return column ? [{ ...withType(shape, column.type), name: column.name }] : [];
  });
}

/** Names match in any letter case, as in Spark. */
const keyOf = (key?: string | number) => (typeof key === 'string' ? key.toLowerCase() : key);

function withType(shape: Shape, type: ValueType): Shape {
  if (shape.kind === 'leaf') {
    shape.leaf.type = leafTypeUnder(shape.leaf, type);
    return shape;
  }
  if (shape.kind === 'struct' && type.kind === 'struct')
    return { ...shape, children: applyDeclaredSchema(shape.children, type.fields) };
  const [child] = shape.children;
  if (shape.kind === 'list' && type.kind === 'list')
    return { ...shape, children: [withType(child, type.element)] };
  if (child?.kind === 'struct' && type.kind === 'map') {
    const children = child.children.map((member, at) => withType(member, at === 0 ? type.key : type.value));
    return { ...shape, children: [{ ...child, children }] };
  }
  throw refusal(`The column "${shape.name}" is a ${shape.kind} in the file, but not in the table's schema.`);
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
