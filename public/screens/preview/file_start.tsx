/** A text file's first lines, and what each answer to a question about them would give. */
import { EuiButton, EuiCodeBlock, EuiPanel, EuiText } from '@elastic/eui';
import React from 'react';
import type { FileStart, PlanPreview } from '../../../common/plan';
import type { Remedy } from '../../../common/problem';
import { leftOut } from '../../choices';
import { DocumentTable } from '../../components/documents';
import { Grid } from '../../components/form/fields';
import type { Part } from '../../components/form/fields';
import { ENCODINGS, isReadOption } from '../../components/form/read_fields';
import { Hint, Row, Stack } from '../../components/layout';
import { Loaded } from '../../components/loaded';
import { ListTable } from '../../components/table';
import { previewRequestOf } from '../../draft';
import type { Draft } from '../../draft';
import { useQuery } from '../../hooks/use_query';
import { withRemedy } from '../../remedies';
import { errorsOf } from './problems';

/** Each answer that is tried costs a preview. */
const MOST_ANSWERS = 3;
const ROWS_SHOWN = 3;

/** The answers to the first open question on how to read the files. */
export const answersOf = (preview: PlanPreview): Remedy[] =>
  [...errorsOf(preview), ...preview.suggestions]
    .map(({ remedies = [] }) => remedies.filter(({ option, field }) => !field && isReadOption(option)))
    .find((remedies) => remedies.length > 0) ?? [];

export function FileStartView({
  preview,
  start,
  run,
}: {
  preview: PlanPreview;
  start: FileStart;
  run: Part<Draft>;
}) {
  // The preview on the screen may be from before a column was left out.
  const { lines, undecoded }: Partial<FileStart> = leftOut(run.value).length > 0 ? {} : start;
  const answers = answersOf(preview).filter(({ value }) => value !== undefined);
  return (
    <Stack gap={8}>
      {lines ? (
        <EuiCodeBlock fontSize="s" paddingSize="s">
          {lines.join('\n')}
        </EuiCodeBlock>
      ) : (
        <Hint>The lines are hidden, since they hold a column that you have left out.</Hint>
      )}
      {undecoded && <Encodings undecoded={undecoded} run={run} />}
      <Grid width={420}>
        {answers.slice(0, MOST_ANSWERS).map((answer) => (
          <Effect
            key={answer.label}
            label={answer.label}
            path={start.path}
            draft={withRemedy(run.value, answer)}
          />
        ))}
      </Grid>
    </Stack>
  );
}

function Effect({ label, path, draft }: { label: string; path: string; draft: Draft }) {
  // The rest of the draft is as it was when the question came, so that typing elsewhere asks nothing again.
  const { sources, filter, recursive, read } = previewRequestOf(draft);
  const fields = Object.fromEntries(leftOut(draft).map((key) => [key, { include: false }]));
  const query = useQuery('preview', { sources, filter, recursive, read, options: { fields } });
  return (
    <EuiPanel paddingSize="s" hasShadow={false} hasBorder role="group" aria-label={`With ${label}`}>
      <EuiText size="s">
        <strong>With “{label}”</strong>
      </EuiText>
      <Loaded fresh query={query} what="its rows">
        {({ plans }) => {
          const plan = plans.find(({ files }) => files.some((file) => file.path === path)) ?? plans[0];
          return plan.documents.length > 0 ? (
            <DocumentTable documents={plan.documents.slice(0, ROWS_SHOWN).map((source) => ({ source }))} />
          ) : (
            <Hint>{errorsOf(plan)[0]?.message ?? 'There are no rows.'}</Hint>
          );
        }}
      </Loaded>
    </EuiPanel>
  );
}

function Encodings({ undecoded, run }: { undecoded: string; run: Part<Draft> }) {
  const bytes = Uint8Array.from(atob(undecoded), (character) => character.charCodeAt(0));
  const readings = ENCODINGS.flatMap(([value, label]) => {
    const text = new TextDecoder(value).decode(bytes, { stream: true });
    return value.startsWith('utf') || text.includes('\ufffd') ? [] : [{ value, label, text }];
  });
  return (
    <ListTable
      label="Encodings"
      perPage={5}
      items={readings}
      columns={[
        { name: 'Read as', width: '280px', render: ({ label }) => label },
        { name: 'The text is', render: ({ text }) => text },
        {
          name: 'Choice',
          width: '130px',
          render: ({ value, label }) => (
            <Row>
              <EuiButton
                size="s"
                aria-label={`Read as ${label}`}
                onClick={() => run.onChange(withRemedy(run.value, { label, option: 'encoding', value }))}
              >
                Read as this
              </EuiButton>
            </Row>
          ),
        },
      ]}
    />
  );
}
