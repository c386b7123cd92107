/** When a flow polls, and when it raises alerts. */
import React from 'react';
import { ALERT_DEFAULTS } from '../../../../common/flow_defaults';
import type { Flow, Schedule } from '../../../../common/flows';
import { Grid, membersOf, TextField } from '../../../components/form/fields';
import type { Part } from '../../../components/form/fields';
import { Hint, Section } from '../../../components/layout';

const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function ScheduleFields({
  label,
  help,
  value,
  onChange,
}: Part<Schedule | undefined> & Record<'label' | 'help', string>) {
  return (
    <>
      <TextField
        code
        label={label}
        help={`${help} As for cron, such as 0 6 * * 1-5.`}
        value={value?.cron}
        onChange={(cron) => onChange(cron ? { timeZone: OWN_ZONE, ...value, cron } : undefined)}
      />
      {value && (
        <TextField
          keepEmpty
          label={`${label}: time zone`}
          {...membersOf<Schedule>({ value, onChange })('timeZone')}
        />
      )}
    </>
  );
}

export function AlertsSection({ value = {}, onChange }: Part<Flow['alerts']>) {
  const member = membersOf<NonNullable<Flow['alerts']>>({ value, onChange });
  return (
    <Section title="Alerts">
      <Hint>
        A failed, held or unmatched file always raises one. They go to the log, and to the server's webhook.
      </Hint>
      <Grid>
        <TextField label="Stuck after" placeholder={ALERT_DEFAULTS.stuckAfter} {...member('stuckAfter')} />
        <TextField label="Expect a file every" help="Such as 2h." {...member('expectEvery')} />
        <ScheduleFields
          label="Expect a file by"
          help="The times at which one must have arrived."
          {...member('expectBy')}
        />
      </Grid>
    </Section>
  );
}
