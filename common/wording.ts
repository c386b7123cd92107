/** Numbers and names in sentences, alike in the engine, on the command line and in the panel. */
import type { Outlook, Shards } from './plan';

/** Not by `Intl`, whose first use would slow the start of every command. */
export const formatCount = (count: number) => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

const BYTE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${BYTE_UNITS[power]}`;
}

/** How the command line spells an option. */
export const flagOf = (option: string) =>
  `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const shorten = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** What a load would do with a file, where that is not simply to load it or to hold it. */
export function outlookOf(rows: number, { action, newRows, oldRows, twin }: Outlook): string | undefined {
  if (action === 'load_end') return `It has grown, and only ${plural(newRows, 'new row')} will load.`;
  if (action === 'replace') return `It will replace ${plural(oldRows, 'old row')}.`;
  if (action === 'skip') return `Its rows are in the index already${twin ? `, from its copy ${twin}` : ''}.`;
  return action === 'load' && newRows < rows
    ? `The index lacks only ${formatCount(newRows)} of its rows.`
    : undefined;
}

export const shardsText = ({ count, reason }: Shards) =>
  `Shards: ${count ?? 'left to the cluster'}. ${reason}`;

/** What appending a changed file does, by where its ids come from and what is done with one that is taken. */
export const APPEND_LABELS = {
  derived: 'Add all its rows, and keep the old ones too',
  create: 'Add only rows with new ids, and leave the others as they are',
  index: 'Overwrite rows of the same id, add new ones, and keep the rest',
};

/** What a sync would do, or did. */
export function changesText(
  counts: Record<'added' | 'changed' | 'removed' | 'unchanged', number>,
  tense: 'foreseen' | 'done',
): string {
  const words = tense === 'done' ? ['added', 'changed', 'removed'] : ['to add', 'to change', 'to remove'];
  return [counts.added, counts.changed, counts.removed, counts.unchanged]
    .map((count, n) => `${formatCount(count)} ${words[n] ?? 'unchanged'}`)
    .join(', ');
}
