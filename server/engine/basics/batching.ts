import { setImmediate as nextTurn } from 'timers/promises';

/**
 * Turns a function of many items into a function of one. Items that are asked for together, or while a call
 * is under way, share the next call, and calls never overlap. So code for one file serves thousands at once.
 */
export function batchCalls<Item, Result>(
  most: number,
  many: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  const waiting: Array<{ item: Item; resolve(result: Result): void; reject(error: unknown): void }> = [];
  let working = false;

  async function work(): Promise<void> {
    working = true;
    await nextTurn();
    while (waiting.length > 0) {
      const some = waiting.splice(0, most);
      try {
        const results = await many(some.map(({ item }) => item));
        some.forEach(({ resolve }, n) => resolve(results[n]));
      } catch (error) {
        for (const { reject } of [...some, ...waiting.splice(0)]) reject(error);
      }
    }
    working = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!working) void work();
    });
}

/** Cuts items into runs of at most 500 that weigh about `most`, to work on each run at once. */
export function* slices<Item>(items: Item[], most: number, weigh: (item: Item) => number): Iterable<Item[]> {
  for (let from = 0, to = 0; from < items.length; from = to) {
    for (let weight = 0; to < items.length && to - from < 500 && weight < most;) weight += weigh(items[to++]);
    yield items.slice(from, to);
  }
}

/** Lets only so many pieces of work go on at once. The others wait their turn. */
export function limitConcurrency(
  most: number,
): <T>(work: () => Promise<T>, signal?: AbortSignal) => Promise<T> {
  const waiting = new Set<() => void>();
  let working = 0;
  return async (work, signal) => {
    while (working >= most && !signal?.aborted) {
      await new Promise<void>((wake) => {
        waiting.add(wake);
        signal?.addEventListener('abort', () => wake(), { once: true });
      });
    }
    signal?.throwIfAborted();
    working++;
    try {
      return await work();
    } finally {
      working--;
      for (const wake of waiting) wake();
      waiting.clear();
    }
  };
}
