import { EuiButton, EuiButtonEmpty } from '@elastic/eui';
import React, { useEffect, useRef, useState } from 'react';
import { goTo } from '../../../address';
import { useApi } from '../../../api_client';
import { Toggle } from '../../../components/controls';
import { CountFault, useFaults } from '../../../components/form/faults';
import { CodeArea, Field, Grid, membersOf, TextField } from '../../../components/form/fields';
import type { Part } from '../../../components/form/fields';
import { Hint, Row, Section, Stack, Title } from '../../../components/layout';
import { Failure, Message } from '../../../components/message';
import { useAction } from '../../../hooks/use_action';
import { TrialSection } from '../trial_section';
import { DestinationsSection } from './destinations_section';
import { givenOf, keepDraft, useFlowDraft } from './draft';
import type { FlowDraft, Recipe } from './draft';
import { ProcessorsSection } from './processors_section';
import { RulesSection } from './rules_section';
import { AlertsSection } from './schedule_fields';
import { SourceSection } from './source_section';
import type { Setup } from './source_section';

const VIEWS = { form: 'Form', yaml: 'YAML' };
const NO_FRAME = { border: 0, margin: 0, padding: 0, minWidth: 0 };

export function Editor({ address, initial, setup }: { address: string; initial: FlowDraft; setup: Setup }) {
  const api = useApi();
  const [draft, change] = useFlowDraft(address, initial);
  const { shownAs, flow, yaml, saved, notices } = draft;
  const given = givenOf(draft);
  const { faulty: blocked, countFault } = useFaults();

  const [failureTitle, setFailureTitle] = useState('');
  const { start, busy, error } = useAction((title: string, work: () => Promise<void>) => {
    setFailureTitle(title);
    return work();
  });
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => void (error && top.current?.scrollIntoView({ block: 'center' })), [error]);

  const showAs = (view: FlowDraft['shownAs']) =>
    start(`Put this right to see the ${view === 'yaml' ? 'YAML' : 'form'}`, async () => {
      const forms = await api.call('translateFlow', given);
      change({ shownAs: view, flow: forms.flow, yaml: yaml ?? forms.yaml });
    });

  const save = () =>
    start('The flow was not saved', async () => {
      const { name } = (await api.call('translateFlow', given)).flow;
      await api.call('saveFlow', { ...given, revision: name === saved?.name ? saved.revision : undefined });
      leave(name);
    });

  function leave(name?: string) {
    keepDraft(address);
    goTo(name ? 'flow' : 'flows', { name });
  }

  return (
    <CountFault.Provider value={countFault}>
      <Stack>
        <div ref={top}>
          <Row justifyContent="space-between">
            <Title size="s">{saved ? `Edit the flow ${saved.name}` : 'New flow'}</Title>
            <Toggle
              label="Edit as"
              isDisabled={blocked}
              choices={VIEWS}
              value={shownAs}
              onChange={(view) => view !== shownAs && showAs(view as FlowDraft['shownAs'])}
            />
          </Row>
        </div>
        <Failure error={error} title={failureTitle} />
        {initial.edited && (
          <Message
            tone="warning"
            title="These changes are not saved"
            actions={[{ label: 'Drop them', onClick: () => leave(saved?.name) }]}
          >
            They were made earlier in this tab, and have no effect until you save them.
          </Message>
        )}
        {notices?.map((notice) => (
          <Message key={notice.title} {...notice} />
        ))}
        <fieldset disabled={busy} style={NO_FRAME}>
          {shownAs === 'form' ? (
            <Form
              setup={setup}
              isSaved={Boolean(saved)}
              value={flow}
              onChange={(edited) => change({ flow: edited, yaml: undefined })}
            />
          ) : (
            <Yaml value={yaml ?? ''} onChange={(typed) => change({ yaml: typed })} />
          )}
        </fieldset>
        <Row>
          <EuiButton size="s" fill isDisabled={blocked} isLoading={busy} onClick={save}>
            Save
          </EuiButton>
          <EuiButtonEmpty size="s" onClick={() => leave(saved?.name)}>
            Discard changes
          </EuiButtonEmpty>
          <Hint>
            {blocked && 'Put right what is marked in red. '}
            {saved ? 'A running flow goes on with what is saved.' : 'A new flow waits until you start it.'}
          </Hint>
        </Row>
        <TrialSection given={given} takesPosts={flow.source.type === 'http'} disabled={blocked} />
      </Stack>
    </CountFault.Provider>
  );
}

function Form({ setup, isSaved, ...recipe }: Part<Recipe> & { setup: Setup; isSaved: boolean }) {
  const member = membersOf(recipe);
  return (
    <Stack>
      <Section title="Flow">
        <Grid width={480}>
          <TextField
            keepEmpty
            label="Name"
            help={
              isSaved
                ? 'Under another name, it is saved as a new flow.'
                : 'Lower-case letters, digits, - and _.'
            }
            {...member('name')}
          />
          <TextField label="Description" {...member('description')} />
        </Grid>
      </Section>
      <SourceSection setup={setup} read={member('read')} {...member('source')} />
      <RulesSection {...member('rules')} />
      <ProcessorsSection specs={setup.processors} {...member('processors')} />
      <DestinationsSection roots={setup.writableRoots} {...member('destinations')} />
      <AlertsSection {...member('alerts')} />
    </Stack>
  );
}

function Yaml({ value, onChange }: Part<string>) {
  return (
    <Section title="Flow">
      <Field
        label="The flow as YAML"
        help="parquet-ingest run takes this same text. Comments last until you save, or change the form."
      >
        <CodeArea rows={26} value={value} onChange={({ target }) => onChange(target.value)} />
      </Field>
    </Section>
  );
}
