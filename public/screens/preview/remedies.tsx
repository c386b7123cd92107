/** A diagnostic as a message: a button for each remedy with a value, and a form field for each without. */
import React from 'react';
import type { Diagnostic, Remedy } from '../../../common/problem';
import { Grid, membersOf } from '../../components/form/fields';
import type { Part } from '../../components/form/fields';
import { isReadOption, ReadField } from '../../components/form/read_fields';
import { Stack } from '../../components/layout';
import { Message } from '../../components/message';
import type { Action, Tone } from '../../components/message';
import type { Draft } from '../../draft';
import type { Overrides } from './overrides';

export interface Editable {
  run: Part<Draft>;
  overrides: Overrides;
}

/** The options that hold for every plan of a load. */
const OF_RUN: string[] = ['filter', 'recursive', 'onChange', 'allowShrink'];

function apply({ option, field, value }: Remedy, { run, overrides }: Editable): void {
  const change = { [option]: value };
  if (field !== undefined) overrides.setField(field, change);
  else if (isReadOption(option)) run.onChange({ ...run.value, read: { ...run.value.read, ...change } });
  else if (OF_RUN.includes(option)) run.onChange({ ...run.value, ...change });
  else overrides.set(change);
}

interface DiagnosticProps extends Editable {
  tone: Tone;
  /** Without one, the diagnostic's message is the title. */
  title?: string;
  diagnostic: Diagnostic;
  /** Shown after the remedies. */
  actions?: Action[];
}

export function DiagnosticMessage({ tone, title, diagnostic, actions = [], ...editable }: DiagnosticProps) {
  const { message, remedies = [] } = diagnostic;
  const buttons = remedies
    .filter(({ value }) => value !== undefined)
    .map((remedy) => ({ label: remedy.label, onClick: () => apply(remedy, editable) }));
  const asked = remedies.filter(({ value }) => value === undefined);
  return (
    <Message tone={tone} title={title ?? message} actions={[...buttons, ...actions]}>
      {(title || asked.length > 0) && (
        <Stack gap={8}>
          {title && <div>{message}</div>}
          {asked.map(({ label, option }) => (
            <Stack key={option} gap={8}>
              <div>{label}.</div>
              {isReadOption(option) && (
                <Grid>
                  <ReadField option={option} {...membersOf(editable.run)('read')} />
                </Grid>
              )}
            </Stack>
          ))}
        </Stack>
      )}
    </Message>
  );
}
