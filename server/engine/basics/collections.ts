import { setImmediate as nextTurn } from 'timers/promises';

export function sum<Item>(items: Item[], of: (item: Item) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

/** For short lists that are kept for each file of a run: `push` would reserve room for 16 more items. */
export const appended = <Item>(items: Item[], item: Item) => items.concat([item]);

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

/** The key's value. Where there is none, it is made and stored first. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/** Binary search: how many of the first positions pass a test that, once failed, fails for all later ones. */
export function partitionPoint(length: number, passes: (at: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
