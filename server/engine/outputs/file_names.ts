import { TABLE_ENDING } from '../../../common/formats';
import type { Output } from '../../../common/outputs';

const ANY_ENDING = /(?<=.)\.\w+(\.gz|\.zst)?$/;

/** A file's name in the output format. `mark` goes before its ending. */
export function nameAs({ format, compression }: Output, name: string, mark = ''): string {
  const ending = (format === 'original' ? ANY_ENDING : TABLE_ENDING).exec(name)?.[0] ?? '';
  const stem = name.slice(0, name.length - ending.length);
  if (format === 'original') return stem + mark + ending;
  const newEnding = `.${format}${format === 'ndjson' && compression === 'gzip' ? '.gz' : ''}`;
  // A rule may have given it that ending already.
  return (stem.endsWith(newEnding) ? stem.slice(0, -newEnding.length) : stem) + mark + newEnding;
}
