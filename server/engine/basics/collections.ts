import { setImmediate as nextTurn } from 'timers/promises';

export function sum<Item>(items: Item[], of: (item: Item) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

export function addToGroup<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Yields to the event loop now and then, since a run may have 200,000 files. */
export async function groupBy<Item, Key>(
  items: Item[],
  keyOf: (item: Item) => Key,
): Promise<Map<Key, Item[]>> {
  const groups = new Map<Key, Item[]>();
  for (const [at, item] of items.entries()) {
    const key = keyOf(item);
    addToGroup(groups, key, item);
    if (at % 2000 === 1999) await nextTurn();
  }
  return groups;
}
