import React from 'react';
import type { IndexDestination } from '../../../../common/flows';
import { Disclosure } from '../../../components/disclosure';
import { ChoiceField, Field, Grid, membersOf, SwitchField, TextField } from '../../../components/form/fields';
import type { Part } from '../../../components/form/fields';
import { KeyFields } from '../../../components/form/key_fields';
import { ChangeFields, NO_CHANGE_RULES } from '../../../components/form/change_fields';
import { JsonField } from '../../../components/form/json_field';
import { AddButton, Cards } from '../../../components/form/lists';
import { TimeZoneSelect } from '../../../components/form/time_zone_select';
import { Hint, Row, Section, Stack } from '../../../components/layout';
import { titleOf } from '../chain';
import type { DestinationDraft, FolderDraft } from './draft';
import { OutputFields } from './output_fields';
import { PlaceFields } from './source_section';

const NEW_FOLDER = { directory: '', path: '${filename}', format: 'original', ifTaken: 'fail' } as const;

export function DestinationsSection({ roots, ...list }: Part<DestinationDraft[]> & { roots: string[] }) {
  const add = (destination: DestinationDraft) => list.onChange([...list.value, destination]);
  return (
    <Section title="Destinations">
      <Hint>
        A file goes to each one whose condition holds. One that matches none is listed as unmatched.
      </Hint>
      <Cards<DestinationDraft> titleOf={titleOf} {...list}>
        {({ value, onChange }) =>
          value.type === 'index' ? (
            <IndexFields {...{ value, onChange }} />
          ) : (
            <FolderFields {...{ value, onChange, roots }} />
          )
        }
      </Cards>
      <Row>
        <AddButton onClick={() => add({ type: 'index' })}>Add index</AddButton>
        <AddButton onClick={() => add({ type: 'folder', root: roots[0], ...NEW_FOLDER })}>
          Add folder
        </AddButton>
      </Row>
    </Section>
  );
}

function ChoiceFields(destination: Part<DestinationDraft>) {
  const member = membersOf(destination);
  return (
    <>
      <TextField
        code
        label="Condition"
        help="Such as ${site:equals('north')}."
        placeholder="Every file"
        {...member('when')}
      />
      <TextField label="Label" help="Its name in the chain of stages." {...member('name')} />
    </>
  );
}

function FolderFields({ roots, ...destination }: Part<FolderDraft> & { roots: string[] }) {
  return (
    <>
      <Grid width={480}>
        <PlaceFields labels={['Root', 'Directory']} roots={roots} mustBeWritable {...destination} />
        <TextField
          code
          keepEmpty
          wide
          label="Path"
          help="An expression, which cannot leave the directory. Here filename has the ending of what is written."
          {...membersOf(destination)('path')}
        />
        <ChoiceFields {...destination} />
      </Grid>
      <OutputFields {...destination} />
    </>
  );
}

function IndexFields(destination: Part<IndexDestination>) {
  const { type: _type, name: _name, when: _when, index: _index, ...options } = destination.value;
  return (
    <>
      <Grid width={480}>
        <TextField
          code
          wide
          label="Index name"
          help="A name or an expression, such as logs-${site}."
          placeholder="Named after the file"
          {...membersOf(destination)('index')}
        />
        <ChoiceFields {...destination} />
      </Grid>
      <Disclosure title="Load options" initiallyOpen={Object.values(options).some(Boolean)}>
        <LoadOptions {...destination} />
      </Disclosure>
    </>
  );
}

function LoadOptions(destination: Part<IndexDestination>) {
  const member = membersOf(destination);
  const { onChange = 'hold', operation, timeZone, sync } = destination.value;
  const change = (options: Partial<IndexDestination>) =>
    destination.onChange({ ...destination.value, ...options });
  const json = (key: 'fields' | 'mappings' | 'settings', label: string, example: string) => (
    <JsonField label={`${label} as JSON`} example={example} {...member(key)} />
  );
  return (
    <Stack>
      <Grid width={220}>
        <ChoiceField
          label="What to do"
          value={sync?.to}
          choices={[
            [undefined, "Add each file's rows"],
            ['newest', 'Make the index match the newest file'],
            ['all', 'Make the index match all files'],
          ]}
          onChange={(to) =>
            change({
              sync: to && { ...sync, to },
              ...(to && { operation: undefined, onChange: undefined, ...NO_CHANGE_RULES }),
            })
          }
        />
        {sync && (
          <SwitchField
            label="Build a new index each time, and switch to it"
            value={sync.swap}
            onChange={(swap) => change({ sync: { ...sync, swap } })}
          />
        )}
        <KeyFields {...member('id')} />
        <ChoiceField
          label="If the id is in the index"
          disabled={sync !== undefined}
          choices={[
            [undefined, 'Keep the document, and keep the file too'],
            ['create', 'Keep the document, and count the row as in'],
            ['index', 'Overwrite it'],
          ]}
          value={operation}
          onChange={(chosen) => change({ operation: chosen, ...NO_CHANGE_RULES })}
        />
        {operation === 'index' && <ChangeFields value={destination.value} onChange={change} />}
        <ChoiceField
          label="If a loaded file changes"
          disabled={sync !== undefined}
          choices={[
            ['hold', 'Hold it, as failed'],
            ['replace', 'Replace its old rows'],
            ['append', 'Append to its old rows'],
          ]}
          {...member('onChange')}
          value={onChange}
        />
        <TextField label="Ingest pipeline" placeholder="None" {...member('pipeline')} />
        <Field label="Time zone">
          <TimeZoneSelect zone={timeZone} onZone={member('timeZone').onChange} />
        </Field>
      </Grid>
      <Grid width={340}>
        {json('fields', 'Field overrides', '{ "took": { "name": "elapsed", "type": "keyword" } }')}
        {json('mappings', 'Mappings', '{ "properties": { "title": { "type": "text" } } }')}
        {json('settings', 'Settings', '{ "number_of_shards": 2 }')}
      </Grid>
    </Stack>
  );
}
