import { setImmediate as nextTurn } from 'timers/promises';

/**
 * Turns a function of many items into a function of one. Items that are asked for together, or while a call
 * is under way, share the next call, and calls never overlap. So code for one file serves thousands at once.
 */
export function batchCalls<Item, Result>(
  max: number,
  callBatch: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  const waiting: Array<{ item: Item; resolve(result: Result): void; reject(error: unknown): void }> = [];
  let working = false;

  async function work(): Promise<void> {
    working = true;
    await nextTurn();
    while (waiting.length > 0) {
      const batch = waiting.splice(0, max);
      try {
        const results = await callBatch(batch.map(({ item }) => item));
        batch.forEach(({ resolve }, n) => resolve(results[n]));
      } catch (error) {
        for (const { reject } of [...batch, ...waiting.splice(0)]) reject(error);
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

/** Splits items into groups of at most 500, each with a total weight of about `max`. */
export function* slices<Item>(items: Item[], max: number, weigh: (item: Item) => number): Iterable<Item[]> {
  for (let from = 0, to = 0; from < items.length; from = to) {
    for (let weight = 0; to < items.length && to - from < 500 && weight < max;) weight += weigh(items[to++]);
    yield items.slice(from, to);
  }
}

/** As `Promise.all` over `items.map(work)`, one slice after the other. */
export async function mapInSlices<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result> | Result,
  max = Infinity,
  weigh: (item: Item) => number = () => 0,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const some of slices(items, max, weigh)) results.push(...(await Promise.all(some.map(work))));
  return results;
}

/** Runs at most `max` tasks at once. The others wait, and start in the order that they came. */
export function limitConcurrency(
  max: number,
): <T>(work: () => Promise<T>, signal?: AbortSignal) => Promise<T> {
  const waiting = new Set<() => void>();
  let working = 0;
  return async (work, signal) => {
    signal?.throwIfAborted();
    if (working < max) working++;
    else
      await new Promise<void>((start, giveUp) => {
        waiting.add(start);
        signal?.addEventListener('abort', () => waiting.delete(start) && giveUp(signal.reason), {
          once: true,
        });
      });
    try {
      signal?.throwIfAborted();
      return await work();
    } finally {
      // The next task takes this one's place.
      const [next] = waiting;
      if (waiting.delete(next)) next();
      else working--;
    }
  };
}
