const { geometricMean } = require('./measure');

/** @import { Column, Race } from './types' */

/** @param {number} value */
const whole = (value) => Math.round(value).toLocaleString('en');
/** @param {number} value */
const decimal = (value) => value.toFixed(2);
/** @param {number} value */
const times = (value) => `${decimal(value)}x`;

/**
 * @param {string} title
 * @param {string[]} head
 * @param {string[][]} rows
 */
function table(title, head, rows) {
  const rule = head.map((_, column) => (column === 0 ? '---' : '---:'));
  return `### ${title}\n\n${[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`;
}

/**
 * A row for each result and one for their geometric means.
 * @param {string} title
 * @param {Race[]} results
 * @param {Column[]} columns
 */
function shapeTable(title, results, columns) {
  const rows = results.map((result) => [
    `${result.shape} (${whole(result.rows)} rows)`,
    ...columns.map(([, valueOf, format]) => format(valueOf(result))),
  ]);
  const means = columns.map(([, valueOf, format]) => `**${format(geometricMean(results.map(valueOf)))}**`);
  return table(
    title,
    ['Data', ...columns.map(([heading]) => heading)],
    [...rows, ['**Geometric mean**', ...means]],
  );
}

/** @type {(heading: string, name: string) => Column} */
const speedColumn = (heading, name) => [heading, ({ rows, figures }) => rows / figures[name].seconds, whole];
/** @type {(heading: string, name: string) => Column} */
const cpuColumn = (heading, name) => [heading, ({ figures }) => figures[name].cpu, decimal];
/** @type {(heading: string, ours: string, theirs: string) => Column} */
const leadColumn = (heading, ours, theirs) => [
  heading,
  ({ figures }) => figures[theirs].seconds / figures[ours].seconds,
  times,
];

module.exports = { cpuColumn, decimal, leadColumn, shapeTable, speedColumn, table, times, whole };
