import { EuiTextColor } from '@elastic/eui';
import React, { useRef, useState } from 'react';
import type { PlanPreview, PreviewFile } from '../../../common/plan';
import { formatBytes, formatCount, outlookOf, plural, shardsText } from '../../../common/wording';
import { Disclosure } from '../../components/disclosure';
import { Documents } from '../../components/documents';
import type { Part } from '../../components/form/fields';
import { Hint, Section } from '../../components/layout';
import { Message } from '../../components/message';
import type { Action } from '../../components/message';
import { ListTable, rightColumn } from '../../components/table';
import type { Draft } from '../../draft';
import { formatRows } from '../../format';
import { Advanced } from './advanced';
import { FieldsSection } from './fields_section';
import { answersOf, FileStartView } from './file_start';
import { IndexName } from './index_name';
import type { Overrides } from './overrides';
import { rowsIn } from './plan_list';
import { Problems } from './problems';
import { DiagnosticMessage } from './diagnostic_message';

const MOST_OUTLOOKS = 5;

interface PlanViewProps {
  preview: PlanPreview;
  overrides: Overrides;
  run: Part<Draft>;
  /** Set when the user has changed anything. */
  reset?: Action;
}

export function PlanView({ preview, overrides, run, reset }: PlanViewProps) {
  const { plan, start, files, fileCount, rows, warnings, notices, suggestions, documents } = preview;
  const furtherParts = files.reduce((sum, { parts = 1 }) => sum + parts - 1, 0);
  const outlooks = files.flatMap(({ path, rows, outlook }) => {
    const text = outlook && outlookOf(rows, outlook);
    return text ? `${path}: ${text}` : [];
  });
  const asks = answersOf(preview).length > 0;
  const [search, setSearch] = useState('');
  const indexInput = useRef<HTMLInputElement>(null);
  const searchInput = useRef<HTMLInputElement | null>(null);

  const onRenameIndex = () => indexInput.current?.select();

  return (
    <>
      <Section title="Destination">
        <IndexName
          syncs={run.value.sync !== undefined}
          inputRef={indexInput}
          preview={preview}
          overrides={overrides}
        />
        {preview.shards && !run.value.sync && <Hint>{shardsText(preview.shards)}</Hint>}
        <Problems
          preview={preview}
          overrides={overrides}
          run={run}
          reset={reset}
          onRenameIndex={onRenameIndex}
          onShowField={(key) => {
            setSearch(key);
            searchInput.current?.focus();
          }}
        />
        {outlooks.length > 0 && (
          <Message
            tone="primary"
            title={`The index has rows of ${plural(outlooks.length, 'file')} already`}
            points={outlooks.slice(0, MOST_OUTLOOKS)}
          />
        )}
        {warnings.map((warning) => (
          <Message key={warning} tone="warning" title={warning} />
        ))}
        {notices.length === 1 && <Message tone="primary" title={notices[0]} />}
        {notices.length > 1 && <Message tone="primary" title="Worth knowing" points={notices} />}
        {suggestions.map((diagnostic) => (
          <DiagnosticMessage
            key={diagnostic.message}
            tone={diagnostic.remedies ? 'primary' : 'warning'}
            planKey={preview.key}
            {...{ diagnostic, run }}
          />
        ))}
        {start && (
          <Disclosure key={String(asks)} title={`First lines of ${start.path}`} initiallyOpen={asks}>
            <FileStartView {...{ preview, start, run }} />
          </Disclosure>
        )}
        <Disclosure
          title={plural(fileCount + furtherParts, 'file') + (rows > 0 ? ` with ${rowsIn([preview])}` : '')}
        >
          <Files files={files} />
          {files.length < fileCount && <Hint>Only the first {formatCount(files.length)} are listed.</Hint>}
        </Disclosure>
        <Disclosure title="Advanced">
          <Advanced {...{ preview, overrides, run }} />
        </Disclosure>
      </Section>
      {plan && (
        <>
          <Section title="First rows">
            {documents.length === 0 && rows > 0 ? (
              <Hint>No rows were sampled for this index.</Hint>
            ) : (
              <Documents
                documents={documents.map((source) => ({ source }))}
                names={plan.fields.filter(({ include }) => include).map(({ name }) => name)}
              />
            )}
          </Section>
          <FieldsSection
            fields={plan.fields}
            {...{ preview, overrides, search, setSearch, searchInput, onRenameIndex }}
          />
        </>
      )}
    </>
  );
}

function Files({ files }: { files: PreviewFile[] }) {
  return (
    <ListTable<PreviewFile>
      label="Files"
      items={files}
      columns={[
        {
          name: 'File',
          render: ({ path, parts, problem, diagnostic }) => (
            <div>
              {path}
              {parts !== undefined && <Hint>A data set of {plural(parts, 'file')}</Hint>}
              {problem && (
                <EuiTextColor color="danger" component="div">
                  {diagnostic?.message ?? problem}
                </EuiTextColor>
              )}
            </div>
          ),
        },
        rightColumn('Size', '100px', ({ bytes }) => formatBytes(bytes)),
        rightColumn('Rows', '180px', ({ rows, estimated }) => formatRows(rows, estimated)),
      ]}
    />
  );
}
