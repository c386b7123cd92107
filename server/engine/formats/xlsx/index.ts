/**
 * Excel workbooks. A sheet is XML text, so like other text it is read twice, in blocks of whole rows. The libraries that
 * read whole workbooks hold a sheet in memory or in temporary files, so this one streams it from the zip to saxes.
 */
import type { Column } from '../../../../common/values';
import { structOf } from '../../columns/builders';
import type { ByteSource } from '../../stores/store';
import { chunksOf, ForwardReader } from '../../stores/zip/member';
import { columnsAsWritten } from '../as_text';
import { located } from '../damage';
import type { Format, Opening, Table } from '../format';
import { cachedPass } from '../pass_cache';
import { analyze } from '../text/analysis';
import { type Decoding, textTable } from '../text/table';
import { beginAnalysis, type SheetStructure } from './analyzer';
import { putterOf } from './columns';
import { readMerges } from './merges';
import { chooseSheet } from './sheets';
import { openWorkbook } from './workbook';

const MERGE_WEIGHT = 100;
/** Short rows of many columns take far more room as a batch than as XML. */
const BATCH_BYTES = 8 * 1024 * 1024;
const UNCALCULATED =
  'Its writer marked the formulas as not calculated, so their saved values may be placeholders, such as 0.';

/** Options such as `encoding` are about other files. */
const asXml = (opening: Opening): Opening => ({ ...opening, key: undefined, options: {} });

async function analyzeSheet(zip: ByteSource, opening: Opening) {
  const workbook = await openWorkbook(zip, opening.limits);
  const { sheet, notices, readWith } = await chooseSheet(zip, workbook.sheets, opening.options.sheet);
  const context = await workbook.readContext();
  const merges = await readMerges(chunksOf(zip, sheet.member));
  const xml = new ForwardReader(zip, sheet.member);
  const analysis = await analyze(xml, asXml(opening), (text) =>
    beginAnalysis(text, context, merges, opening),
  );
  const { structure } = analysis;
  const { bytes, offsets } = context.strings;
  return {
    ...analysis,
    member: sheet.member,
    notices: [
      ...notices,
      ...structure.notices,
      ...(workbook.uncalculated && structure.hasFormulas ? [UNCALCULATED] : []),
    ],
    readWith: { ...readWith, ...structure.readWith },
    bytes: analysis.bytes + bytes.length + offsets.byteLength + merges.length * MERGE_WEIGHT,
  };
}

function decoding({ positions, rowsIn }: SheetStructure, columns: Column[]): Decoding {
  return (chosen) => {
    const batch = structOf(chosen.map((at) => columns[at].type));
    const fillers = chosen.map(
      (at, child) => [positions[at], putterOf(columns[at].type, batch.children[child])] as const,
    );
    return function* ({ bytes, line, skip, count }) {
      let size = 0;
      for (const { cells } of rowsIn(bytes, line).slice(skip, skip + count)) {
        for (const [position, put] of fillers) {
          const cell = cells[position];
          if (cell) put(cell);
          if (cell?.kind === 'text') size += cell.value.length;
        }
        batch.close();
        if ((size += batch.slotBytes) < BATCH_BYTES) continue;
        yield batch.finishBatch();
        size = 0;
      }
      if (batch.length > 0) yield batch.finishBatch();
    };
  };
}

export const xlsx: Format = {
  async open(zip, opening) {
    const analysis = await cachedPass(opening, () =>
      analyzeSheet(zip, opening).catch((error) => Promise.reject(located(error, 'its workbook'))),
    );
    const { member, structure, notices } = analysis;
    const tableOf = (columns: Column[]): Table => ({
      ...textTable(
        new ForwardReader(zip, member),
        asXml(opening),
        analysis,
        columns,
        decoding(structure, columns),
      ),
      notices,
      asWritten: (addresses) => tableOf(columnsAsWritten(columns, addresses, () => ({ kind: 'string' }))),
    });
    return tableOf(structure.columns);
  },
};
