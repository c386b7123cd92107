/** @import { Figures, Task } from './types' */

/**
 * Adds `seconds` to what `work` returns.
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<T & { seconds: number }>}
 */
async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { ...result, seconds: (performance.now() - started) / 1000 };
}

/**
 * @param {number[]} values
 * @param {number} share
 */
function percentile(values, share) {
  const sorted = [...values].sort((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  return (sorted[Math.floor(position)] + sorted[Math.ceil(position)]) / 2;
}

/** @param {number[]} values */
const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/**
 * Runs every task once a round, each round led by another, and returns the medians of each task's figures.
 * @param {string} label
 * @param {Record<string, Task>} tasks
 * @param {number} rounds
 */
async function interleaved(label, tasks, rounds) {
  const names = Object.keys(tasks);
  /** @type {Record<string, Figures[]>} */
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      const result = await tasks[name]();
      console.error(`${label}, round ${round + 1}, ${name}: ${result.seconds.toFixed(2)} s`);
      results[name].push(result);
    }
  }
  /** @type {(all: Figures[]) => Figures} */
  const medians = (all) => {
    const figures = Object.keys(all[0]).filter((key) => typeof all[0][key] === 'number');
    return Object.fromEntries(
      figures.map((key) => [
        key,
        percentile(
          all.map((one) => one[key]),
          0.5,
        ),
      ]),
    );
  };
  return Object.fromEntries(names.map((name) => [name, medians(results[name])]));
}

module.exports = { geometricMean, interleaved, percentile, timed };
