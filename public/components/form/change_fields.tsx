import React from 'react';
import type { PlanOptions } from '../../../common/options';
import { ColumnField, TextField } from './fields';

type UpsertRules = Pick<PlanOptions, 'orderBy' | 'deleteWhen'>;

/** For when a load stops being an upsert. */
export const NO_CHANGE_RULES: UpsertRules = { orderBy: undefined, deleteWhen: undefined };

interface ChangeProps {
  value: UpsertRules;
  onChange(rules: UpsertRules): void;
  /** The columns on offer. Where they are not known, they are typed. */
  columns?: string[];
}

/** How an upsert reads a file of changes. */
export function ChangeFields({ value: { orderBy, deleteWhen }, onChange, columns }: ChangeProps) {
  const markBy = (column?: string) =>
    onChange({ deleteWhen: column === undefined ? undefined : { value: 'true', ...deleteWhen, column } });
  return (
    <>
      <ColumnField
        label="Order by"
        help="Its greatest value wins. Without one, the last row of an id does."
        columns={columns}
        value={orderBy}
        onChange={(next) => onChange({ orderBy: next })}
      />
      <ColumnField
        label="Column that marks deletions"
        help="Deleting cannot be undone."
        columns={columns}
        value={deleteWhen?.column}
        onChange={markBy}
      />
      {deleteWhen && (
        <TextField
          label="Value that deletes"
          value={deleteWhen.value}
          onChange={(value = '') => onChange({ deleteWhen: { ...deleteWhen, value } })}
        />
      )}
    </>
  );
}
