import React from 'react';
import type { PlanPreview, PreviewFile } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import { goTo } from '../../address';
import type { Part } from '../../components/form/fields';
import type { Action } from '../../components/message';
import { Pager } from '../../components/table';
import type { Draft } from '../../draft';
import { usePage } from '../../hooks/use_page';
import { UNMEANT } from './choice_problems';
import { DiagnosticMessage } from './diagnostic_message';
import type { Overrides } from './overrides';

export const PICK_OTHER_FILES: Action = { label: 'Pick other files', onClick: () => goTo('pick') };

const errorOf = ({ problem, diagnostic }: PreviewFile): Diagnostic[] =>
  problem ? [diagnostic ?? { code: 'bad_source', message: problem }] : [];

/** All that stops the plan or one of its files. */
export const errorsOf = ({ problems, files }: PlanPreview) => [...problems, ...files.flatMap(errorOf)];

/** For where no heading names the file. */
export const namedErrorsOf = ({ problems, files }: PlanPreview) => [
  ...problems,
  ...files.flatMap((file) =>
    errorOf(file).map(({ code, message }) => ({ code, message: `${file.path}: ${message}` })),
  ),
];

/** What can be done about a field's error, beside changing its name or type. */
export function waysOut(
  { target }: PlanPreview,
  overrides: Overrides,
  { code, field }: Diagnostic,
  onRenameIndex: () => void,
): Action[] {
  if (field === undefined || code === UNMEANT) return [];
  const targetExists = ['index', 'alias', 'data_stream'].includes(target);
  return [
    { label: 'Leave it out', onClick: () => overrides.setField(field, { include: false }) },
    ...(targetExists ? [{ label: 'Choose another index', onClick: onRenameIndex }] : []),
  ];
}

interface ProblemsProps {
  overrides: Overrides;
  run: Part<Draft>;
  preview: PlanPreview;
  reset?: Action;
  onShowField(key: string): void;
  onRenameIndex(): void;
}

/** What stops the plan, then what stops or holds single files. */
export function Problems({ preview, overrides, run, reset, onShowField, onRenameIndex }: ProblemsProps) {
  const { plan, problems, files } = preview;
  const otherIndex = { label: 'Choose another index', onClick: onRenameIndex };

  function actionsFor(diagnostic: Diagnostic, otherwise: Action[]): Action[] {
    const { code, field, remedies = [] } = diagnostic;
    if (field !== undefined && code === 'unknown_column')
      return [{ label: 'Forget my choice for it', onClick: () => overrides.setField(field) }];
    if (field === undefined || !plan) return remedies.length > 0 ? [] : otherwise;
    return [
      { label: 'Show the field', onClick: () => onShowField(field) },
      ...waysOut(preview, overrides, diagnostic, onRenameIndex),
    ];
  }

  const messages = [
    ...problems.map((diagnostic) => ({
      diagnostic,
      actions: actionsFor(diagnostic, [otherIndex, reset ?? PICK_OTHER_FILES]),
    })),
    ...files.flatMap((file) =>
      errorOf(file).map((diagnostic) => ({
        title: `${file.path} will not load`,
        diagnostic,
        actions: actionsFor(diagnostic, [PICK_OTHER_FILES]),
      })),
    ),
    ...files.flatMap(({ path, outlook }) =>
      outlook?.diagnostic
        ? { tone: 'warning' as const, title: `${path} would be held`, diagnostic: outlook.diagnostic }
        : [],
    ),
  ];
  const page = usePage(3, String(messages.length));
  return (
    <>
      {page.of(messages).map((message, at) => (
        <DiagnosticMessage key={at} tone="danger" run={run} planKey={preview.key} {...message} />
      ))}
      <Pager label="Problems" page={page} total={messages.length} />
    </>
  );
}
