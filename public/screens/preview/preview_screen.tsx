import { EuiButton, EuiButtonEmpty, EuiSwitch } from '@elastic/eui';
import React, { useRef, useState } from 'react';
import type { Preview } from '../../../common/plan';
import { messageOf } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { goTo, hrefOf, rememberAddress } from '../../address';
import { ApiError, useApi } from '../../api_client';
import { apart, hasChoices, indexOf, intoOneIndex, isOneIndex, leftOut, own } from '../../choices';
import { CountFault, useFaults } from '../../components/form/faults';
import { Stack, Title } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { Failure, Message } from '../../components/message';
import { PickedFiles } from '../../components/picked_files';
import type { Unpick } from '../../components/picked_files';
import {
  EMPTY_DRAFT,
  folderOf,
  previewRequestOf,
  requestOf,
  syncRequestOf,
  withoutChoices,
  withPicked,
} from '../../draft';
import type { ChangeDraft, Draft } from '../../draft';
import { firstAndMore } from '../../format';
import { useAction } from '../../hooks/use_action';
import { useDebounced } from '../../hooks/use_debounced';
import { useQuery } from '../../hooks/use_query';
import { ALL_FORMATS } from '../pick/scan_options';
import { PassedOver } from '../pick/upload_section';
import type { UploadQueue } from '../pick/use_uploads';
import { choiceProblems, UNMEANT } from './choice_problems';
import { LoadBar } from './load_bar';
import { overridesOf } from './overrides';
import { canLoad, PlanList, rowsIn } from './plan_list';
import { PlanView } from './plan_view';
import { errorsOf, namedErrorsOf, PICK_OTHER_FILES } from './problems';
import { SyncSection } from './sync_section';

interface PreviewScreenProps {
  draft: Draft;
  changeDraft: ChangeDraft;
  uploads: UploadQueue;
  unpick: Unpick;
  /** The key of the plan to show first. */
  initialPlan?: string;
}

/** Adds the panel's own checks. What a load would do with a file says nothing of a sync. */
const checked = (preview: Preview, { sync }: Draft): Preview => ({
  ...preview,
  plans: preview.plans.map((each) => ({
    ...each,
    problems: [...choiceProblems(each.plan?.fields ?? []), ...each.problems],
    files: sync ? each.files.map((file) => ({ ...file, outlook: undefined })) : each.files,
  })),
});

export function PreviewScreen({ draft, changeDraft, uploads, unpick, initialPlan }: PreviewScreenProps) {
  const content = useRef<HTMLDivElement>(null);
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
    // Uploads that are still on their way were meant to get the same choices.
    const rest = (current: Draft) =>
      uploads.transfers.length > 0 ? withPicked(current, draft.picked, false) : EMPTY_DRAFT;
    // Only once the screen has changed: with no draft, this one gives way to the picker.
    window.addEventListener('hashchange', () => changeDraft(rest), { once: true });
  });

  const changed = hasChoices(draft);
  const reset = {
    label: 'Reset changes',
    onClick() {
      changeDraft(withoutChoices);
      setResets(resets + 1);
    },
  };

  // The load obeys the preview, so it waits until the preview shows every change.
  const outdated = settled !== draft || preview.loading;
  const data = preview.data && checked(preview.data, draft);
  const loadable = data?.plans.filter(canLoad) ?? [];
  const errors = [
    ...(preview.error === undefined
      ? (data?.plans.flatMap(namedErrorsOf) ?? [])
      : [{ code: 'failed', message: messageOf(preview.error) }]),
    ...(faulty ? [{ code: UNMEANT, message: 'A box under Advanced holds what cannot be used.' }] : []),
  ];
  const ready =
    loadable.length > 0 && preview.error === undefined && !errors.some(({ code }) => code === UNMEANT);

  function showErrors() {
    const troubled = data?.plans.find((plan) => errorsOf(plan).length > 0);
    if (troubled) choose(troubled.key);
    // After the plan has been drawn.
    requestAnimationFrame(() =>
      content.current?.querySelector('[role=alert], .euiFormErrorText')?.scrollIntoView({ block: 'center' }),
    );
  }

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
    // A plan that has joined another's index is shown as part of that one, and keeps its own name box.
    const named = chosenKey !== undefined && own(draft.plans, chosenKey) ? chosenKey : undefined;
    const found =
      plans.find(({ key }) => key === chosenKey) ??
      plans.find(({ key }) => named !== undefined && indexOf(draft, key) === indexOf(draft, named));
    const shown = found ?? plans[0];
    const planKey = (found || outdated ? named : undefined) ?? shown.key;
    const canWiden =
      passedOver?.remedies?.[0].option === 'format' ||
      (draft.filter !== undefined && draft.filter !== ALL_FORMATS);
    const run = { value: draft, onChange: (next: Draft) => changeDraft(() => next) };
    const merged = isOneIndex(draft);
    const overrides = overridesOf(planKey, draft, changeDraft);
    return (
      <>
        {passedOver && (
          <Message tone="primary" title={passedOver.message} actions={canWiden ? [widen] : []}>
            {!canWiden && 'To take one, go back and pick it, or give a pattern for names.'}
          </Message>
        )}
        <SyncSection plan={shown.plan} {...{ run, settled, planKey, overrides }} />
        {(plans.length > 1 || merged) && !draft.sync && (
          <PlanList plans={plans} shown={shown} onShow={choose}>
            <EuiSwitch
              compressed
              label="Put all files into one index"
              checked={merged}
              onChange={() =>
                changeDraft((current) => (merged ? apart(current) : intoOneIndex(current, planKey)))
              }
            />
          </PlanList>
        )}
        <PlanView
          key={`${resets}/${merged || planKey}`}
          preview={shown}
          overrides={overrides}
          reset={changed ? reset : undefined}
          run={run}
        />
      </>
    );
  }

  const buttons = (
    <>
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
    </>
  );

  return (
    <div style={{ display: 'flex', flexDirection: 'column', gap: 12 }}>
      <Title size="s">Preview of {firstAndMore(draft.picked[0].label, draft.picked.length)}</Title>
      <LoadBar
        errors={errors.map(({ message }) => message)}
        onShowErrors={showErrors}
        leftOut={leftOut(draft)}
        buttons={buttons}
      >
        {uploads.transfers.length > 0 && (
          <Message
            tone="warning"
            title={`${plural(uploads.transfers.length, 'upload has', 'uploads have')} not finished, and would not be part of this load.`}
          />
        )}
        <Failure
          error={load.error}
          title={`The ${draft.sync ? 'sync' : 'load'} did not start`}
          actions={[{ label: 'Try again', onClick: load.start }]}
        />
      </LoadBar>
      <div ref={content}>
        <Stack>
          {draft.picked.length > 1 && <PickedFiles picked={draft.picked} unpick={unpick} />}
          {draft.picked.some(({ source }) => 'upload' in source) && <PassedOver paths={uploads.passedOver} />}
          <CountFault.Provider value={countFault}>
            <Loaded query={{ ...preview, data }} what="the preview" actions={actions}>
              {showPlans}
            </Loaded>
          </CountFault.Provider>
        </Stack>
      </div>
    </div>
  );
}
