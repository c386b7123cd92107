import { EuiFieldNumber, EuiFieldText, EuiFormRow, EuiSelect, EuiSwitch, EuiTextArea } from '@elastic/eui';
import React, { useState } from 'react';
import type { ComponentProps, ReactNode } from 'react';

/** A controlled value of a form. */
export interface Part<Value> {
  value: Value;
  onChange(value: Value): void;
}

export const membersOf =
  <Whole,>({ value, onChange }: Part<Whole>) =>
  <Key extends keyof Whole>(key: Key): Part<Whole[Key]> => ({
    value: value[key],
    onChange: (member) => onChange({ ...value, [key]: member }),
  });

export const MONOSPACE = { fontFamily: 'monospace' };

export function CodeArea(props: ComponentProps<typeof EuiTextArea>) {
  return <EuiTextArea fullWidth spellCheck={false} style={MONOSPACE} {...props} />;
}

export function Grid({ width = 260, children }: { width?: number; children: ReactNode }) {
  const gridTemplateColumns = `repeat(auto-fill, minmax(min(${width}px, 100%), 1fr))`;
  return <div style={{ display: 'grid', gridTemplateColumns, gap: '12px 16px' }}>{children}</div>;
}

interface Labelled {
  label: string;
  help?: string;
}

/** The wrapper keeps neighbouring rows from adding margins to the grid's gaps. */
export function Field({ label, help, wide, children }: Labelled & { wide?: boolean; children: JSX.Element }) {
  return (
    <div style={wide ? { gridColumn: '1 / -1' } : undefined}>
      <EuiFormRow fullWidth label={label} helpText={help}>
        {children}
      </EuiFormRow>
    </div>
  );
}

interface TextProps extends Labelled, Part<string | undefined> {
  /** What applies while it is empty, or an example. */
  placeholder?: string;
  /** Empty text is kept as text, where it would otherwise unset the value. */
  keepEmpty?: boolean;
  /** An expression or a pattern. */
  code?: boolean;
  wide?: boolean;
}

export function TextField({ value = '', onChange, placeholder, keepEmpty, code, ...field }: TextProps) {
  return (
    <Field {...field}>
      <TextBox
        style={code ? MONOSPACE : undefined}
        placeholder={placeholder}
        value={value}
        onChange={(text) => onChange(text || (keepEmpty ? '' : undefined))}
      />
    </Field>
  );
}

type TextBoxProps = Part<string> &
  Pick<JSX.IntrinsicElements['input'], 'style' | 'placeholder' | 'aria-label'> & { isInvalid?: boolean };

/** A one-line box would drop the line breaks of text that was written as YAML. */
export function TextBox({ value, onChange, ...rest }: TextBoxProps) {
  const [Box] = useState(() => (value.includes('\n') ? EuiTextArea : EuiFieldText));
  return (
    <Box
      {...rest}
      compressed
      fullWidth
      spellCheck={false}
      value={value}
      onChange={({ target }: { target: { value: string } }) => onChange(target.value)}
    />
  );
}

export function NumberField({
  value,
  onChange,
  unset,
  ...field
}: Labelled & Part<number | undefined> & { unset?: number | string }) {
  return (
    <Field {...field}>
      <EuiFieldNumber
        compressed
        fullWidth
        step="any"
        placeholder={unset?.toString()}
        value={value ?? ''}
        onChange={({ target }) => onChange(target.value === '' ? undefined : Number(target.value))}
      />
    </Field>
  );
}

export function SwitchField({ label, help, value = false, onChange }: Labelled & Part<boolean | undefined>) {
  return (
    <div style={{ alignSelf: 'center' }}>
      <EuiFormRow fullWidth hasChildLabel={false} helpText={help}>
        <EuiSwitch
          compressed
          label={label}
          checked={value}
          onChange={({ target }) => onChange(target.checked)}
        />
      </EuiFormRow>
    </div>
  );
}

interface ChoiceProps<Value> extends Labelled, Part<Value> {
  choices: Array<[Value, string]>;
  disabled?: boolean;
  /** Said of a value that is not on offer. */
  foreign?: string;
}

/** Not the empty text, which can be a column's name. */
const UNSET = '(unset)';

/** A value that is not on offer, such as another server's root, is shown and kept. */
export function ChoiceField<Value extends string | boolean | undefined>({
  value,
  onChange,
  choices,
  disabled,
  foreign = '',
  ...field
}: ChoiceProps<Value>) {
  const all: typeof choices = choices.some(([choice]) => choice === value)
    ? choices
    : [[value, value === undefined ? 'Choose one' : `${value} ${foreign}`], ...choices];
  return (
    <Field {...field}>
      <EuiSelect
        compressed
        fullWidth
        disabled={disabled}
        value={String(value ?? UNSET)}
        options={all.map(([choice, text]) => ({ value: String(choice ?? UNSET), text }))}
        onChange={({ target }) => onChange(all[target.selectedIndex][0])}
      />
    </Field>
  );
}

export const asChoices = <Name extends string>(names: readonly Name[]) =>
  names.map((name): [Name, string] => [name, name]);

/** A choice of column where the columns are known. Otherwise its name is typed. */
export function ColumnField({
  columns,
  ...field
}: Labelled & Part<string | undefined> & { columns?: string[] }) {
  if (!columns) return <TextField placeholder="None" {...field} />;
  return <ChoiceField choices={[[undefined, 'None'], ...asChoices(columns)]} {...field} />;
}
