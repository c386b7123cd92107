import { EuiFieldText, EuiFormRow, EuiSelect } from '@elastic/eui';
import React, { useMemo } from 'react';
import type { ReactElement } from 'react';
import type { LoadRequest } from '../../../common/options';
import type { Field, Plan } from '../../../common/plan';
import { JsonBlock } from '../../components/json_block';
import { Stack } from '../../components/layout';
import { JsonField } from './json_field';
import { flatten } from './overrides';
import type { Overrides } from './overrides';
import { TimeZoneSelect } from './time_zone_select';

export interface IfChangedProps {
  ifChanged: LoadRequest['onChange'];
  setIfChanged(choice: LoadRequest['onChange']): void;
}

export function Advanced({
  plan,
  overrides,
  ifChanged = 'hold',
  setIfChanged,
}: IfChangedProps & { plan?: Plan; overrides: Overrides }) {
  const { options, set } = overrides;
  const idKeys = useMemo(() => possibleIds(plan?.fields ?? []), [plan]);
  return (
    <Stack gap={16}>
      <Columns>
        <Choice
          label="Id column"
          help="Without one, an id is made of the file's content and the row number."
          value={options.id}
          choices={[[undefined, 'None'], ...idKeys.map((key): [string, string] => [key, key])]}
          onChoose={(id) => set({ id, operation: id === undefined ? undefined : options.operation })}
        />
        <Choice
          label="If the id is in the index"
          help="Overwriting needs an id column, and cannot be undone."
          disabled={options.id === undefined}
          value={options.operation ?? 'create'}
          choices={[
            ['create', 'Keep the document (create)'],
            ['index', 'Overwrite it (upsert)'],
          ]}
          onChoose={(operation) => set({ operation })}
        />
        <Choice
          label="If a file has changed since it was loaded"
          help="For every file of this run."
          value={ifChanged}
          choices={[
            ['hold', 'Hold it, and ask me'],
            ['replace', 'Replace its old rows'],
            ['append', 'Append, keeping its old rows'],
          ]}
          onChoose={setIfChanged}
        />
        <EuiFormRow label="Ingest pipeline" helpText="The name of one that exists in the cluster.">
          <EuiFieldText
            compressed
            value={options.pipeline ?? ''}
            onChange={({ target }) => set({ pipeline: target.value || undefined })}
          />
        </EuiFormRow>
        <EuiFormRow label="Time zone" helpText="For all timestamps that have none.">
          <TimeZoneSelect zone={options.timeZone} onZone={(timeZone) => set({ timeZone })} />
        </EuiFormRow>
      </Columns>
      <Columns>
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
      </Columns>
      {plan && (
        <EuiFormRow fullWidth hasChildLabel={false} label="Resulting mappings and settings">
          <JsonBlock json={JSON.stringify({ mappings: plan.mappings, settings: plan.settings })} />
        </EuiFormRow>
      )}
    </Stack>
  );
}

/** An id is a single value: no container, and inside no list or map. */
function possibleIds(fields: Field[]): string[] {
  return flatten(fields)
    .filter(({ field }) => !['list', 'map', 'struct'].includes(field.type.kind))
    .filter(({ parents }) => parents.every(({ type }) => type.kind === 'struct'))
    .map(({ field }) => field.key);
}

function Columns({ children }: { children: ReactElement[] }) {
  return (
    <div style={{ display: 'grid', gridTemplateColumns: 'repeat(auto-fit, minmax(230px, 1fr))', gap: 16 }}>
      {children.map((child, at) => (
        <div key={at}>{child}</div>
      ))}
    </div>
  );
}

interface ChoiceProps<Value> {
  label: string;
  help: string;
  disabled?: boolean;
  value: Value;
  choices: Array<[Value, string]>;
  onChoose(value: Value): void;
}

function Choice<Value extends string | undefined>({
  label,
  help,
  disabled,
  value,
  choices,
  onChoose,
}: ChoiceProps<Value>) {
  return (
    <EuiFormRow label={label} helpText={help}>
      <EuiSelect
        compressed
        disabled={disabled}
        value={String(choices.findIndex(([choice]) => choice === value))}
        options={choices.map(([, text], at) => ({ value: String(at), text }))}
        onChange={({ target }) => onChoose(choices[Number(target.value)][0])}
      />
    </EuiFormRow>
  );
}
