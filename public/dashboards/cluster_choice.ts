/** The chosen cluster lives in the address, before the hash, where every link between screens keeps it. */
import { useState } from 'react';
import { useFromAddress } from '../address';

/** Dashboards' id for its own cluster. Any other is a data source's. */
export const LOCAL = '';

const PARAMETER = 'dataSourceId';

const inAddress = () => new URLSearchParams(window.location.search).get(PARAMETER) ?? undefined;

export function useClusterChoice() {
  const [cluster, setCluster] = useFromAddress(inAddress);
  const [offered, setOffered] = useState(true);

  function choose(id?: string) {
    setOffered(id !== undefined);
    const before = inAddress();
    if (id === undefined || id === before) return;
    const address = new URL(window.location.href);
    address.searchParams.set(PARAMETER, id);
    // The screen stays, but not the run or the flow on it, which the other cluster has.
    if (before !== undefined) address.hash = address.hash.split('?')[0];
    window.history[before === undefined ? 'replaceState' : 'pushState'](window.history.state, '', address);
    setCluster(id);
  }

  return { cluster, noneToChoose: cluster === undefined && !offered, choose };
}
