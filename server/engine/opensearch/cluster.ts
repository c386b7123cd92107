/** One way to talk to OpenSearch, over whichever opensearch-js client the host supplies. */
import { text } from 'stream/consumers';
import type { Method } from '../../../common/api';
import { ClusterError } from './errors';
import type { Patience } from './patience';

interface Reply {
  statusCode: number | null;
  body: unknown;
}

/** What opensearch-js 1.1 to 3 have in common. */
export interface Client {
  transport: { request(params: object, options: object): Promise<Reply> };
}

export interface Request {
  method: Method;
  /** Build it with `apiPath`. */
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  /** A body of JSON lines. */
  lines?: Buffer | string;
  timeoutMs?: number;
}

/** A path whose interpolated names stay names: apiPath`/${index}/_count`. */
export function apiPath(pieces: TemplateStringsArray, ...names: string[]): string {
  return String.raw(pieces, ...names.map(encodeURIComponent));
}

export class Cluster {
  constructor(
    private readonly client: Client,
    private readonly patience?: Patience,
  ) {}

  /** The same cluster, where passing failures are tried again. Only for requests that are safe to repeat. */
  patient(patience: Patience): Cluster {
    return new Cluster(this.client, patience);
  }

  /** It fails with a `ClusterError`. Whole numbers past 2^53 in the answer may be rounded. */
  async send<T>(request: Request): Promise<T> {
    const attempt = () => this.exchange(request, false);
    return (await (this.patience ? this.patience.retry(attempt) : attempt())).body as T;
  }

  /** As `send`, but a 404 gives `undefined`. */
  async find<T>(request: Request): Promise<T | undefined> {
    try {
      return await this.send<T>(request);
    } catch (error) {
      if (error instanceof ClusterError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** The answer's own text, with every digit. */
  async text(request: Request): Promise<string> {
    const attempt = async () => {
      const reply = await this.exchange(request, true);
      const body = await text(reply.body as NodeJS.ReadableStream).catch((error) => {
        throw ClusterError.fromClient(error);
      });
      const status = reply.statusCode ?? 0;
      const isJson = /^\s*\{/.test(body);
      if (status !== 200) throw ClusterError.fromReply(status, isJson ? JSON.parse(body) : body);
      if (!isJson) throw ClusterError.notOpenSearch(status);
      return body;
    };
    return this.patience ? this.patience.retry(attempt) : attempt();
  }

  private async exchange(request: Request, asStream: boolean): Promise<Reply> {
    const { method, path, query = {}, body, lines, timeoutMs = 60_000 } = request;
    const querystring = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined));
    let reply;
    try {
      reply = await this.client.transport.request(
        { method, path, querystring, body, bulkBody: lines },
        { maxRetries: 0, requestTimeout: timeoutMs, asStream },
      );
    } catch (error) {
      throw ClusterError.fromClient(error);
    }
    // Such as a proxy's login page, which must not pass for an answer.
    if (typeof reply.body !== 'object') throw ClusterError.notOpenSearch(reply.statusCode ?? 0);
    return reply;
  }
}
