/** A node with the real security plugin and its stock demo configuration. It needs `security`. */
import { randomUUID } from 'crypto';
import { ADMIN, type NodeOptions } from '../../scripts/servers/opensearch';
import { startOpenSearch } from './opensearch';
import { basic } from './secured';

export type SecuredNode = Awaited<ReturnType<typeof startSecuredNode>>;

export async function startSecuredNode({ plugins = [], ...options }: NodeOptions = {}) {
  const node = await startOpenSearch({ ...options, plugins: ['security', ...plugins] });

  /** Each way to act as a user. Those of the demo, but for admin, have their name as password. */
  const user = (username: string, password = username) => ({
    username,
    password,
    /** For a host's API, or a browser. */
    headers: { authorization: basic(username, password) },
    /** For the command line, which then uses its default ledger. */
    env: {
      OPENSEARCH_URL: node.url,
      OPENSEARCH_CA: node.ca,
      OPENSEARCH_USERNAME: username,
      OPENSEARCH_PASSWORD: password,
      PARQUET_INGEST_LEDGER: undefined,
    },
    request: (method: string, path: string, body?) =>
      node.request(method, path, body, { username, password }),
  });

  async function configure(path: string, definition: object) {
    const { status, body } = await node.request('PUT', `_plugins/_security/api/${path}`, definition);
    if (status >= 300) throw new Error(`PUT ${path}: ${status} ${JSON.stringify(body)}`);
  }

  return {
    ...node,
    user,
    admin: user(ADMIN.username, ADMIN.password),
    /** Creates or replaces it. `definition` is the body that the security plugin's API takes. */
    putRole: (name: string, definition: object) => configure(`roles/${name}`, definition),
    async addUser(name: string, roles: string[]) {
      const password = `A-${randomUUID()}`;
      await configure(`internalusers/${name}`, { password, opendistro_security_roles: roles });
      return user(name, password);
    },
  };
}
