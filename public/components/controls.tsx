/** OUI's controls as the panel uses them: compact, named for screen readers, and reporting a value. */
import { EuiButtonGroup, EuiConfirmModal, EuiFieldSearch, EuiSelect } from '@elastic/eui';
import React, { type ComponentProps } from 'react';

type Control<Props> = Omit<Props, 'onChange' | 'options'> & { label?: string; onChange(value: string): void };

/** A value that is shown as it is, or one with its text. */
type SelectChoice = string | [value: string, text: string];

type SelectProps = Control<ComponentProps<typeof EuiSelect>> & { choices: readonly SelectChoice[] };

/** The wrapper keeps it from filling a row. */
export function Select({ label, choices, onChange, ...rest }: SelectProps) {
  const options = choices.map((choice) =>
    typeof choice === 'string' ? { value: choice, text: choice } : { value: choice[0], text: choice[1] },
  );
  return (
    <div>
      <EuiSelect
        compressed
        aria-label={label}
        options={options}
        onChange={({ target }) => onChange(target.value)}
        {...rest}
      />
    </div>
  );
}

export function SearchBox({ label, onChange, ...rest }: Control<ComponentProps<typeof EuiFieldSearch>>) {
  return (
    <EuiFieldSearch
      compressed
      aria-label={label}
      placeholder={label}
      onChange={({ target }) => onChange(target.value)}
      {...rest}
    />
  );
}

type ToggleProps = Control<{ value: string; choices: Record<string, string>; isDisabled?: boolean }>;

export function Toggle({ label = '', value, choices, ...rest }: ToggleProps) {
  const options = Object.entries(choices).map(([id, text]) => ({ id, label: text }));
  return (
    <EuiButtonGroup legend={label} buttonSize="compressed" options={options} idSelected={value} {...rest} />
  );
}

/** Asks before something is removed. */
export function ConfirmRemoval(props: ComponentProps<typeof EuiConfirmModal> & { title: string }) {
  return (
    <EuiConfirmModal
      role="dialog"
      aria-label={props.title}
      maxWidth={560}
      buttonColor="danger"
      defaultFocusedButton="cancel"
      cancelButtonText="Keep it"
      {...props}
    />
  );
}
