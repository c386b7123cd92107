import type { LedgerAccess } from '../ledger/open';

/** Whom the engine works for. */
export interface Caller extends LedgerAccess {
  user: string;
  /** The id of the data source that `cluster` reaches. Unset for the host's own cluster. */
  dataSource?: string;
}

export interface Logger {
  info(message: string): void;
  error(message: string): void;
}
