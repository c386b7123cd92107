/** Reports as text for a terminal. */
import { textOf, type Diagnostic } from '../../common/problem';
import type { Written } from '../../common/outputs';
import type { Field, Preview, PreviewFile } from '../../common/plan';
import {
  CHANGE_COUNT_NAMES,
  CHANGE_COUNTS,
  NOTE_TEXT,
  type FileReport,
  type RunReport,
  type UndoReport,
} from '../../common/report';
import { typeName } from '../../common/values';
import {
  changesText,
  formatBytes,
  formatCount,
  outlookOf,
  plural,
  shardsText,
  shorten,
} from '../../common/wording';
import { withFlags } from './remedies';

const FILES_SHOWN = 50;
const DOCUMENTS_SHOWN = 10;
const DOCUMENT_CHARACTERS = 1000;

/** A name or a value may hold control characters, which a terminal would obey. */
export function printable(text: string): string {
  return text.replace(
    /\p{Cc}/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** Prints the report as JSON, or else its lines. */
export function print(json: boolean | undefined, report: object, lines: () => string[]): void {
  console.info(json ? JSON.stringify(report, null, 2) : lines().map(printable).join('\n'));
}

export function table(rows: string[][]): string[] {
  const widths = rows[0].map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column].length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(Math.min(widths[column], 60)))
      .join('  ')
      .trimEnd(),
  );
}

function placesOf({ count, lines = [] }: FileReport['reasons'][number]): string {
  const more = count > lines.length ? ', …' : '';
  return lines.length > 0 ? ` (${count === 1 ? 'line' : 'lines'} ${lines.join(', ')}${more})` : '';
}

type FileDetails = Pick<
  FileReport,
  'reason' | 'diagnostic' | 'reasons' | 'notes' | 'notices' | 'suggestions'
>;

export function detailLines(file: FileDetails): string[] {
  const { reason, diagnostic, reasons, notes, notices = [], suggestions = [] } = file;
  return [
    ...(reason ? [withFlags(diagnostic ?? reason)] : []),
    ...notices.map((text) => withFlags(suggestions.find((each) => textOf(each) === text) ?? text)),
    ...reasons.map((group) => `${formatCount(group.count)} rejected${placesOf(group)}: ${group.reason}`),
    ...notes.map((note) => `${note.field}: ${formatCount(note.count)} ${NOTE_TEXT[note.kind]}`),
  ].map((line) => `  ${line}`);
}

export function writtenLine({ path, files, rows, bytesBefore, bytesAfter }: Written): string {
  const facts = [
    rows !== undefined && plural(rows, 'row'),
    files !== 1 && plural(files, 'partition'),
    `${formatBytes(bytesBefore)} before`,
    `${formatBytes(bytesAfter)} after`,
  ];
  return `${path}: ${facts.filter(Boolean).join(', ')}`;
}

function fileLines(file: FileReport): string[] {
  const counts = [
    plural(file.rows, 'row'),
    `${formatCount(file.created)} created`,
    file.updated > 0 && `${formatCount(file.updated)} updated`,
    `${formatCount(file.existing)} already there`,
    file.filtered > 0 && `${formatCount(file.filtered)} filtered out`,
    ...CHANGE_COUNT_NAMES.map((name) => file[name] && `${formatCount(file[name])} ${CHANGE_COUNTS[name]}`),
    `${formatCount(file.rejected)} rejected`,
    file.removed !== undefined && `${plural(file.removed, 'old row')} removed`,
  ];
  return [
    `${file.path} -> ${file.index}: ${file.status} (${counts.filter(Boolean).join(', ')})`,
    ...(file.twin ? [`  It is a copy of ${file.twin}, whose rows these are.`] : []),
    ...detailLines(file),
  ];
}

function nextStep({ run, flow, status, totals }: RunReport): string[] {
  const [see, send] = [
    `See the rows: parquet-ingest rejected ${run}`,
    `Send them again: parquet-ingest retry ${run}`,
  ];
  if (!flow && (status === 'paused' || status === 'cancelled'))
    return [`To go on, give the same command again, or: parquet-ingest resume ${run}`];
  return totals.rejected === 0 ? [] : flow ? [see] : [see, send];
}

export const passedOverLines = (notice?: Diagnostic) => (notice ? [`Note: ${withFlags(notice)}`] : []);

