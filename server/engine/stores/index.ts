import { LocalStore } from './local';
import type { Store, StoreAddress } from './store';

/** For workers only: a store may block its thread. Opening one costs nothing. */
export function openStore(address: StoreAddress): Store {
  return new LocalStore(address.directory);
}
