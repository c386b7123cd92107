import * as arrow from 'apache-arrow';

export function batchOf(columns: arrow.Data[], rows: number): arrow.RecordBatch {
  const type = new arrow.Struct(fieldsOf(columns));
  const data = new arrow.Data(type, 0, rows, 0, undefined, columns);
  return new arrow.RecordBatch(new arrow.Schema(type.children), data);
}

export function fieldsOf(children: arrow.Data[]): arrow.Field[] {
  return children.map(({ type }, index) => new arrow.Field(String(index), type, true));
}
