import { randomBytes } from 'crypto';

/**
 * A node of the test's own: `await startOpenSearch({ settings })` gives `{ url, stop, kill, restart }`.
 * `restart()` also follows a stop or a kill, and keeps the data and the port.
 */
export { startOpenSearch } from '../../scripts/servers/opensearch';

/** The cluster that all tests share. */
export const OPENSEARCH_URL = process.env.TEST_OPENSEARCH_URL as string;

/** A new name for a system index, such as a ledger. It is deleted when the tests end. */
export const systemIndexName = () => `${process.env.TEST_INDEX_PREFIX}_${randomBytes(4).toString('hex')}`;
