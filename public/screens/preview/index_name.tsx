import { EuiFieldText, EuiFormRow } from '@elastic/eui';
import React from 'react';
import type { Ref } from 'react';
import type { PlanPreview, TargetKind } from '../../../common/plan';
import { plural } from '../../../common/wording';
import { asChoices, ChoiceField, Grid } from '../../components/form/fields';
import { useDebounced } from '../../hooks/use_debounced';
import { useQuery } from '../../hooks/use_query';
import type { Overrides } from './overrides';

const NOUNS: Partial<Record<TargetKind, string>> = {
  alias: 'alias',
  data_stream: 'data stream',
  new_data_stream: 'data stream',
};

interface IndexNameProps {
  preview: PlanPreview;
  overrides: Overrides;
  syncs: boolean;
  inputRef: Ref<HTMLInputElement>;
}

export function IndexName({ preview, overrides, syncs, inputRef }: IndexNameProps) {
  const name = overrides.options.index ?? preview.key;
  const index = useDebounced(name);
  const check = useQuery('viewIndex', { index, brief: true });
  const names = useQuery('listTargets', {}).data?.names ?? [];
  const checking = index !== name || check.loading;
  const view = checking || check.error ? undefined : check.data;
  const problem = name === '' ? 'Give the index a name.' : view?.problem;

  function help() {
    if (!view) return checking ? 'Checking the name…' : 'The name could not be checked.';
    if (!preview.plan && !view.exists) return 'No index has this name yet.';
    const noun = (preview.plan?.index === name && NOUNS[preview.target]) || 'index';
    return view.exists
      ? `This ${noun} exists, with ${plural(view.count, 'document')}.${syncs ? '' : ' Rows that are already there are not added again.'}`
      : `A new ${noun} will be created.`;
  }

  return (
    <Grid width={400}>
      <div>
        <EuiFormRow
          fullWidth
          label="Index name"
          isInvalid={Boolean(problem)}
          error={problem}
          helpText={!problem && help()}
        >
          <EuiFieldText
            compressed
            fullWidth
            inputRef={inputRef}
            spellCheck={false}
            value={name}
            isLoading={checking}
            isInvalid={Boolean(problem)}
            onChange={({ target }) => overrides.set({ index: target.value })}
          />
        </EuiFormRow>
      </div>
      {names.length > 0 && (
        <ChoiceField
          label="Or an existing one"
          value={names.includes(name) ? name : undefined}
          choices={asChoices(names)}
          onChange={(chosen) => chosen && overrides.set({ index: chosen })}
        />
      )}
    </Grid>
  );
}
