import React from 'react';
import { keyColumns, keyOption } from '../../../common/keys';
import { asChoices, ChoiceField, TextField } from './fields';
import type { Part } from './fields';

interface KeyProps extends Part<string | string[] | undefined> {
  /** The columns on offer. Where they are not known, they are typed. */
  columns?: string[];
  help?: string;
}

/** A field for each column of the key, and one for the next. */
export function KeyFields({ value, onChange, columns, help }: KeyProps) {
  const key = keyColumns(value);
  return (
    <>
      {[...key, undefined].map((column, at) => {
        const field = {
          label: at === 0 ? 'Id column' : `Column ${at + 1} of the id`,
          help: at === 0 ? help : undefined,
          value: column,
          onChange: (next?: string) =>
            onChange(keyOption([...key.slice(0, at), ...keyColumns(next), ...key.slice(at + 1)])),
        };
        if (!columns) return <TextField key={at} placeholder="None" {...field} />;
        const free = columns.filter((other) => other === column || !key.includes(other));
        return <ChoiceField key={at} choices={[[undefined, 'None'], ...asChoices(free)]} {...field} />;
      })}
    </>
  );
}
