/** A first line of text over text passes for a header. Among the parts of one export, the others can disprove it. */
import type { Diagnostic, Notice } from '../../../common/problem';
import type { Column } from '../../../common/values';
import { addToGroup } from '../basics/collections';
import type { Entry, Part } from '../sources/entry';

interface OpenedFile {
  owner: { entry: Entry };
  part: Part;
  schema: Column[];
  notices?: Notice[];
}

const isAssumed = ({ notices = [] }: OpenedFile) =>
  notices.some((notice) => typeof notice !== 'string' && notice.code === 'header_assumed');

const isWithin = (some: Column[], all: Column[]) =>
  some.every((column) => all.some(({ name }) => name === column.name));

/** A data set's parts, or files of one width whose paths differ only in numbers. */
const exportOf = ({ owner: { entry }, schema }: OpenedFile) =>
  entry.dataSet ? entry : `${schema.length} ${entry.path.replace(/[\da-f-]{36}|\d+/g, '0')}`;

/** Columns that come or go from part to part are no reason for doubt. */
export function* differingHeaders<File extends OpenedFile>(files: File[]): Iterable<[File, Diagnostic]> {
  if (!files.some(isAssumed)) return;
  const exports = new Map<Entry | string, File[]>();
  for (const file of files) addToGroup(exports, exportOf(file), file);
  for (const parts of exports.values()) {
    const [{ schema: first }] = parts;
    if (parts.every(({ schema }) => schema === first || isWithin(schema, first) || isWithin(first, schema)))
      continue;
    const problem: Diagnostic = {
      code: 'ambiguous_input',
      message:
        'The parts begin with different first lines, so those could be data and not the names of the columns.',
      remedies: [
        { label: 'The first row is data', option: 'header', value: false },
        { label: 'The first row has the names', option: 'header', value: true },
      ],
    };
    for (const file of parts.filter(isAssumed)) yield [file, problem];
  }
}
