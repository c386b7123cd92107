import React from 'react';
import { keyColumns, keyOption } from '../../../common/keys';
import { ColumnField, type Part } from './fields';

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
      {[...key, undefined].map((column, at) => (
        <ColumnField
          key={at}
          label={at === 0 ? 'Id column' : `Column ${at + 1} of the id`}
          help={at === 0 ? help : undefined}
          columns={columns?.filter((other) => other === column || !key.includes(other))}
          value={column}
          onChange={(next) =>
            onChange(keyOption([...key.slice(0, at), ...keyColumns(next), ...key.slice(at + 1)]))
          }
        />
      ))}
    </>
  );
}
