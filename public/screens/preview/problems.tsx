import React from 'react';
import type { PlanPreview } from '../../../common/plan';
import { goTo } from '../../address';
import { Message } from '../../components/message';
import type { Remedy } from '../../components/message';
import { Pager } from '../../components/table';
import { usePage } from '../../hooks/use_page';
import { flatten } from './overrides';
import type { Overrides } from './overrides';

export const PICK_OTHER_FILES: Remedy = { label: 'Pick other files', onClick: () => goTo('pick') };

interface ProblemsProps {
  preview: PlanPreview;
  overrides: Overrides;
  reset?: Remedy;
  onShowField(key: string): void;
  onRenameIndex(): void;
}

/** What stops the plan, then what stops single files. */
export function Problems({ preview, overrides, reset, onShowField, onRenameIndex }: ProblemsProps) {
  const { plan, target, problems, files } = preview;
  const rows = flatten(plan?.fields ?? []);
  const otherIndex = { label: 'Choose another index', onClick: onRenameIndex };
  const targetExists = ['index', 'alias', 'data_stream'].includes(target);

  function remediesFor(field?: string): Remedy[] {
    if (field === undefined || !plan) return [otherIndex, reset ?? PICK_OTHER_FILES];
    return [
      { label: 'Show the field', onClick: () => onShowField(field) },
      { label: 'Leave it out', onClick: () => overrides.setField(field, { include: false }) },
      ...(targetExists ? [otherIndex] : []),
    ];
  }

  /** A file's problem is only text. Where a column is at fault, the text names it. */
  function remediesForFile(problem = ''): Remedy[] {
    const named = rows.find(({ field }) => problem.includes(`Column "${field.key}" (`));
    return named ? remediesFor(named.field.key) : [PICK_OTHER_FILES];
  }

  const messages = [
    ...problems.map(({ message, field }) => ({ title: message, remedies: () => remediesFor(field) })),
    ...files
      .filter(({ problem }) => problem)
      .map(({ path, problem }) => ({
        title: `${path} will not load`,
        children: problem,
        remedies: () => remediesForFile(problem),
      })),
  ];
  const page = usePage(3, String(messages.length));
  return (
    <>
      {page.of(messages).map((message, at) => (
        <Message key={at} tone="danger" {...message} remedies={message.remedies()} />
      ))}
      <Pager label="Problems" page={page} total={messages.length} />
    </>
  );
}
