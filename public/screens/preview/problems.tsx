import React from 'react';
import type { PlanPreview, PreviewFile } from '../../../common/plan';
import { goTo } from '../../address';
import { settling } from '../../components/form/read_fields';
import type { ReadOptionsPart } from '../../components/form/read_fields';
import { Stack } from '../../components/layout';
import { Message } from '../../components/message';
import type { Remedy } from '../../components/message';
import { Pager } from '../../components/table';
import { usePage } from '../../hooks/use_page';
import type { Overrides } from './overrides';

export const PICK_OTHER_FILES: Remedy = { label: 'Pick other files', onClick: () => goTo('pick') };

interface ProblemsProps {
  preview: PlanPreview;
  overrides: Overrides;
  reading: ReadOptionsPart;
  reset?: Remedy;
  onShowField(key: string): void;
  onRenameIndex(): void;
}

/** What stops the plan, then what stops single files. */
export function Problems({ preview, overrides, reading, reset, onShowField, onRenameIndex }: ProblemsProps) {
  const { plan, target, problems, files } = preview;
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

  function messageFor({ path, problem = '', field, settledBy }: PreviewFile) {
    const title = `${path} will not load`;
    if (!settledBy)
      return {
        title,
        children: problem,
        remedies: field === undefined ? [PICK_OTHER_FILES] : remediesFor(field),
      };
    const { remedies, field: control } = settling(settledBy, reading);
    // The buttons stand for the last sentence, which names the option as the API and the command line have it.
    const [cause] = problem.split(` Set the option ${settledBy} `);
    return {
      title,
      remedies,
      children: (
        <Stack gap={8}>
          {control ? problem : cause}
          {control}
        </Stack>
      ),
    };
  }

  const messages = [
    ...problems.map(({ message, field }) => ({ title: message, remedies: remediesFor(field) })),
    ...files.filter(({ problem }) => problem).map(messageFor),
  ];
  const page = usePage(3, String(messages.length));
  return (
    <>
      {page.of(messages).map((message, at) => (
        <Message key={at} tone="danger" {...message} />
      ))}
      <Pager label="Problems" page={page} total={messages.length} />
    </>
  );
}
