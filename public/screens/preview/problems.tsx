import React from 'react';
import type { PlanPreview } from '../../../common/plan';
import type { Diagnostic } from '../../../common/problem';
import { goTo } from '../../address';
import type { Part } from '../../components/form/fields';
import type { Action } from '../../components/message';
import { Pager } from '../../components/table';
import type { Draft } from '../../draft';
import { usePage } from '../../hooks/use_page';
import { DiagnosticMessage } from './diagnostic_message';
import type { Overrides } from './overrides';

export const PICK_OTHER_FILES: Action = { label: 'Pick other files', onClick: () => goTo('pick') };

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
  const { plan, target, problems, files } = preview;
  const otherIndex = { label: 'Choose another index', onClick: onRenameIndex };
  const targetExists = ['index', 'alias', 'data_stream'].includes(target);

  function actionsFor({ field, remedies = [] }: Diagnostic, otherwise: Action[]): Action[] {
    if (field === undefined || !plan) return remedies.length > 0 ? [] : otherwise;
    return [
      { label: 'Show the field', onClick: () => onShowField(field) },
      { label: 'Leave it out', onClick: () => overrides.setField(field, { include: false }) },
      ...(targetExists ? [otherIndex] : []),
    ];
  }

  const messages = [
    ...problems.map((diagnostic) => ({
      diagnostic,
      actions: actionsFor(diagnostic, [otherIndex, reset ?? PICK_OTHER_FILES]),
    })),
    ...files.flatMap(({ path, problem, diagnostic = { code: 'bad_source', message: problem ?? '' } }) =>
      problem
        ? { title: `${path} will not load`, diagnostic, actions: actionsFor(diagnostic, [PICK_OTHER_FILES]) }
        : [],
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
