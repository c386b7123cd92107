/** The choice between a load and a sync, and what a sync would change. */
import { EuiRadioGroup, EuiText } from '@elastic/eui';
import React from 'react';
import type { Plan } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import type { Difference, DifferenceExamples } from '../../../common/sync';
import { changesText, formatCount, plural, shardsText, shorten } from '../../../common/wording';
import { intoOneIndex } from '../../choices';
import { Disclosure } from '../../components/disclosure';
import { Documents } from '../../components/documents';
import { Grid, membersOf, SwitchField } from '../../components/form/fields';
import type { Part } from '../../components/form/fields';
import { Hint, Section, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Message } from '../../components/message';
import type { Tone } from '../../components/message';
import { ListTable } from '../../components/table';
import { syncRequestOf } from '../../draft';
import type { Draft } from '../../draft';
import { useQuery } from '../../hooks/use_query';
import { IdFields } from './id_fields';
import type { Overrides } from './overrides';

const JOBS = [
  { id: 'job-load', label: 'Add these rows, and keep what the index has' },
  { id: 'job-sync', label: 'Make the index match: add, change and remove rows' },
];
const VALUE_CHARACTERS = 300;

interface SyncSectionProps {
  run: Part<Draft>;
  /** The draft, once the user has stopped typing. */
  settled: Draft;
  /** The key of the plan that is shown. A sync has one plan. */
  planKey: string;
  plan?: Plan;
  overrides: Overrides;
}

export function SyncSection({ run, settled, planKey, plan, overrides }: SyncSectionProps) {
  const { value: draft, onChange } = run;
  const ofSync = membersOf({ value: draft.sync ?? {}, onChange: (sync) => onChange({ ...draft, sync }) });
  const choose = (id: string) =>
    onChange(
      id === 'job-sync'
        ? { ...intoOneIndex(draft, planKey), sync: {} }
        : { ...draft, sync: undefined, allowShrink: undefined },
    );
  return (
    <Section title="What to do">
      <EuiRadioGroup name="job" options={JOBS} idSelected={JOBS[draft.sync ? 1 : 0].id} onChange={choose} />
      {draft.sync && (
        <Stack>
          <Grid width={340}>
            <IdFields help="Without one, a changed row is removed and added anew." {...{ plan, overrides }} />
          </Grid>
          <SwitchField
            label="Build a new index, and switch to it in one step"
            help="Readers never see a mixture, and the mapping can change. Every row is sent."
            {...ofSync('swap')}
          />
          <SwitchField label="Also remove documents that no sync wrote" {...ofSync('removeOthers')} />
        </Stack>
      )}
      {draft.sync && settled.sync && <DifferenceView run={run} settled={settled} />}
    </Section>
  );
}

function DifferenceView({ run, settled }: Pick<SyncSectionProps, 'run' | 'settled'>) {
  const query = useQuery('previewSync', syncRequestOf(settled));
  const { value: draft, onChange } = run;

  function message(tone: Tone, { message: title, remedies = [] }: Diagnostic) {
    const actions = remedies
      .filter(({ option }) => option === 'allowShrink' || option === 'removeOthers')
      .map(({ label, option }) => ({
        label,
        onClick: () =>
          onChange(
            option === 'allowShrink'
              ? { ...draft, allowShrink: true }
              : { ...draft, sync: { ...draft.sync, removeOthers: true } },
          ),
      }));
    return <Message key={title} tone={tone} title={title} actions={actions} />;
  }

  const show = (difference: Difference) => (
    <Stack gap={8}>
      <EuiText role="status">
        <strong>{changesText(difference, 'foreseen')}</strong>
        {difference.rejected > 0 && `, ${formatCount(difference.rejected)} rejected`}
      </EuiText>
      {difference.shards && <Hint>{shardsText(difference.shards)}</Hint>}
      {difference.held && message('warning', difference.held)}
      {difference.notices.map((notice) => message('primary', notice))}
      {difference.drifted > 0 && (
        <Message
          tone="primary"
          title={`Something else has edited or deleted ${plural(difference.drifted, 'document')}, which the sync puts right.`}
        />
      )}
      {difference.problems.map(({ path, reason, diagnostic, reasons }) => (
        <Message
          key={path}
          tone="warning"
          title={`${path}: ${diagnostic?.message ?? reason ?? 'Rows will be rejected.'}`}
          points={reasons.map((each) => each.reason)}
        />
      ))}
      <Examples {...difference.examples} />
    </Stack>
  );
  return (
    <Loaded fresh query={query} what="the difference">
      {show}
    </Loaded>
  );
}

function Examples({ added, changed, removed }: DifferenceExamples) {
  const fields = changed.flatMap(({ id, fields: some }) => some.map((field) => ({ id, ...field })));
  const value = (text = '(none)') => shorten(text, VALUE_CHARACTERS);
  return (
    <>
      {fields.length > 0 && (
        <Disclosure title="Examples of changed rows" initiallyOpen>
          <ListTable
            label="Changed fields"
            items={fields}
            columns={[
              { name: 'Id', render: ({ id }) => id },
              { name: 'Field', render: ({ name }) => name },
              { name: 'Now', render: ({ before }) => value(before) },
              { name: 'After the sync', render: ({ after }) => value(after) },
            ]}
          />
        </Disclosure>
      )}
      {added.length > 0 && (
        <Disclosure title="Examples of added rows">
          <Documents documents={added.map(({ document }) => ({ source: document }))} />
        </Disclosure>
      )}
      {removed.length > 0 && (
        <Disclosure title="Examples of removed rows" initiallyOpen>
          <Documents documents={removed.map(({ id, document }) => ({ id, source: document }))} />
        </Disclosure>
      )}
    </>
  );
}
