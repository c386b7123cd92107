import * as arrow from 'apache-arrow';

/** A row that the file does not give whole, such as a ragged one. Its values in the batch are null. */
export interface RefusedRow {
  offset: number;
  /** Names the column and never the value or the line, so that reasons group. */
  reason: string;
  /** Where it starts in a text file, from 1, and its first 1,000 characters. */
  line?: number;
  text?: string;
}

/** A row that is left out keeps its place and number. */
export type Batch = arrow.RecordBatch & {
  /** A 1 for each row that a flow's processors leave out. */
  filtered?: Uint8Array;
  /** By rising offset. */
  refused?: RefusedRow[];
};

export function batchOf(columns: arrow.Data[], rows: number): arrow.RecordBatch {
  const type = new arrow.Struct(fieldsOf(columns));
  const data = new arrow.Data(type, 0, rows, 0, undefined, columns);
  return new arrow.RecordBatch(new arrow.Schema(type.children), data);
}

export function fieldsOf(children: arrow.Data[]): arrow.Field[] {
  return children.map(({ type }, index) => new arrow.Field(String(index), type, true));
}
