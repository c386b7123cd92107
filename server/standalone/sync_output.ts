/** What a sync would do, as text for a terminal. */
import type { Difference } from '../../common/sync';
import { changesText, shardsText, shorten } from '../../common/wording';
import { detailLines, table } from './output';
import { withFlags } from './remedies';

const [DOCUMENT_CHARACTERS, VALUE_CHARACTERS] = [300, 60];

export function differenceLines(difference: Difference): string[] {
  const { index, examples, problems, notices, held, shards } = difference;
  const value = (text = '(none)') => shorten(text, VALUE_CHARACTERS);
  return [
    ...examples.added.map(
      ({ path, row, document }) => `+ ${path}, row ${row}: ${shorten(document, DOCUMENT_CHARACTERS)}`,
    ),
    ...examples.changed.flatMap(({ path, row, id, fields }) => [
      `~ ${path}, row ${row}, id ${id}`,
      ...table([
        ['    FIELD', 'NOW', 'AFTER THE SYNC'],
        ...fields.map(({ name, before, after }) => [`    ${name}`, value(before), value(after)]),
      ]),
    ]),
    ...examples.removed.map(({ id, document }) => `- id ${id}: ${shorten(document, DOCUMENT_CHARACTERS)}`),
    ...problems.flatMap((file) => [`${file.path}:`, ...detailLines({ ...file, notes: [] })]),
    `${index}: ${changesText(difference, 'foreseen')}`,
    ...(shards ? [shardsText(shards)] : []),
    ...notices.map(withFlags),
    ...(held ? [`It would be held. ${withFlags(held)}`] : []),
    'Nothing was written.',
  ];
}
