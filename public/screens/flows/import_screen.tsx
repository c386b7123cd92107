import { EuiText } from '@elastic/eui';
import React from 'react';
import type { NifiImport, NifiNote } from '../../../common/nifi';
import { plural } from '../../../common/wording';
import { goTo, hrefOf } from '../../address';
import { useApi } from '../../api_client';
import { FilePicker } from '../../components/form/file_picker';
import { Section } from '../../components/layout';
import { Failure } from '../../components/message';
import { useAction } from '../../hooks/use_action';
import { keepDraft, type DraftNotice } from './editor/draft';

const IMPORTED = { from: 'nifi' };

export function ImportScreen() {
  const api = useApi();
  const reading = useAction(async (file: File) => {
    const imported = await api.call('importNifi', { definition: await file.text() });
    const { flow, yaml } = imported;
    keepDraft(hrefOf('flow_editor', IMPORTED), { shownAs: 'form', flow, yaml, notices: noticesOf(imported) });
    goTo('flow_editor', IMPORTED);
  });
  return (
    <Section title="Import from NiFi">
      <EuiText size="s">
        <p>
          In NiFi, choose “Download flow definition” on the process group. Its source, conversion, attributes
          and destinations become a flow. It opens in the editor, with a list of what was not carried over.
          Nothing is saved or started until you say so.
        </p>
      </EuiText>
      <FilePicker
        fullWidth
        aria-label="NiFi flow definition"
        initialPromptText="Select the JSON file, or drag and drop it here"
        isLoading={reading.busy}
        disabled={reading.busy}
        onFiles={([file]) => reading.start(file)}
      />
      <Failure error={reading.error} title="Could not import the file" />
    </Section>
  );
}

function noticesOf({ notes, flow: { source } }: NifiImport): DraftNotice[] {
  const pointsOf = (kind: NifiNote['kind']) =>
    notes.filter((note) => note.kind === kind).map(({ component, message }) => `${component}: ${message}`);
  const missing = pointsOf('missing');
  const lists: DraftNotice[] = [
    {
      tone: 'warning',
      title: `${plural(missing.length, 'thing was', 'things were')} not carried over`,
      points: missing,
    },
    { tone: 'primary', title: 'Done in another way', points: pointsOf('changed') },
  ];
  const title =
    source.type === 'folder' && source.root === undefined
      ? "Imported. Choose the root that holds NiFi's folder, and give the directory from there."
      : 'Imported. Look it over, and then save it.';
  return [{ tone: 'primary', title, points: [] }, ...lists.filter(({ points }) => points.length > 0)];
}
