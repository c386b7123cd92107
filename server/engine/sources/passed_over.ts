/** The files that a scan saw and did not take. */
import { formatByName } from '../../../common/formats';
import type { Diagnostic, Remedy } from '../../../common/problem';
import { formatCount, plural } from '../../../common/wording';
import { isArchive } from '../stores/names';

export interface PassedOver {
  count: number;
  /** The first few, those of a known format first. */
  paths: string[];
  /** How many of them `format: all` would take. */
  readable: number;
}

const MOST_NAMED = 10;

export const nonePassedOver = (): PassedOver => ({ count: 0, paths: [], readable: 0 });

/** `isReadable` is false where taking every format would not help. */
export function passOver(passed: PassedOver, path: string, isReadable = true): void {
  const readable = isReadable && (isArchive(path) || formatByName(path) !== undefined);
  passed.paths.splice(readable ? passed.readable++ : passed.paths.length, 0, path);
  passed.paths.length = Math.min(++passed.count, MOST_NAMED);
}

export function addPassedOver(total: PassedOver, { count, paths, readable }: PassedOver): void {
  total.count += count;
  total.readable += readable;
  total.paths = [...total.paths, ...paths].slice(0, MOST_NAMED);
}

/** `filtered`: the user has given a filter, which overrules the format. Unset where nothing was passed over. */
export function passedOverNotice(
  { count, paths, readable }: PassedOver,
  filtered: boolean,
): Diagnostic | undefined {
  if (count === 0) return undefined;
  const more = count > paths.length ? ` and ${formatCount(count - paths.length)} more` : '';
  const remedies: Remedy[] =
    readable > 0 && !filtered
      ? [{ label: 'Take every format', option: 'format', value: 'all' }]
      : [{ label: 'Take files by their names', option: 'filter' }];
  const message = `${plural(count, 'file was', 'files were')} passed over: ${paths.join(', ')}${more}.`;
  return { code: 'passed_over', message, remedies };
}
