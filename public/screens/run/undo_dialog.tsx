import React from 'react';
import type { UndoReport } from '../../../common/report';
import { plural } from '../../../common/wording';
import { ConfirmRemoval } from '../../components/controls';
import { Loaded } from '../../components/loaded';
import { useQuery } from '../../hooks/use_query';

export function UndoDialog({ run, onUndo, onClose }: { run: string; onUndo(): void; onClose(): void }) {
  const query = useQuery('previewUndo', { run });
  const documents = query.data && plural(query.data.documents, 'document');
  return (
    <ConfirmRemoval
      title="Undo this run?"
      confirmButtonText={`Remove ${documents ?? 'documents'}`}
      confirmButtonDisabled={!documents}
      onCancel={onClose}
      onConfirm={() => {
        onClose();
        onUndo();
      }}
    >
      <Loaded query={query} what="the number of documents">
        {(undo) => (
          <>
            {undo.alias ? (
              <div>
                The alias {undo.alias.name}{' '}
                {undo.alias.index ? `goes back to ${undo.alias.index}` : 'is removed'}, and the{' '}
                <strong>{documents}</strong> of the new index go with that index.
              </div>
            ) : (
              <div>
                This removes the <strong>{documents}</strong> that the run created. The index, its mapping,
                its other documents and the source files stay as they are.
              </div>
            )}
            <WhatStays undo={undo} />
          </>
        )}
      </Loaded>
    </ConfirmRemoval>
  );
}

export function WhatStays({ undo }: { undo: UndoReport }) {
  const { shared, missing } = undo;
  return (
    <>
      <Limits undo={undo} />
      {shared ? (
        <div>
          {plural(shared, 'document')} will stay, as another run counts on them for a copy of the file.
        </div>
      ) : null}
      {missing ? (
        <div>{plural(missing, 'document')} that it created had gone from the index already.</div>
      ) : null}
    </>
  );
}

function Limits({ undo: { overwritten, changedSince, replaced, deleted } }: { undo: UndoReport }) {
  const limits = [
    overwritten > 0 &&
      `${plural(overwritten, 'document')} that the run overwrote: the earlier content is gone.`,
    changedSince > 0 && `${plural(changedSince, 'document')} that something else has written since.`,
    deleted && `The deletion of ${plural(deleted, 'document')}.`,
    replaced > 0 && `The removal of ${plural(replaced, 'old row')}.`,
  ].filter(Boolean);
  if (limits.length === 0) return <div>The run overwrote and removed nothing.</div>;
  return (
    <div>
      An undo cannot take back:
      <ul>
        {limits.map((limit, at) => (
          <li key={at}>{limit}</li>
        ))}
      </ul>
    </div>
  );
}
