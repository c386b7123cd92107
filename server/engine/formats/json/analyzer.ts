/** The first pass over a JSON file. */
import type { Column } from '../../../../common/values';
import { COMMA } from '../../basics/ascii';
import { refusal } from '../damage';
import { quoteLine } from '../omissions';
import type { TextValues } from '../text/text_values';
import type { Opening } from '../format';
import type { Analyzer } from '../text/analysis';
import type { Text } from '../text/text';
import { findRowArray, rowsOrOneRow, type RowArray } from './layout';
import { refuseBulkRequest } from './not_rows';
import { countLines, Elements, Sequence, Skipper } from './scanners';
import { SchemaFinder, type JsonColumn } from './schema';
import { afterSpace } from './tape';

const SHOWN_BYTES = 240;

export interface JsonStructure {
  columns: Column[];
  array?: RowArray;
  /** The text columns that hold only dates, by address. */
  textDates: Map<string, TextValues>;
  /** Kept where only the first rows were seen. */
  root?: JsonColumn;
}

export const structureOf = (root: JsonColumn): JsonStructure => ({
  columns: root.columns(),
  textDates: new Map(root.textDates('')),
});

export async function createAnalyzer(text: Text, opening: Opening): Promise<Analyzer<JsonStructure>> {
  const array = await findRowArray(text, opening);
  const head = await text.peek(array?.start ?? 0);
  await text.skip(head.length);
  const scanner = array ? new Elements(opening.limits) : new Sequence(opening.limits);
  const tail = array && new Tail(array, opening.options.records !== undefined || !!array.geoJson);
  const schema = new SchemaFinder(opening.limits);
  const state = () => (scanner instanceof Elements ? scanner.state : 'open');
  let hasObjects = false;
  let firstFault: string | undefined;

  return {
    firstLine: 1 + countLines(head, 0, head.length),
    take(bytes, line, last) {
      const placeOf = (at: number) => {
        const shown = bytes.toString('utf8', at, at + SHOWN_BYTES).replace(/\s+/g, ' ');
        return `line ${line + countLines(bytes, 0, at)}, at ${quoteLine(shown.trimEnd(), opening.omissions)}`;
      };
      let rows = 0;
      scanner.use(bytes, last);
      for (; state() === 'open' && scanner.next(); rows++) {
        if (scanner.fault) firstFault ??= `${scanner.fault}, on ${placeOf(scanner.start)}`;
        else schema.addRow(scanner.tape);
        if (!hasObjects && !scanner.fault && !array) refuseBulkRequest(scanner.tape);
        hasObjects ||= !scanner.fault;
      }
      if (state() === 'broken')
        throw refusal(`The array has an element that is not valid JSON, on ${placeOf(scanner.at)}`);
      const length = tail && state() === 'closed' ? tail.take(bytes, scanner.at, last, placeOf) : scanner.at;
      return { length, rows, lines: countLines(bytes, 0, length) };
    },
    canGuess: () =>
      !array &&
      !firstFault &&
      schema.root.within().every((field) => field.sameKinds !== undefined && field.type().kind !== 'json'),
    finish(partial) {
      if (tail && !partial && !(state() === 'closed' && tail.isWhole))
        throw refusal('The file is incomplete: it ends before its JSON does.');
      if (firstFault && !hasObjects)
        throw refusal(`No row of the file can be read. The first: ${firstFault}`);
      return { ...structureOf(schema.root), array, root: partial ? schema.root : undefined };
    },
  };
}

/** What follows the array of rows: the rest of the objects around it, and then nothing. */
class Tail {
  private readonly skipper = new Skipper();
  private open: number;

  /** `chosen`: the user named the array, and so knows that all else is left out. */
  constructor(
    private readonly array: RowArray,
    private readonly chosen: boolean,
  ) {
    this.open = array.path.length;
  }

  get isWhole(): boolean {
    return this.open === 0;
  }

  /** Gives how much of `bytes` is dealt with. */
  take(bytes: Buffer, at: number, last: boolean, placeOf: (at: number) => string): number {
    for (; this.open > 0; at++) {
      if ((at = this.skipper.valueEnd(bytes, at)) < 0) return last ? bytes.length : wholeCharacters(bytes);
      if (bytes[at] !== COMMA) this.open--;
      else if (!this.chosen) throw rowsOrOneRow(this.array);
    }
    at = afterSpace(bytes, at);
    if (at < bytes.length) throw refusal(`More follows the end of the file's JSON, on ${placeOf(at)}`);
    return at;
  }
}

/** Leaves a character that may be cut for the next time. Seeing its bytes twice changes nothing for the skipper. */
function wholeCharacters(bytes: Buffer): number {
  let end = bytes.length;
  while (end > 0 && bytes[end - 1] >> 6 === 0b10) end--;
  return bytes[end - 1] >= 0xc0 ? end - 1 : end;
}
