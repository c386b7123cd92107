/** CSV and TSV. One pass over the whole file finds the types, and a second makes the batches. */
import type { Column } from '../../../../common/values';
import { columnsAsWritten } from '../as_text';
import type { Format, Table } from '../format';
import { analyze } from '../text/analysis';
import { textTable } from '../text/table';
import { decoding } from './decoder';
import { createAnalyzer } from './analyzer';

export const delimited: Format = {
  async open(source, opening) {
    const analysis = await analyze(source, opening, (text) => createAnalyzer(text, opening));
    const { structure } = analysis;
    const { layout, sources } = structure;
    const conventions = new Set(
      sources.flatMap(({ convention = '.' }) => (convention === '.' ? [] : convention)),
    );
    const head = {
      lines: layout.line - 1,
      dialect: JSON.stringify([layout.dialect, [...conventions].sort()]),
    };
    const tableOf = (columns: Column[]): Table => ({
      ...textTable(source, opening, analysis, columns, decoding(structure, columns)),
      head,
      notices: structure.notices,
      readWith: { ...analysis.readWith, ...structure.readWith },
      asWritten: (addresses) => tableOf(columnsAsWritten(columns, addresses, () => ({ kind: 'string' }))),
    });
    return tableOf(structure.columns);
  },
};
