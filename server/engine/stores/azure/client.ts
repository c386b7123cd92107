/** Requests to one container. */
import { Problem } from '../../../../common/problem';
import type { AzureRoot } from '../../../../common/roots';
import { TransientError, type Access } from '../remote/access';
import { escapedPath, Http, isBusy, type HttpQuery, type Reply } from '../remote/http';
import { contentHeaders } from '../remote/objects';
import { elementOf } from '../remote/xml';
import { authorized, endpointOf } from './credentials';

export interface AzureCall {
  method: 'GET' | 'HEAD' | 'PUT' | 'DELETE';
  /** Empty for the container. */
  key: string;
  query?: HttpQuery;
  headers?: Record<string, string>;
  body?: Buffer;
  expectedBytes?: number;
  /** Error codes that the caller deals with. A status does not tell enough: 412 is also a lease's. */
  tolerated?: string[];
}

export interface Response extends Reply {
  /** Azure's name for what went wrong. */
  code?: string;
}

const API_VERSION = '2021-12-02';

export class AzureClient {
  private readonly http: Http;

  constructor(
    private readonly root: AzureRoot,
    private readonly access: Access,
  ) {
    this.http = new Http(access, root.caFile);
  }

  async send(call: AzureCall): Promise<Response> {
    // Azure would take it for a slash, so the name could lead out of the root.
    if (`${call.key}${call.query?.prefix}`.includes('\\'))
      throw new Problem('forbidden', 'Azure allows no backslash in the name of a file or folder.');
    const answer = await this.access.retrying(() => this.attempt(call));
    const { status, code = `HTTP ${status}` } = answer;
    if (status < 300 || call.tolerated?.includes(code)) return answer;
    const advice = /^Auth/.test(code) ? ". Check its key, or its SAS's permissions and expiry" : '';
    throw this.access.problem(`refused the request: ${code}${advice}`);
  }

  private async attempt({
    method,
    key,
    query = {},
    body,
    expectedBytes,
    ...call
  }: AzureCall): Promise<Response> {
    const { origin, pathname } = new URL(`${endpointOf(this.root)}/${this.root.container}`);
    const path = key ? `${pathname}/${escapedPath(key)}` : pathname;
    const headers = {
      ...(body && contentHeaders(body)),
      ...call.headers,
      'x-ms-date': new Date().toUTCString(),
      'x-ms-version': API_VERSION,
    };
    const request = authorized({ method, path, query, headers }, this.root, this.access);
    const reply = await this.http.exchange({
      ...request,
      origin,
      method,
      body: body && [body],
      expectedBytes,
    });
    if (reply.status < 300) return reply;
    const named = reply.headers['x-ms-error-code'] ?? elementOf<{ Code?: string }>(reply.body, 'Error')?.Code;
    const code = `${named ?? ''}`.match(/^\w+/)?.[0];
    if (isBusy(reply.status)) throw new TransientError(code ?? `HTTP ${reply.status}`);
    return { ...reply, code };
  }
}
