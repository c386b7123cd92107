/** An index as it is now, on a run's screen and on its own. */
import { EuiButton } from '@elastic/eui';
import React, { useState } from 'react';
import type { IndexView } from '../../common/report';
import { useAction } from '../hooks/use_action';
import { useHost } from '../host';
import { Select } from './controls';
import { Disclosure } from './disclosure';
import { Documents } from './documents';
import { JsonBlock } from './json_block';
import { Hint } from './layout';
import { Failure } from './message';

export function IndexContent({ view: { exists, problem, documents, mappings } }: { view: IndexView }) {
  if (!exists) return <Hint>{problem ?? 'This index does not exist.'}</Hint>;
  return (
    <>
      <Disclosure title="Sample documents" initiallyOpen>
        <Documents documents={documents} />
      </Disclosure>
      <Disclosure title="Mapping">
        <JsonBlock json={JSON.stringify(mappings)} />
      </Disclosure>
    </>
  );
}

/** Open in Discover with its choice of time field, and any failure, to place apart. */
export function useDiscover(index: string, view?: IndexView) {
  const { openInDiscover } = useHost();
  const [chosen, setChosen] = useState<string>();
  const times = view?.times ?? [];
  const time = chosen === '' ? undefined : (times.find(({ field }) => field === chosen) ?? view?.time);
  const { busy, error, start } = useAction(async () => openInDiscover?.(index, time, chosen !== undefined));
  const controls = openInDiscover && (
    <>
      {times.length > 0 && (
        <Select
          prepend="Time field"
          label="Time field"
          value={time?.field ?? ''}
          choices={[...times.map(({ field }) => field), ['', 'None']]}
          onChange={setChosen}
        />
      )}
      <EuiButton size="s" fill isDisabled={!view?.exists} isLoading={busy} onClick={start}>
        Open in Discover
      </EuiButton>
    </>
  );
  return { controls, failure: <Failure error={error} title="Could not open Discover" /> };
}
