/** Turns the footer's flat list of schema elements into columns, each with its definition and repetition levels. */
import type { ParquetType } from 'hyparquet';
import type { Limits } from '../../../../common/limits';
import type { Column, ValueType } from '../../../../common/values';
import { check, refusal } from '../damage';
import { ConvertedTypes, FieldRepetitionTypes, ParquetTypes } from './hyparquet';
import { leafType, LOGICAL, type Storage } from './leaf_type';
import type { Struct } from './thrift';

export interface Levels {
  /** How many fields on the way here may be absent, and how many of those repeat. */
  definition: number;
  repetition: number;
}

interface SchemaPosition extends Levels {
  path: string[];
  /** The repeated fields on the way here, outermost first. */
  lists: Struct[];
}

/** A stored column. */
export interface Leaf extends Storage, SchemaPosition {
  /** Its chunk's position in each row group. */
  index: number;
  element: Struct;
  type: ValueType;
}

/** A value at any depth. It is there, and not null, where the definition level reaches `definition`. */
export type ColumnTree = { name: string; id?: number; definition: number } & (
  | { kind: 'leaf'; leaf: Leaf }
  /** A list has one child. So has a map: the struct of key and value. */
  | { kind: 'struct' | 'list' | 'map'; children: ColumnTree[] }
);

interface SchemaNode extends Levels {
  name: string;
  element: Struct;
  repeated: boolean;
  children: SchemaNode[];
  leaf?: Leaf;
}

const WIDTHS: Partial<Record<ParquetType, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
  BYTE_ARRAY: 0,
};

export function readSchema(list: Iterable<Struct>, limits: Limits): { trees: ColumnTree[]; leaves: Leaf[] } {
  const elements = list[Symbol.iterator]();
  const leaves: Leaf[] = [];
  let ends = 0;
  const tooDeep = () => refusal(`The columns nest deeper than the limit of ${limits.depth} levels (depth).`);

  function next(): Struct {
    const { done, value } = elements.next();
    check(!done, 'the schema ends early');
    return value;
  }

  function childrenOf(element: Struct, above: SchemaPosition): SchemaNode[] {
    // A list or a map takes two elements.
    if (above.path.length > 2 * limits.depth + 1) throw tooDeep();
    const children = [];
    for (let left = element.int(5) ?? 0; left > 0; left--) children.push(nodeOf(next(), above));
    return children;
  }

  function nodeOf(element: Struct, above: SchemaPosition): SchemaNode {
    const name = element.text(4);
    const presence = FieldRepetitionTypes[element.int(3) ?? 0];
    check(name !== undefined && presence, 'a field has no name or no repetition');
    const repeated = presence === 'REPEATED';
    const place = {
      path: [...above.path, name],
      lists: repeated ? [...above.lists, element] : above.lists,
      definition: above.definition + Number(presence !== 'REQUIRED'),
      repetition: above.repetition + Number(repeated),
    };
    const node: SchemaNode = { name, element, repeated, children: childrenOf(element, place), ...place };
    if (node.children.length > 0) return node;
    if (++ends > limits.columns) {
      throw refusal(`The file has more columns than the limit of ${limits.columns} (columns).`);
    }
    if (element.has(1)) {
      const storage = storageOf(element);
      check(storage.width <= limits.pageBytes, 'a value would not fit in a page');
      node.leaf = {
        index: leaves.length,
        element,
        type: leafType(element, storage),
        ...storage,
        ...place,
      };
      leaves.push(node.leaf);
    }
    return node;
  }

  const trees = childrenOf(next(), { path: [], lists: [], definition: 0, repetition: 0 }).map(fieldTree);
  check(elements.next().done, 'the schema has fields that belong nowhere');
  if (trees.some((tree) => depthOf(tree) > limits.depth)) throw tooDeep();
  return { trees, leaves };
}

function storageOf(element: Struct): Storage {
  const physical = ParquetTypes[element.count(1, "a column's type")];
  check(physical, 'a column has an unknown type');
  const width = WIDTHS[physical] ?? element.count(2, "a column's length");
  check(width > 0 || physical === 'BYTE_ARRAY', 'a column of fixed length has no length');
  return { physical, width };
}

/** A field that repeats outside any list or map is a list by itself, and never null. */
function fieldTree(node: SchemaNode): ColumnTree {
  const { name, repeated, definition } = node;
  const tree = valueTree(node);
  const id = node.element.int(9);
  return repeated
    ? { kind: 'list', name, id, definition: definition - 1, children: [tree] }
    : { ...tree, id };
}

/** One occurrence of a field. */
function valueTree(node: SchemaNode): ColumnTree {
  const { name, definition, leaf, children } = node;
  if (leaf) return { kind: 'leaf', name, definition, leaf };
  const [entry] = children;
  const collection = children.length === 1 && entry.repeated && collectionOf(node.element);
  if (!collection) return structTree(node);
  if (collection === 'map' && entry.children.length === 2) {
    return { kind: 'map', name, definition, children: [structTree(entry)] };
  }
  // The format's rules for older writers, who let the repeated field be the element. A map with no values
  // comes here too, and is the list of its keys.
  const wrapsElement =
    entry.children.length === 1 &&
    !(entry.children[0].repeated && collectionOf(entry.element)) &&
    entry.name !== 'array' &&
    entry.name !== `${name}_tuple`;
  const element = wrapsElement ? fieldTree(entry.children[0]) : valueTree(entry);
  return { kind: 'list', name, definition, children: [element] };
}

function structTree({ name, definition, children }: SchemaNode): ColumnTree {
  return { kind: 'struct', name, definition, children: children.map(fieldTree) };
}

function collectionOf(element: Struct): 'list' | 'map' | undefined {
  const logical = element.struct(10);
  const converted = ConvertedTypes[element.int(6) ?? -1];
  if (logical?.has(LOGICAL.list) || converted === 'LIST') return 'list';
  if (logical?.has(LOGICAL.map) || converted === 'MAP' || converted === 'MAP_KEY_VALUE') return 'map';
}

function depthOf(tree: ColumnTree): number {
  if (tree.kind === 'leaf') return 0;
  const deepest = tree.children.reduce((max, child) => Math.max(max, depthOf(child)), 0);
  return tree.kind === 'map' ? deepest : deepest + 1;
}

export function leavesOf(tree: ColumnTree): Leaf[] {
  return tree.kind === 'leaf' ? [tree.leaf] : tree.children.flatMap(leavesOf);
}

export function columnOf(tree: ColumnTree, fitsLong: (leaf: Leaf) => boolean): Column {
  let inner = tree;
  while (inner.kind === 'list') [inner] = inner.children;
  const column = { name: tree.name, type: typeOf(tree, fitsLong) };
  return inner.kind === 'leaf' && fitsLong(inner.leaf) ? { ...column, fitsLong: true } : column;
}

function typeOf(tree: ColumnTree, fitsLong: (leaf: Leaf) => boolean): ValueType {
  if (tree.kind === 'leaf') return tree.leaf.type;
  // A group with no fields stores nothing, not even whether it is there.
  if (leavesOf(tree).length === 0) return { kind: 'null' };
  const fields = tree.children.map((child) => columnOf(child, fitsLong));
  if (tree.kind === 'struct') return { kind: 'struct', fields };
  const [{ type }] = fields;
  return tree.kind === 'map' && type.kind === 'struct'
    ? { kind: 'map', key: type.fields[0].type, value: type.fields[1].type }
    : { kind: 'list', element: type };
}
