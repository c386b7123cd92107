/** A diagnostic as a message: a button for each remedy with a value, and a form field for each without. */
import React from 'react';
import type { Diagnostic } from '../../../common/problem';
import { Grid, membersOf } from '../../components/form/fields';
import type { Part } from '../../components/form/fields';
import { isReadOption, ReadField } from '../../components/form/read_fields';
import { Stack } from '../../components/layout';
import { Message } from '../../components/message';
import type { Action, Tone } from '../../components/message';
import type { Draft } from '../../draft';
import { withRemedy } from '../../remedies';

interface DiagnosticProps {
  run: Part<Draft>;
  planKey: string;
  tone: Tone;
  /** Without one, the diagnostic's message is the title. */
  title?: string;
  diagnostic: Diagnostic;
  /** Shown after the remedies. */
  actions?: Action[];
}

export function DiagnosticMessage({ tone, title, diagnostic, actions = [], run, planKey }: DiagnosticProps) {
  const { message, remedies = [] } = diagnostic;
  const buttons = remedies
    .filter(({ value }) => value !== undefined)
    .map((remedy) => ({
      label: remedy.label,
      onClick: () => run.onChange(withRemedy(run.value, remedy, planKey)),
    }));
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
                  <ReadField option={option} {...membersOf(run)('read')} />
                </Grid>
              )}
            </Stack>
          ))}
        </Stack>
      )}
    </Message>
  );
}
