/** NDJSON and JSON arrays of objects. One pass finds the columns, and a second reads the values. See also `one_pass.ts`. */
import type { Limits } from '../../../../common/limits';
import { elementType, type Column, type ValueType } from '../../../../common/values';
import { BadRow } from '../../columns/bad_row';
import { batchOf } from '../../columns/batch';
import { asJson } from '../../columns/merge';
import { joinPath, place } from '../../columns/schema';
import type { ByteSource } from '../../stores/store';
import { columnsAsWritten } from '../as_text';
import type { Format, Opening, Table } from '../format';
import { analyze } from '../text/analysis';
import { concluded, onePass, wrongGuess, type TakeRows } from '../text/one_pass';
import { rowText, textTable, type Decoding } from '../text/table';
import { RowFiller } from './fillers';
import { countLines, Elements, Sequence } from './scanners';
import { createAnalyzer, type JsonStructure } from './analyzer';
import { FieldObserver } from './observer';
import type { JsonColumn } from './schema';

const MOST_NOTICES = 5;

const MIXED = {
  scalars: 'has values that share no type. They are kept as written, and searched as strings',
  objects:
    'is an object in some rows and a list in others. It is kept as written, and searched as a flat_object',
  anything: 'has objects beside other values. They are kept as written, and not searched',
};

/** Says why not, where the scanner's row cannot be added. */
function addRow({ fault, start, at }: Elements | Sequence, { rows, fillRow }: RowFiller): string | undefined {
  if (fault) return fault;
  try {
    fillRow();
    rows.close(at - start);
  } catch (thrown) {
    if (thrown instanceof BadRow) return thrown.reason;
    throw thrown;
  }
}

function decodingOf(columns: Column[], inArray: boolean, limits: Limits): Decoding {
  return (chosen) => {
    const scanner = inArray ? new Elements(limits) : new Sequence(limits);
    const filler = new RowFiller(scanner.tape, columns, chosen, limits);
    const { rows } = filler;

    return function* ({ bytes, line, skip, count }) {
      scanner.use(bytes, true);
      let counted = 0;
      for (let row = 0; row < skip + count && scanner.next(); row++) {
        const reason = row < skip ? undefined : addRow(scanner, filler);
        if (reason) {
          const { start, at } = scanner;
          line += countLines(bytes, counted, start);
          counted = start;
          rows.refuse({ reason, line, text: rowText(bytes, start, at) });
        }
        if (rows.full) yield rows.finish();
      }
      if (rows.length > 0) yield rows.finish();
    };
  };
}

/** It counts no lines, since only a rejected row is told by its line. */
function observedDecoding(columns: Column[], chosen: number[], root: JsonColumn, limits: Limits): TakeRows {
  const scanner = new Sequence(limits);
  const filler = new RowFiller(scanner.tape, columns, [...columns.keys()], limits, root);
  return (bytes, { last, until }) => {
    scanner.use(bytes, last);
    while (scanner.findStart() && scanner.at < until && !filler.rows.full && scanner.next())
      if (addRow(scanner, filler)) throw wrongGuess();
    const { data, numRows } = filler.rows.finish();
    const wanted = chosen.map((at) => data.children[at]);
    return { batch: batchOf(wanted, numRows), length: scanner.at, lines: 0 };
  };
}

/** One odd value is enough to change how a whole field is searched, which the user should hear of. */
function mixedIn(
  columns: Column[],
  omitted?: Set<string>,
  parent?: { path: string; address: string },
): string[] {
  return place(columns, parent?.address).flatMap(({ name, type, address }) => {
    const [path, inner] = [joinPath(parent?.path, name), elementType(type)];
    if (omitted?.has(address)) return [];
    if (inner.kind === 'struct') return mixedIn(inner.fields, omitted, { path, address });
    return inner.kind === 'json' && inner.holds !== 'numbers' ? `"${path}" ${MIXED[inner.holds]}.` : [];
  });
}

function withGeometry(columns: Column[], { crs }: { crs?: string }): Column[] {
  const type = { kind: 'geometry', lonLat: !crs, pointsOnly: false, ...(crs && { crs }) } as const;
  return columns.map((column) => (column.name === 'geometry' ? { name: column.name, type } : column));
}

async function open(source: ByteSource, opening: Opening): Promise<Table> {
  const observe = ({ root }: JsonStructure) => new FieldObserver(root as JsonColumn);
  const first = await analyze(source, opening, (text) => createAnalyzer(text, opening));
  const analysis = concluded(first, opening.guess, observe);
  const { columns: found, array, textDates } = analysis.structure;
  const columns = array?.geoJson ? withGeometry(found, array.geoJson) : found;
  const key = array?.path.length ? array.path.join('.') : undefined;
  const rest = array?.geoJson ? " The GeoJSON collection's other members are left out." : '';
  const notices = [
    ...(key === undefined ? [] : [`The rows are the objects in the list "${key}".${rest}`]),
    ...mixedIn(columns, opening.omissions?.columns(columns)).slice(0, MOST_NOTICES),
  ];
  const written = (type: ValueType) => (type.kind === 'null' ? type : asJson(type));
  const inOnePass = onePass(source, opening, analysis, textDates);
  const tableOf = (typed: Column[]): Table => ({
    ...textTable(source, opening, analysis, typed, decodingOf(typed, array !== undefined, opening.limits)),
    ...inOnePass?.(typed.length, (chosen) => {
      const observer = observe(first.structure);
      return [observer, observedDecoding(typed, chosen, observer.root, opening.limits)];
    }),
    notices,
    textDates,
    readWith: { ...analysis.readWith, records: key && opening.options.records },
    asWritten: (addresses) =>
      tableOf(
        columnsAsWritten(
          typed,
          addresses.filter((address) => !textDates.has(address)),
          written,
        ),
      ),
  });
  return tableOf(columns);
}

export const json: Format = { open };
