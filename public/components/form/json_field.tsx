import { EuiFormRow } from '@elastic/eui';
import React, { useState } from 'react';
import type { Json } from '../../../common/plan';
import { messageOf } from '../../../common/problem';
import { useFault } from './faults';
import { CodeArea } from './fields';

interface JsonFieldProps {
  label: string;
  example: string;
  value?: Json;
  onChange(value?: Json): void;
}

export function JsonField({ label, example, value, onChange }: JsonFieldProps) {
  const [text, setText] = useState(value ? JSON.stringify(value, null, 2) : '');
  const [error, setError] = useState<string>();
  const invalid = error !== undefined;
  useFault(invalid);

  function edit(typed: string) {
    setText(typed);
    try {
      onChange(typed.trim() ? parseObject(typed) : undefined);
      setError(undefined);
    } catch (failure) {
      setError(messageOf(failure));
    }
  }

  return (
    <div>
      <EuiFormRow
        fullWidth
        label={label}
        helpText="It wins over what is inferred."
        isInvalid={invalid}
        error={error}
      >
        <CodeArea
          compressed
          rows={5}
          placeholder={`For example: ${example}`}
          isInvalid={invalid}
          value={text}
          onChange={({ target }) => edit(target.value)}
        />
      </EuiFormRow>
    </div>
  );
}

function parseObject(text: string): Json {
  const parsed = JSON.parse(text, (key, value) => {
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw new Error(`The number at "${key}" would be rounded. Put it in quotes.`);
    }
    return value;
  });
  if (!text.trim().startsWith('{')) throw new Error('Give a JSON object.');
  return parsed;
}
