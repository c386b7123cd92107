/** Signed requests to one bucket. */
import { sign } from 'aws4';
import type { S3Root } from '../../../../common/roots';
import { TransientError, type Access } from '../remote/access';
import { escapedPath, Http, isBusy, withQuery, type HttpQuery, type Reply } from '../remote/http';
import { contentHeaders } from '../remote/objects';
import { elementOf } from '../remote/xml';

export interface S3Call {
  method: 'GET' | 'HEAD' | 'PUT' | 'POST' | 'DELETE';
  key: string;
  query?: HttpQuery;
  headers?: Record<string, string>;
  /** Headers that some servers do not implement. Those get the request without. */
  conditions?: Record<string, string>;
  body?: Buffer;
  expectedBytes?: number;
  /** For a request whose status is sent before its work is done: the element that alone tells of success. */
  result?: string;
  /** Statuses beside 2xx that the caller deals with. */
  tolerated?: number[];
}

export interface Response extends Reply {
  /** S3's name for what went wrong. */
  code?: string;
}

const TRANSIENT = /^(InternalError|SlowDown|RequestTimeout|ConditionalRequestConflict|OperationAborted)$/;

export class S3Client {
  private readonly http: Http;
  private readonly url: URL;

  constructor(
    private readonly root: S3Root,
    private readonly access: Access,
  ) {
    const { endpoint, region, bucket } = root;
    // AWS's certificate does not cover a bucket with a dot in its name.
    const addressing = root.addressing ?? (endpoint || bucket.includes('.') ? 'path' : 'host');
    this.url = new URL(endpoint ?? `https://s3.${region}.amazonaws.com`);
    if (addressing === 'host') this.url = new URL(this.url.href.replace('//', `//${bucket}.`));
    else this.url.pathname = `${this.url.pathname.replace(/\/$/, '')}/${bucket}`;
    this.http = new Http(access, root.caFile);
  }

  async send(call: S3Call): Promise<Response> {
    const answer = await this.access.retrying(() => this.attempt(call));
    const { status, code } = answer;
    if (status === 501 && call.conditions) return this.send({ ...call, conditions: undefined });
    if ((status < 300 && !code) || (call.tolerated?.includes(status) && code !== 'NoSuchBucket'))
      return answer;
    throw this.refusal(answer);
  }

  refusal({ status, code, headers }: Response): Error {
    const region = headers['x-amz-bucket-region'];
    const advice = region && region !== this.root.region ? `. Its bucket is in the region ${region}` : '';
    return this.access.problem(`refused the request: ${code ?? `HTTP ${status}`}${advice}`);
  }

  /** What is inside the reply's top element, which must be `name`. */
  parse<Content>({ body }: Reply, name: string): Content {
    const content = elementOf<Content>(body, name);
    if (content === undefined) throw this.access.problem('does not answer as S3 does. Check its endpoint');
    return content;
  }

  private async attempt({
    method,
    key,
    query = {},
    body,
    expectedBytes,
    ...call
  }: S3Call): Promise<Response> {
    const { host, origin, pathname } = this.url;
    const path = withQuery(`${pathname.replace(/\/$/, '')}/${escapedPath(key)}`, query);
    const unsigned = { ...(body && contentHeaders(body)), ...call.headers, ...call.conditions };
    const request = { service: 's3', region: this.root.region, host, method, path, headers: unsigned, body };
    const { headers } = sign(request, this.credentials());
    const reply = await this.http.exchange({
      origin,
      method,
      path,
      headers,
      body: body && [body],
      expectedBytes,
    });
    // A copy, or the end of an upload, can fail after its status has been sent.
    const mayFail = reply.status >= 300 || method !== 'GET';
    const code = mayFail
      ? elementOf<{ Code?: string }>(reply.body, 'Error')?.Code?.match(/^[\w.]+/)?.[0]
      : undefined;
    if (isBusy(reply.status) || TRANSIENT.test(code ?? ''))
      throw new TransientError(code ?? `HTTP ${reply.status}`);
    if (call.result && reply.status < 300 && !code && elementOf(reply.body, call.result) === undefined)
      throw new TransientError('its answer broke off');
    return { ...reply, code };
  }

  private credentials() {
    const { access } = this;
    const { env } = process;
    const own = access.secret('accessKeyId');
    const [accessKeyId, secretAccessKey, sessionToken] = own
      ? [own, access.secret('secretAccessKey'), access.secret('sessionToken')]
      : [env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN];
    if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
    throw access.problem(
      'needs accessKeyId and secretAccessKey, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY',
    );
  }
}
