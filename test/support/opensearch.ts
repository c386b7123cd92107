import { randomBytes } from 'crypto';
import * as servers from '../../scripts/servers/opensearch';

const SMALL = { heap: '512m', quickStart: true };

/**
 * A node of the test's own, which needs `opensearch`, or `knn` with `{ plugins: ['knn'] }`.
 * `restart()` also follows a stop or a kill, and keeps the data and the port.
 */
export const startOpenSearch = (options?: servers.NodeOptions) =>
  servers.startOpenSearch({ ...SMALL, ...options });

/** Two such `nodes` that hold data, and a `manager` for their quorum. `green()` waits until all is well again. */
export const startCluster = (options?: servers.NodeOptions) => servers.startCluster({ ...SMALL, ...options });

/** The cluster that all tests share. */
export const OPENSEARCH_URL = process.env.TEST_OPENSEARCH_URL as string;

/** A new name for a system index, such as a ledger. It is deleted when the tests end. */
export const systemIndexName = () => `${process.env.TEST_INDEX_PREFIX}_${randomBytes(4).toString('hex')}`;
