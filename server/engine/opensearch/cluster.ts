/** One way to talk to OpenSearch, over whichever opensearch-js client the host supplies. */
import { text } from 'stream/consumers';
import type { Method } from '../../../common/api';
import { ClusterError } from './errors';

interface Reply {
  statusCode: number | null;
  body: unknown;
}

/** What opensearch-js 1.1 to 3 have in common. */
export interface Client {
  transport: { request(params: object, options: object): Promise<Reply> & { abort?(): void } };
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
  constructor(private readonly client: Client) {}

  /** One attempt. It fails with a `ClusterError`. Whole numbers past 2^53 in the answer may be rounded. */
  async send<T>(request: Request): Promise<T> {
    return (await this.exchange(request, false)).body as T;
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
    const reply = await this.exchange(request, true);
    const body = await text(reply.body as NodeJS.ReadableStream);
    if (reply.statusCode !== 200) throw ClusterError.fromReply(reply.statusCode ?? 0, body);
    return body;
  }

  protected async exchange(request: Request, asStream: boolean): Promise<Reply> {
    const { method, path, query = {}, body, lines, timeoutMs = 60_000 } = request;
    const querystring = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined));
    try {
      return await this.client.transport.request(
        { method, path, querystring, body, bulkBody: lines },
        { maxRetries: 0, requestTimeout: timeoutMs, asStream },
      );
    } catch (error) {
      throw ClusterError.fromClient(error);
    }
  }
}
