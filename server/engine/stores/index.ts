import { LocalStore } from './local/store';
import { RemoteStore } from './remote/store';
import type { Store, StoreAddress } from './store';
import { withArchives } from './zip/store';

/** Opening a store does no I/O. */
export function openStore(address: StoreAddress): Store {
  return withArchives(
    address.kind === 'local' ? new LocalStore(address.directory) : new RemoteStore(address),
  );
}

/** For one look at many files. A server is asked once for each folder, so later changes may not show. */
export function surveyStore(address: StoreAddress): Store {
  return address.kind === 'local'
    ? openStore(address)
    : withArchives(new RemoteStore(address, { listings: new Map() }));
}
