import { EuiButton, EuiButtonEmpty, EuiSwitch, EuiTitle } from '@elastic/eui';
import React, { useState } from 'react';
import type { Preview } from '../../../common/plan';
import { goTo, hrefOf, rememberAddress } from '../../address';
import { ApiError, useApi } from '../../api_client';
import { CountFault, useFaults } from '../../components/form/faults';
import { Hint, Row, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure, Message } from '../../components/message';
import {
  EMPTY_DRAFT,
  folderOf,
  previewRequestOf,
  requestOf,
  syncRequestOf,
  withoutOverrides,
} from '../../draft';
import type { ChangeDraft, Draft } from '../../draft';
import { firstAndMore } from '../../format';
import { useAction } from '../../hooks/use_action';
import { useDebounced } from '../../hooks/use_debounced';
import { useQuery } from '../../hooks/use_query';
import { ALL_FORMATS } from '../pick/scan_options';
import { overridesOf } from './overrides';
import { canLoad, PlanList, rowsIn } from './plan_list';
import { PlanView } from './plan_view';
import { PICK_OTHER_FILES } from './problems';
import { SyncSection } from './sync_section';

interface PreviewScreenProps {
  draft: Draft;
  changeDraft: ChangeDraft;
  /** The key of the plan to show first. */
  initialPlan?: string;
}

/** What a load would do with a file says nothing of a sync. */
const withoutOutlooks = (preview: Preview): Preview => ({
  ...preview,
  plans: preview.plans.map((plan) => ({
    ...plan,
    files: plan.files.map((file) => ({ ...file, outlook: undefined })),
  })),
});

export function PreviewScreen({ draft, changeDraft, initialPlan }: PreviewScreenProps) {
  const api = useApi();
  const settled = useDebounced(draft);
  const preview = useQuery('preview', previewRequestOf(settled));
  const [chosenKey, setChosenKey] = useState(initialPlan);
  const [resets, setResets] = useState(0);
  const { faulty, countFault } = useFaults();

  const load = useAction(async () => {
    const { run } = await (draft.sync
      ? api.call('startSync', syncRequestOf(draft))
      : api.call('startRun', requestOf(draft)));
    goTo('run', { id: run });
    // Only once the screen has changed: with no draft, this one gives way to the picker.
    window.addEventListener('hashchange', () => changeDraft(() => EMPTY_DRAFT), { once: true });
  });

  const changed = Boolean(draft.plans ?? draft.options ?? draft.onChange ?? draft.read);
  const reset = {
    label: 'Reset changes',
    onClick() {
      changeDraft(withoutOverrides);
      setResets(resets + 1);
    },
  };

  // The load obeys the preview, so it waits until the preview shows every change.
  const outdated = settled !== draft || preview.loading;
  const data = draft.sync && preview.data ? withoutOutlooks(preview.data) : preview.data;
  const loadable = data?.plans.filter(canLoad) ?? [];
  const ready = loadable.length > 0 && preview.error === undefined && !faulty;

  const foundNothing = preview.error instanceof ApiError && preview.error.status === 404;
  const widen = {
    label: 'Look for all formats',
    onClick: () =>
      changeDraft((current) => ({
        ...current,
        filter: ALL_FORMATS,
        read: current.read && { ...current.read, format: undefined },
      })),
  };
  const actions = [
    ...(foundNothing && draft.filter !== ALL_FORMATS ? [widen] : []),
    changed ? reset : PICK_OTHER_FILES,
  ];

  function choose(plan: string) {
    setChosenKey(plan);
    rememberAddress('preview', { plan });
  }

  function showPlans({ plans, passedOver }: Preview) {
    const shown = plans.find(({ key }) => key === chosenKey) ?? plans[0];
    const canWiden =
      passedOver?.remedies?.[0].option === 'format' ||
      (draft.filter !== undefined && draft.filter !== ALL_FORMATS);
    const run = { value: draft, onChange: (next: Draft) => changeDraft(() => next) };
    const merged = draft.options?.index !== undefined;
    return (
      <>
        {passedOver && (
          <Message tone="primary" title={passedOver.message} actions={canWiden ? [widen] : []}>
            {!canWiden && 'To take one, go back and pick it, or give a pattern for names.'}
          </Message>
        )}
        <SyncSection run={run} settled={settled} planKey={shown.key} />
        {(plans.length > 1 || merged) && !draft.sync && (
          <PlanList plans={plans} shown={shown} onShow={choose}>
            <EuiSwitch
              compressed
              label="Put all files into one index"
              checked={merged}
              onChange={() =>
                changeDraft((current) => ({
                  ...current,
                  plans: undefined,
                  options: merged ? undefined : { index: shown.key },
                }))
              }
            />
          </PlanList>
        )}
        <PlanView
          key={`${resets}/${merged}/${shown.key}`}
          preview={shown}
          overrides={overridesOf(shown.key, draft, changeDraft)}
          reset={changed ? reset : undefined}
          run={run}
        />
      </>
    );
  }

  return (
    <Stack>
      <Row justifyContent="space-between">
        <div>
          <EuiTitle size="s">
            <h2>Preview of {firstAndMore(draft.picked[0].label, draft.picked.length)}</h2>
          </EuiTitle>
          <Hint>Nothing is written until you load.</Hint>
        </div>
        <Row>
          <EuiButtonEmpty size="s" iconType="arrowLeft" href={hrefOf('pick', folderOf(draft.picked[0]))}>
            Change files
          </EuiButtonEmpty>
          {changed && (
            <EuiButtonEmpty size="s" onClick={reset.onClick}>
              {reset.label}
            </EuiButtonEmpty>
          )}
          <EuiButton size="s" fill isLoading={outdated || load.busy} isDisabled={!ready} onClick={load.start}>
            {draft.sync ? 'Make the index match' : ready ? `Load ${rowsIn(loadable)}` : 'Load'}
          </EuiButton>
        </Row>
      </Row>
      <Failure
        error={load.error}
        title={`The ${draft.sync ? 'sync' : 'load'} did not start`}
        actions={[{ label: 'Try again', onClick: load.start }]}
      />
      <CountFault.Provider value={countFault}>
        <Loaded query={{ ...preview, data }} what="the preview" actions={actions}>
          {showPlans}
        </Loaded>
      </CountFault.Provider>
    </Stack>
  );
}
