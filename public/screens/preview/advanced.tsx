import React from 'react';
import { APPEND_LABELS } from '../../../common/wording';
import type { PlanPreview } from '../../../common/plan';
import { Disclosure } from '../../components/disclosure';
import { ChoiceField, Field, Grid, membersOf, TextField } from '../../components/form/fields';
import type { Part } from '../../components/form/fields';
import { ChangeFields, NO_CHANGE_RULES } from '../../components/form/change_fields';
import { JsonField } from '../../components/form/json_field';
import { ReadFields } from '../../components/form/read_fields';
import { TimeZoneSelect } from '../../components/form/time_zone_select';
import { JsonBlock } from '../../components/json_block';
import { Stack } from '../../components/layout';
import type { Draft } from '../../draft';
import { IdFields, possibleIds } from './id_fields';
import type { Overrides } from './overrides';

interface AdvancedProps {
  preview: PlanPreview;
  overrides: Overrides;
  /** The options that all plans share. */
  run: Part<Draft>;
}

export function Advanced({ preview: { plan, start }, overrides, run }: AdvancedProps) {
  const ofRun = membersOf(run);
  const { options, set } = overrides;
  return (
    <Stack gap={16}>
      <Grid width={220}>
        {!run.value.sync && (
          <IdFields
            help="Without one, an id is made of the file's content and the row number."
            {...{ plan, overrides }}
          />
        )}
        <ChoiceField
          label="If the id is in the index"
          help="Overwriting needs an id column, and cannot be undone."
          disabled={options.id === undefined || run.value.sync !== undefined}
          value={options.operation ?? 'create'}
          choices={[
            ['create', 'Keep the document (create)'],
            ['index', 'Overwrite it (upsert)'],
          ]}
          onChange={(operation) => set({ operation, ...NO_CHANGE_RULES })}
        />
        {options.operation === 'index' && !run.value.sync && (
          <ChangeFields value={options} columns={possibleIds(plan)} onChange={set} />
        )}
        <ChoiceField
          label="If a loaded file has changed"
          help="For every file of this run."
          disabled={run.value.sync !== undefined}
          value={run.value.onChange ?? 'hold'}
          choices={[
            ['hold', 'Hold it, and ask me'],
            ['replace', 'Replace its old rows'],
            ['append', APPEND_LABELS[options.id === undefined ? 'derived' : (options.operation ?? 'create')]],
          ]}
          onChange={ofRun('onChange').onChange}
        />
        <TextField
          label="Ingest pipeline"
          help="The name of one that exists in the cluster."
          value={options.pipeline}
          onChange={(pipeline) => set({ pipeline })}
        />
        <Field label="Time zone" help="For all timestamps that have none.">
          <TimeZoneSelect zone={options.timeZone} onZone={(timeZone) => set({ timeZone })} />
        </Field>
      </Grid>
      <Disclosure title="How to read" initiallyOpen={start !== undefined || run.value.read !== undefined}>
        <ReadFields detected={start?.detected} {...ofRun('read')} />
      </Disclosure>
      <Grid width={480}>
        <JsonField
          label="Mappings as JSON"
          example='{ "properties": { "title": { "type": "text", "analyzer": "english" } } }'
          value={options.mappings}
          onChange={(mappings) => set({ mappings })}
        />
        <JsonField
          label="Settings as JSON"
          example='{ "number_of_shards": 2 }'
          value={options.settings}
          onChange={(settings) => set({ settings })}
        />
      </Grid>
      {plan && (
        <Disclosure title="Resulting mappings and settings">
          <JsonBlock json={JSON.stringify({ mappings: plan.mappings, settings: plan.settings })} />
        </Disclosure>
      )}
    </Stack>
  );
}
