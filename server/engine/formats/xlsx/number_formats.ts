/** A cell stores a date or a padded code as a plain number. Only its number format tells what it is. */

export type NumberFormat =
  | { shows: 'number' | 'fraction' | 'date' | 'timestamp' | 'time' | 'duration' }
  /** Digits in a fixed pattern, such as `00000` or `000-00-0000`. */
  | { shows: 'code'; pattern: string };

/** The built-in formats that are no plain numbers (ECMA-376, 18.8.30), with those of East Asia and Thailand. */
const BUILT_IN: Array<[code: string, ids: number[]]> = [
  ['0.00', [2, 4, 7, 8, 9, 10, 39, 40, 43, 44]],
  [
    'y',
    [14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81],
  ],
  ['y h', [22, 77]],
  ['h', [18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80]],
  ['[h]', [46, 79]],
];

export function numberFormatOf(id: number, given?: string): NumberFormat {
  const code = given ?? BUILT_IN.find(([, ids]) => ids.includes(id))?.[0] ?? '';
  const pattern = code.replace(/\\([- ])|"([- ]+)"/g, '$1$2');
  if (/^0[0 -]*0$/.test(pattern)) return { shows: 'code', pattern };
  // What is left of its first section without literals, colours, conditions and locales.
  const [tokens] = code
    .replace(/"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^\]]*\]|general|AM\/PM|A\/P/gi, '')
    .toLowerCase()
    .split(';');
  if (tokens.includes('[')) return { shows: 'duration' };
  const hasTime = /[hs]/.test(tokens);
  if (/[yd]/.test(tokens)) return { shows: hasTime ? 'timestamp' : 'date' };
  if (hasTime || tokens.includes('m')) return { shows: hasTime ? 'time' : 'date' };
  return { shows: /\.[0#]|%/.test(tokens) ? 'fraction' : 'number' };
}
