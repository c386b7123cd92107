/** The account that a server's flows write as: never the person who started one, nor Dashboards' own user. */
import type { Config } from '../../../common/config';
import { Problem } from '../../../common/problem';
import { Cluster, type Client } from '../opensearch/cluster';
import { ANYONE, identify } from '../opensearch/identity';
import type { Caller } from '../runs/context';

/** A host's clients for a caller who sends these headers. */
export type Connect = (headers: Record<string, string>) => { client: Client; hostClient?: Client };

export class Service {
  constructor(
    private readonly account: Config['flows']['serviceAccount'],
    private readonly connect: Connect,
  ) {}

  /** For reading the ledger. It asks the cluster nothing. */
  reader(): Caller {
    const { account } = this;
    const basic = account && Buffer.from(`${account.username}:${account.password}`).toString('base64');
    const { client, hostClient } = this.connect(basic ? { authorization: `Basic ${basic}` } : {});
    return { user: ANYONE, cluster: new Cluster(client), hostCluster: hostClient && new Cluster(hostClient) };
  }

  /** Fails where the cluster has the security plugin and the account is missing or not accepted. */
  async writer(): Promise<Caller> {
    const caller = this.reader();
    const unset = new Problem(
      'forbidden',
      'This cluster has the security plugin, so flows need an account to write as. Set flows.serviceAccount.',
    );
    const identity = await identify(caller.cluster).catch((error) => {
      if (!(error instanceof Problem) || error.kind === 'unavailable') throw error;
      throw this.account
        ? new Problem('forbidden', `The service account cannot be used. ${error.message}`)
        : unset;
    });
    if (identity && !this.account) throw unset;
    return { ...caller, user: identity?.user ?? ANYONE };
  }
}
