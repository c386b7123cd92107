/** One way to talk to OpenSearch, over whichever opensearch-js client the host supplies. */
import { addAbortSignal, Readable } from 'stream';
import type { Method } from '../../../common/api';
import { parseJson } from '../basics/json';
import { ClusterError, isConnectionReset, unlessNotFound } from './errors';
import type { RetryPolicy } from './retry';

interface ClientReply {
  statusCode: number | null;
  body: unknown;
}

/** What opensearch-js 1.1 to 3 have in common. */
export interface Client {
  transport: { request(params: object, options: object): Promise<ClientReply> & { abort?(): void } };
  /** It takes turns among its nodes, and passes over one that has failed. */
  connectionPool?: { size: number };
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

/** Shortens an answer as it arrives. */
type Reduce = (pieces: AsyncIterable<Buffer>) => AsyncIterable<Buffer>;

/** A path whose interpolated names stay names: apiPath`/${index}/_count`. */
export function apiPath(pieces: TemplateStringsArray, ...names: string[]): string {
  return String.raw(pieces, ...names.map(encodeURIComponent));
}

/** The index or data stream that a path is about, for a refusal to name. */
function indexIn({ path }: Request): string | undefined {
  const name = /^\/(?:_data_stream\/)?([^_/][^/]*)/.exec(path)?.[1];
  return name && decodeURIComponent(name);
}

/** A proxy's page, or half an answer, stays text. */
export const parsedOrText = (answer: string) => parseJson(answer, answer);

/** The client unpacks only the answers that it parses. */
const UNPACKED = { 'accept-encoding': 'identity' };

/** Answers that ordinary work meets. Dashboards would log each as an error, unless the client is told. */
const EXPECTED = [400, 404, 409];

const isRead = ({ method, path }: Request) =>
  method === 'GET' || /\/_(search|mget|count|refresh)$/.test(path);

/** What the client's pool counts as the failure of a node: no answer, or a gateway's. */
const isNodeFailure = (error: unknown) =>
  error instanceof ClusterError && [0, 502, 503, 504].includes(error.status);

export class Cluster {
  constructor(
    private readonly client: Client,
    private readonly retries?: RetryPolicy,
    private readonly timeoutMs = 60_000,
  ) {}

  /** The same cluster, where a request that names no time-out has this one. */
  within(timeoutMs: number): Cluster {
    return new Cluster(this.client, this.retries, timeoutMs);
  }

  /** The same cluster, where passing failures are tried again. Only for requests that are safe to repeat. */
  withRetries(retries: RetryPolicy): Cluster {
    return new Cluster(this.client, retries, this.timeoutMs);
  }

  /** It fails with a `ClusterError`. Whole numbers past 2^53 in the answer may be rounded. */
  async send<T>(request: Request): Promise<T> {
    return (await this.persist(request, () => this.exchange(request, false))).body as T;
  }

  /** As `send`, but a 404 gives `undefined`. */
  find<T>(request: Request): Promise<T | undefined> {
    return this.send<T>(request).catch(unlessNotFound);
  }

  /** The answer's own text, with every digit. */
  async text(request: Request, reduce?: Reduce): Promise<string> {
    return (await this.bytes(request, reduce)).toString();
  }

  bytes(request: Request, reduce?: Reduce): Promise<Buffer> {
    const attempt = async () => {
      const reply = await this.exchange(request, true);
      const deadline = AbortSignal.timeout(request.timeoutMs ?? this.timeoutMs);
      const stream = addAbortSignal(deadline, reply.body as Readable);
      const pieces = await (reduce ? Readable.from(reduce(stream)) : stream).toArray().catch((error) => {
        throw ClusterError.fromClient(error);
      });
      const body = Buffer.concat(pieces);
      const status = reply.statusCode ?? 0;
      if (status !== 200)
        throw ClusterError.fromReply(status, parsedOrText(body.toString()), indexIn(request));
      if (!/^\s*\{/.test(body.toString('latin1', 0, 100))) throw ClusterError.notOpenSearch(status);
      return body;
    };
    return this.persist(request, attempt);
  }

  /**
   * Even with no retries, a read that one node fails goes to the next. It has one more try after a reset, since a
   * proxy may close an idle connection just as it is used. A write may have been carried out.
   */
  private async persist<T>(request: Request, attempt: () => Promise<T>): Promise<T> {
    if (this.retries) return this.retries.retry(attempt);
    const nodes = this.client.connectionPool?.size ?? 1;
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        const mostTries = nodes + Number(isConnectionReset(error));
        if (!isRead(request) || !isNodeFailure(error) || tries >= mostTries) throw error;
      }
    }
  }

  private async exchange(request: Request, asStream: boolean): Promise<ClientReply> {
    const { method, path, query = {}, body, lines, timeoutMs = this.timeoutMs } = request;
    const querystring = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined));
    let reply;
    let timer;
    try {
      const answer = this.client.transport.request(
        { method, path, querystring, body, bulkBody: lines },
        {
          maxRetries: 0,
          requestTimeout: timeoutMs,
          ignore: EXPECTED,
          ...(asStream && { asStream, headers: UNPACKED }),
        },
      );
      // The client's own time-out ends with the headers, so an answer that stalls after them would hang.
      reply = await new Promise<ClientReply>((resolve, reject) => {
        answer.then(resolve, reject);
        timer = setTimeout(() => {
          reject(new Error('Request timed out'));
          answer.abort?.();
        }, timeoutMs);
      });
    } catch (error) {
      throw ClusterError.fromClient(error, indexIn(request));
    } finally {
      clearTimeout(timer);
    }
    const status = reply.statusCode ?? 0;
    if (!asStream && EXPECTED.includes(status)) throw ClusterError.fromReply(status, reply.body);
    // Such as a proxy's login page, which must not pass for an answer.
    if (typeof reply.body !== 'object') throw ClusterError.notOpenSearch(status);
    return reply;
  }
}
