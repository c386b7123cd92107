const { geometricMean } = require('./measure');

const whole = (value) => Math.round(value).toLocaleString('en');
const decimal = (value) => value.toFixed(2);
const times = (value) => `${decimal(value)}x`;

function table(title, head, rows) {
  const rule = head.map((_, column) => (column === 0 ? '---' : '---:'));
  return `### ${title}\n\n${[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`;
}

/** A row for each result and one for their geometric means. A column is `[heading, valueOf(result), format]`. */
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

/** Columns of results that hold each contender's figures under its name. */
const speedColumn = (heading, name) => [heading, (result) => result.rows / result[name].seconds, whole];
const cpuColumn = (heading, name) => [heading, (result) => result[name].cpu, decimal];
const leadColumn = (heading, ours, theirs) => [
  heading,
  (result) => result[theirs].seconds / result[ours].seconds,
  times,
];

module.exports = { cpuColumn, decimal, leadColumn, shapeTable, speedColumn, table, times, whole };
