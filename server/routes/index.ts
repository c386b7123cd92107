/** The routes, for any host to bind: check the caller, validate, delegate, and map errors. */
import { Readable } from 'stream';
import { API_BASE, ENDPOINTS, FLOWS_ARE_LOCAL, intakePath, type Api, type Method } from '../../common/api';
import { parse } from '../../common/parse';
import { Problem, type ProblemKind } from '../../common/problem';
import { truncated } from '../engine/sources/inbox';
import type { Headers } from '../engine/transforms/attributes';
import { Cluster } from '../engine/opensearch/cluster';
import { identify } from '../engine/opensearch/identity';
import type { Logger } from '../engine/runs/context';
import type { Engine } from '../engine/engine';
import type { Flows } from '../engine/flows/flows';
import { admit, type Clients } from './access';
import { isOfFlows } from './flow_handlers';
import type { Handler } from './handler';
import { handlers } from './handlers';

/** The largest body of any request. */
export const BODY_BYTES = 16 * 1024 * 1024;

export interface RouteRequest extends Clients {
  params: object;
  query: object;
  headers: Headers;
  /** Read only once the caller is let in. */
  body(): AsyncIterable<Buffer> | undefined;
}

export interface RouteReply {
  status: number;
  headers: Record<string, string>;
  body: string | Readable;
}

export interface HttpRoute {
  method: Method;
  /** With `{name}` for each parameter. */
  path: string;
  /** It takes files from plain clients: the host must ask for no header, and set no limit on the body. */
  intake?: boolean;
  /** Never rejects. */
  respond(request: RouteRequest): Promise<RouteReply>;
}

const STATUS: Record<ProblemKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  bad_source: 422,
  busy: 429,
  unavailable: 503,
};

const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

function replyOf(status: number, type: string, body: RouteReply['body']): RouteReply {
  return { status, headers: { ...PRIVATE, 'content-type': type }, body };
}

export const jsonReply = (status: number, value: object) =>
  replyOf(status, 'application/json; charset=utf-8', JSON.stringify(value));

function downloadReply(lines: AsyncIterable<string>): RouteReply {
  const reply = replyOf(200, 'application/x-ndjson', Readable.from(lines, { objectMode: false }));
  reply.headers['content-disposition'] = 'attachment; filename="rejected.ndjson"';
  return reply;
}

/** Dashboards does not hold a chunked body to a limit, so it is counted here. */
async function readBody(stream: AsyncIterable<Buffer> | undefined): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const piece of stream ?? []) {
      if ((bytes += piece.length) > BODY_BYTES) break;
      pieces.push(piece);
    }
  } catch {
    throw truncated();
  }
  if (bytes > BODY_BYTES) throw new Problem('too_large', `A request may have ${BODY_BYTES} bytes at most.`);
  return Buffer.concat(pieces);
}

function parseJson(bytes: Buffer): object {
  try {
    return bytes.length > 0 ? JSON.parse(bytes.toString()) : {};
  } catch (error) {
    // The parser's message quotes the body, which may hold secrets.
    const [place = ''] = / at position \d+/.exec((error as Error).message) ?? [];
    throw new Problem('invalid', `The body is not JSON${place}.`);
  }
}

function failure(error: unknown, logger: Logger): RouteReply {
  if (error instanceof Problem) {
    // Of an error's body, Dashboards passes on only these two members.
    const reply = jsonReply(STATUS[error.kind], { message: error.message, attributes: error.diagnostic });
    if (error.kind === 'busy') reply.headers['retry-after'] = '30';
    return reply;
  }
  logger.error(error instanceof Error ? (error.stack ?? error.message) : String(error));
  return jsonReply(500, { message: 'Something unforeseen went wrong. The server log has the details.' });
}

/** For senders, who need not be admins. `receive` judges their roles before it reads the body. */
export function intakeRoute(receive: Flows['receive'], logger: Logger): HttpRoute {
  async function answer({ params, headers, body, client }: RouteRequest): Promise<RouteReply> {
    // A plain client sends no osd-xsrf. A browser always names the page that posts, which tells the two apart.
    if ((headers.origin ?? headers['sec-fetch-site']) !== undefined && !headers['osd-xsrf'])
      throw new Problem('forbidden', 'A post from a browser needs the header osd-xsrf.');
    const { name } = params as { name: string };
    const sender = await identify(new Cluster(client));
    const post = { headers, body: body() ?? Readable.from([]) };
    return jsonReply(200, await receive(name.slice(0, 100), sender, post));
  }
  return {
    method: 'POST',
    path: intakePath('{name}'),
    intake: true,
    respond: (request) => answer(request).catch((error) => failure(error, logger)),
  };
}

export function createRoutes(engine: Engine, flows: Flows, logger: Logger): HttpRoute[] {
  async function answer(name: keyof Api, method: Method, request: RouteRequest): Promise<RouteReply> {
    const caller = await admit(request, engine.config.allowedRoles);
    // A flow runs with no request at hand, and Dashboards gives a data source's client only to a request.
    if (caller.dataSource && isOfFlows(name)) throw new Problem('invalid', FLOWS_ARE_LOCAL);
    // Not before a command, which may be about the same run.
    if (method === 'GET') await engine.runs.resumeSignedOut(caller);
    const bytes = await readBody(request.body());
    const { input, handle } = handlers[name] as Handler<unknown, object | string>;
    const given = { ...(method === 'POST' ? parseJson(bytes) : request.query), ...request.params };
    const output = await handle(parse(input, given), { engine, flows, caller, bytes });
    if (typeof output === 'string') return replyOf(200, 'text/plain; version=0.0.4; charset=utf-8', output);
    return Symbol.asyncIterator in output
      ? downloadReply(output as AsyncIterable<string>)
      : jsonReply(200, output);
  }

  const routes = Object.entries(ENDPOINTS).map(([name, [method, path]]): HttpRoute => ({
    method,
    path: API_BASE + path,
    respond: (request) => answer(name as keyof Api, method, request).catch((error) => failure(error, logger)),
  }));
  return [...routes, intakeRoute((...post) => flows.receive(...post), logger)];
}
