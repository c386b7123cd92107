/** Reads JSON text by its tokens, because `JSON.parse` rounds numbers past 2^53. */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;

const tokensOf = (json: string): string[] => json.match(TOKEN) ?? [];
const opens = (token: string) => token === '{' || token === '[';
const closes = (token: string) => token === '}' || token === ']';

/** An object's members, each value as JSON text. */
export function membersOf(json: string): Map<string, string> {
  const tokens = tokensOf(json);
  const members = new Map<string, string>();
  let depth = 0;
  let keyAt = 1;
  tokens.forEach((token, at) => {
    if (depth === 1 && (token === ',' || token === '}') && at > keyAt) {
      members.set(JSON.parse(tokens[keyAt]), tokens.slice(keyAt + 2, at).join(''));
      keyAt = at + 1;
    }
    depth += Number(opens(token)) - Number(closes(token));
  });
  return members;
}

export function indent(json: string): string {
  const tokens = tokensOf(json);
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(depth)}`;
  const spaced = tokens.map((token, at) => {
    depth += Number(opens(token)) - Number(closes(token));
    if (opens(token)) return closes(tokens[at + 1]) ? token : token + newLine();
    if (closes(token)) return opens(tokens[at - 1]) ? token : newLine() + token;
    if (token === ',') return token + newLine();
    return token === ':' ? ': ' : token;
  });
  return spaced.join('');
}
