/** Chooses the sheet to read. Every other one that holds a value is named. */
import type { ReadOptions } from '../../../../common/formats';
import type { Notice, Remedy } from '../../../../common/problem';
import type { ByteSource } from '../../stores/store';
import { chunksOf } from '../../stores/zip/member';
import { AmbiguousInput } from '../ambiguous_input';
import { refusal } from '../damage';
import type { Sheet } from './workbook';

const MOST_NAMED = 30;
const MOST_REMEDIES = 8;
const VALUE = /<(\w+:)?(v|is|f)[\s>]/;

async function holdsValues(zip: ByteSource, { member }: Sheet): Promise<boolean> {
  let rest = '';
  for await (const chunk of chunksOf(zip, member)) {
    const text = rest + chunk.toString('latin1');
    if (VALUE.test(text)) return true;
    rest = text.slice(-100);
  }
  return false;
}

function namesOf(sheets: Sheet[]): string {
  const names = sheets
    .slice(0, MOST_NAMED)
    .map(({ name, hidden }) => `"${name}"${hidden ? ' (hidden)' : ''}`);
  return names.join(', ') + (sheets.length > MOST_NAMED ? ` and ${sheets.length - MOST_NAMED} more` : '');
}

const waysToRead = (sheets: Sheet[]): Remedy[] =>
  sheets.length > MOST_REMEDIES
    ? [{ label: 'Name the sheet to read', option: 'sheet' }]
    : sheets.map(({ name }) => ({ label: `Read "${name}"`, option: 'sheet', value: name }));

export async function chooseSheet(
  zip: ByteSource,
  all: Sheet[],
  wanted?: string,
): Promise<{ sheet: Sheet; notices: Notice[]; readWith: ReadOptions }> {
  const filled: Sheet[] = [];
  for (const sheet of all) if (await holdsValues(zip, sheet)) filled.push(sheet);
  if (filled.length === 0) throw refusal('The workbook is empty.');
  const visible = filled.filter(({ hidden }) => !hidden);
  const candidates = visible.length > 0 ? visible : filled;
  const usual = candidates.length === 1 ? candidates[0] : undefined;
  // Excel keeps names apart in any letter case.
  const sheet =
    wanted === undefined ? usual : all.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (!sheet) {
    const cause = wanted === undefined ? 'has several sheets:' : `has no sheet "${wanted}". It has`;
    throw new AmbiguousInput(`The workbook ${cause} ${namesOf(filled)}.`, waysToRead(candidates));
  }
  const others = filled.filter((other) => other !== sheet);
  const notice: Notice = {
    code: 'other_sheets',
    message: `The sheet "${sheet.name}" is read, and not ${namesOf(others)}.`,
    remedies: waysToRead(others),
  };
  return {
    sheet,
    notices: others.length > 0 ? [notice] : [],
    readWith: sheet === usual ? {} : { sheet: sheet.name },
  };
}
