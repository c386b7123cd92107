/** A key is one column or several, whose values make a document's id. */

export const keyColumns = (id?: string | string[]): string[] => (id === undefined ? [] : [id].flat());

/** As options hold it: a single column is not in a list. */
export const keyOption = (columns: string[]): string | string[] | undefined =>
  columns.length > 1 ? columns : columns[0];

/** As the ledger holds it, so this must never change. */
export const keyName = (columns: string[]): string | undefined =>
  columns.length > 1 ? JSON.stringify(columns) : columns[0];