function syncLines({ sync, totals, indices: [index], proofs }: RunReport): string[] {
  if (!sync || proofs.length === 0) return [];
  const { removed, drifted, swapped, notices } = sync;
  const counts = { added: totals.created, changed: totals.updated, removed, unchanged: totals.existing };
  return [
    swapped
      ? `${index} now leads to ${swapped.index}${swapped.previous ? `; ${swapped.previous} is kept for an undo` : ''}`
      : `${index}: ${changesText(counts, 'done')}`,
    ...(drifted > 0 ? [`Something else had edited or deleted ${plural(drifted, 'document')}.`] : []),
    ...notices.map(withFlags),
  ];
}

export function runLines(report: RunReport): string[] {
  // Every file that needs attention is shown, however many there are.
  const shown = report.files.filter((file, n) => n < FILES_SHOWN || file.status !== 'loaded');
  const more = report.files.length - shown.length;
  return [
    ...shown.flatMap(fileLines),
    ...(more > 0 ? [`… and ${plural(more, 'more file')}, all loaded`] : []),
    ...passedOverLines(report.passedOver),
    ...syncLines(report),
    ...report.proofs.map(
      ({ index, expected, found, count }) =>
        `${index}: ${formatCount(found)} of ${plural(expected, 'row')} verified; the index holds ${plural(count, 'document')}`,
    ),
    `Run ${report.run} ${report.status}${report.reason ? `: ${withFlags(report.diagnostic ?? report.reason)}` : ''}`,
    ...nextStep(report),
  ];
}

export function undoLimits(report: UndoReport): string[] {
  const { overwritten, changedSince, replaced, shared, missing, deleted, alias } = report;
  return [
    alias && `The alias ${alias.name} ${alias.index ? `goes back to ${alias.index}` : 'is removed'}.`,
    overwritten && `The overwriting of ${plural(overwritten, 'document')} cannot be taken back.`,
    changedSince &&
      `${plural(changedSince, 'document has', 'documents have')} been written again since, and will stay.`,
    shared &&
      `${plural(shared, 'document')} will stay, as another run counts on them for a copy of the file.`,
    missing && `${plural(missing, 'document')} that it created had gone from the index already.`,
    deleted && `${plural(deleted, 'document')} that it deleted will not come back.`,
    replaced && `${plural(replaced, 'old row')} that it replaced will not come back.`,
  ].filter((line) => typeof line === 'string');
}

function fieldRows(fields: Field[], depth = 0): string[][] {
  return fields.flatMap((field) => {
    const name = field.name === field.column ? field.name : `${field.name} (was "${field.column}")`;
    const why = [field.reason, field.renamed].filter(Boolean).join(' ');
    const row = [
      '  '.repeat(depth + 1) + name,
      typeName(field.type),
      field.include ? field.mapping.type : 'left out',
      why,
    ];
    return [row, ...fieldRows(field.fields ?? [], depth + 1)];
  });
}

function outlookText({ rows, outlook }: PreviewFile): string {
  const more = outlook?.diagnostic
    ? `It will be held. ${withFlags(outlook.diagnostic)}`
    : outlook && outlookOf(rows, outlook);
  return more ? `${plural(rows, 'row')}. ${more}` : plural(rows, 'row');
}

export function previewLines({ plans, passedOver }: Preview): string[] {
  const lines = plans.flatMap(
    ({
      key,
      plan,
      target,
      shards,
      files,
      fileCount,
      rows,
      documents,
      warnings,
      notices,
      suggestions,
      problems,
    }) => [
      `Index ${plan?.index ?? key}${target === 'unknown' ? '' : ` (${target.replace(/_/g, ' ')})`}: ${plural(rows, 'row')} from ${plural(fileCount, 'file')}`,
      ...files
        .slice(0, FILES_SHOWN)
        .map((file) => `  ${file.path}: ${withFlags(file.diagnostic ?? file.problem ?? outlookText(file))}`),
      ...(shards ? [`  ${shardsText(shards)}`] : []),
      ...problems.map((problem) => `  Problem: ${withFlags(problem)}`),
      ...warnings.map((warning) => `  Warning: ${warning}`),
      ...[...notices, ...suggestions].map((notice) => `  Note: ${withFlags(notice)}`),
      ...(plan ? ['', ...table([['  FIELD', 'TYPE', 'MAPPING', 'WHY'], ...fieldRows(plan.fields)])] : []),
      '',
      ...documents.slice(0, DOCUMENTS_SHOWN).map((text) => `  ${shorten(text, DOCUMENT_CHARACTERS)}`),
      '',
    ],
  );
  return [...lines, ...passedOverLines(passedOver)];
}
