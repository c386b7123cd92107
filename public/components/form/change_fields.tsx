import React from 'react';
import type { PlanOptions } from '../../../common/options';
import { asChoices, ChoiceField, TextField } from './fields';

type Rules = Pick<PlanOptions, 'orderBy' | 'deleteWhen'>;

/** For when a load stops being an upsert. */
export const NO_CHANGE_RULES: Rules = { orderBy: undefined, deleteWhen: undefined };

interface ChangeProps {
  value: Rules;
  onChange(rules: Rules): void;
  /** The columns on offer. Where they are not known, they are typed. */
  columns?: string[];
}

/** How an upsert reads a file of changes. */
export function ChangeFields({ value: { orderBy, deleteWhen }, onChange, columns }: ChangeProps) {
  const column = (label: string, help: string, value: string | undefined, set: (next?: string) => void) =>
    columns ? (
      <ChoiceField
        label={label}
        help={help}
        value={value}
        choices={[[undefined, 'None'], ...asChoices(columns)]}
        onChange={set}
      />
    ) : (
      <TextField label={label} help={help} value={value} placeholder="None" onChange={set} />
    );
  return (
    <>
      {column(
        'Order by',
        'Its greatest value wins. Without one, the last row of an id does.',
        orderBy,
        (next) => onChange({ orderBy: next }),
      )}
      {column('Column that marks deletions', 'Deleting cannot be undone.', deleteWhen?.column, (next) =>
        onChange({
          deleteWhen: next === undefined ? undefined : { column: next, value: deleteWhen?.value ?? 'true' },
        }),
      )}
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
