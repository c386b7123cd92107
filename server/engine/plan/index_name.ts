import { TABLE_ENDING } from '../../../common/formats';
import { Problem } from '../../../common/problem';

const MAX_BYTES = 255;
/** OpenSearch takes other white space and control characters, but nobody could type such a name. */
const FORBIDDEN = /[\\/*?"<>|,#:\s\p{Cc}\p{Cs}]/u;
const FORBIDDEN_RUNS = new RegExp(`(?:${FORBIDDEN.source}|\\$\\{)+`, 'gu');

/** The file's name before its format's ending, in lower case, made legal. A leading dot stays, so that it is refused. */
export function defaultIndexName(entryName: string): string {
  const stem = entryName.replace(TABLE_ENDING, '').toLowerCase().split('.parquet')[0];
  const characters = [...stem.replace(FORBIDDEN_RUNS, '_').replace(/^[_+-][_+.-]*/, '')];
  while (Buffer.byteLength(characters.join('')) > MAX_BYTES) characters.pop();
  return characters.join('') || 'data';
}

export const isExpression = (name: string) => name.includes('${');

/** A name that passes stands for one index, alias or data stream: never a pattern, a list or date math. */
export function indexNameProblem(name: string): string | undefined {
  if (name === '') return 'The index name is empty.';
  const rule = brokenRule(name);
  return rule && `The index name ${JSON.stringify(name)} ${rule}.`;
}

export function expectIndexName(name: string): void {
  const problem = indexNameProblem(name);
  if (problem) throw new Problem('invalid', problem);
}

function brokenRule(name: string): string | undefined {
  if (isExpression(name)) return 'must not hold "${"';
  if (name.startsWith('.')) return 'starts with a dot, which is kept for system and hidden indices';
  if (/^[_+-]/.test(name)) return `must not start with "${name[0]}"`;
  const forbidden = FORBIDDEN.exec(name)?.[0];
  if (forbidden) return `must not hold ${forbidden === ' ' ? 'a space' : JSON.stringify(forbidden)}`;
  if (name !== name.toLowerCase()) return 'must be in lower case';
  return Buffer.byteLength(name) > MAX_BYTES ? `is longer than ${MAX_BYTES} bytes` : undefined;
}
