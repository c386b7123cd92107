/** One HTTP exchange at a time, over connections that are kept. */
import http, { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from 'http';
import https from 'https';
import { pipeline } from 'stream/promises';
import { Problem } from '../../../../common/problem';
import { keepAlive } from '../../basics/keep_alive';
import { causeOf, codeOf } from '../../basics/system_errors';
import { TransientError, type Access } from './access';

/** No listing or error comes near it. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const UNTRUSTED = /CERT|^UNABLE_TO_|^INVALID_CA$/;
const NO_TLS = /^EPROTO$|^ERR_SSL_/;

export interface Request {
  origin: string;
  method: string;
  /** With the query. It is sent as it is. */
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** The length of the file content that is asked for. */
  expectedBytes?: number;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export const isBusy = (status: number) => [408, 429, 500, 502, 503, 504].includes(status);

/** Only letters, digits and `-._~` stay, so that no server can read a sign as something else. */
export const escaped = (text: string) =>
  encodeURIComponent(Buffer.from(text).toString()).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );

export const escapedPath = (path: string) => path.split('/').map(escaped).join('/');

export type HttpQuery = Record<string, string | number | undefined>;

export function withQuery(path: string, query: HttpQuery): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const pairs = given.map(([name, value]) => `${name}=${escaped(String(value))}`);
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

export class Http {
  private readonly plain = new http.Agent({ keepAlive: true });
  private secure?: https.Agent;

  constructor(
    private readonly access: Access,
    private readonly caFile?: string,
  ) {}

  /** A broken connection is a `TransientError`. */
  async exchange({ origin, method, path, headers, body = [], expectedBytes = 0 }: Request): Promise<Reply> {
    const { access } = this;
    const [protocol, agent] = origin.startsWith('https:') ? [https, this.secureAgent] : [http, this.plain];
    let request: http.ClientRequest | undefined;
    let cause: unknown;
    try {
      const sent = (request = protocol.request(origin, {
        method,
        path,
        headers,
        agent,
        timeout: access.timeoutMs,
      }));
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        sent.on('timeout', () => sent.destroy((cause = access.timeoutError())));
        sent.on('response', resolve).on('error', reject);
        pipeline(body, sent).catch((error) => {
          // An error in reading the source file must not be reported as this server's.
          if (error instanceof Problem) cause = error;
          reject(error);
        });
      });
      const content = await this.contentOf(response, Math.max(expectedBytes, MAX_REPLY_BYTES));
      // A server may refuse before it has read all.
      if (!sent.writableFinished) sent.destroy();
      return { status: response.statusCode as number, headers: response.headers, body: content };
    } catch (error) {
      request?.destroy();
      throw cause ?? this.explain(error);
    }
  }

  private get secureAgent(): https.Agent {
    return (this.secure ??= new https.Agent({
      keepAlive: true,
      rejectUnauthorized: true,
      ca: this.caFile && this.access.file('caFile', this.caFile),
    }));
  }

  private async contentOf(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    let bytes = 0;
    for await (const piece of response) {
      if ((bytes += piece.length) > maxBytes) throw this.access.problem('sent far more than was asked for');
      pieces.push(piece);
      keepAlive();
    }
    return Buffer.concat(pieces);
  }

  private explain(error: unknown): Error {
    if (error instanceof Problem) return error;
    const code = codeOf(error) ?? '';
    if (UNTRUSTED.test(code))
      return this.access.problem(
        `has a certificate that is not trusted (${code}). Check its endpoint and caFile`,
      );
    if (NO_TLS.test(code)) return this.access.problem(`does not speak TLS at its endpoint (${code})`);
    if (code === 'ERR_INVALID_CHAR')
      return this.access.problem('has a line break or the like in its credentials');
    return new TransientError(causeOf(error));
  }
}
