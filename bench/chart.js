const { whole } = require('./tables');

const [WIDTH, LEFT, RIGHT, TOP, BAR, GAP] = [760, 230, 80, 48, 18, 16];

/**
 * Horizontal bars in groups, each group to its own scale.
 * @param {string} title
 * @param {{ name: string, bars: { label: string, value: number, colour: string }[] }[]} groups
 */
function barChart(title, groups) {
  const marks = [`<text x="16" y="28" font-size="15" font-weight="bold">${title}</text>`];
  let y = TOP;
  for (const { name, bars } of groups) {
    const longest = Math.max(...bars.map(({ value }) => value));
    marks.push(`<text x="16" y="${y + 12}" font-weight="bold">${name}</text>`);
    for (const { label, value, colour } of bars) {
      const width = Math.round((value / longest) * (WIDTH - LEFT - RIGHT));
      marks.push(
        `<text x="${LEFT - 8}" y="${y + 12}" text-anchor="end">${label}</text>`,
        `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 3}" fill="${colour}"/>`,
        `<text x="${LEFT + width + 6}" y="${y + 12}">${whole(value)}</text>`,
      );
      y += BAR;
    }
    y += GAP;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" role="img" font-family="sans-serif" font-size="12" fill="#1a1c21">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
${marks.join('\n')}
</svg>
`;
}

module.exports = { barChart };
