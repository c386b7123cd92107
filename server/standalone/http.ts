/** The standalone HTTP host: the routes and the panel, on Node's own server. */
import { readdirSync, readFileSync } from 'fs';
import { createServer, type IncomingMessage, type Server } from 'http';
import { isIP } from 'net';
import { extname, join } from 'path';
import { pipeline } from 'stream/promises';
import type { Client } from '@opensearch-project/opensearch';
import { PLUGIN_NAME } from '../../common/api';
import { jsonReply, type HttpRoute, type RouteReply } from '../routes';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${PLUGIN_NAME}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="panel.css">
<div id="root"></div>
<script src="panel.js"></script>
</html>`;

const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.html': 'text/html' };
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

export interface HttpOptions {
  routes: HttpRoute[];
  /** It has no identity of its own. */
  client: Client;
  panelDirectory?: string;
  /** Names, beside `localhost` and addresses, that the server may be reached by. */
  hostNames: string[];
}

function panelFiles(directory: string): Map<string, RouteReply> {
  const reply = (extension: string, body: string): RouteReply => ({
    status: 200,
    headers: {
      'content-type': `${TYPES[extension]}; charset=utf-8`,
      'content-security-policy': POLICY,
      'x-content-type-options': 'nosniff',
    },
    body,
  });
  const names = readdirSync(directory).filter((name) => extname(name) in TYPES);
  const files = names.map(
    (name) => [`/${name}`, reply(extname(name), readFileSync(join(directory, name), 'utf8'))] as const,
  );
  return new Map([['/', reply('.html', PAGE)], ...files]);
}

/** A page of another site can make a browser call this server, directly or under a name of its own. */
function refusal(
  { headers, method }: IncomingMessage,
  isApi: boolean,
  hostNames: string[],
): string | undefined {
  const host = headers.host?.toLowerCase() ?? '';
  const name = host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1');
  if (name !== 'localhost' && !isIP(name) && !hostNames.includes(name)) {
    return 'This server does not answer to that host name. Allow it with --allow-host.';
  }
  if (!isApi) return undefined;
  const site = headers['sec-fetch-site'];
  const foreignOrigin =
    headers.origin !== undefined && headers.origin.toLowerCase().replace(/^https?:\/\//, '') !== host;
  if (foreignOrigin || site === 'cross-site' || site === 'same-site')
    return 'Requests from other sites are refused.';
  return method === 'GET' || headers['osd-xsrf'] ? undefined : 'The request needs the header osd-xsrf.';
}

export function createHttpServer({ routes, client, panelDirectory, hostNames }: HttpOptions): Server {
  const files = panelDirectory === undefined ? undefined : panelFiles(panelDirectory);
  const patterns = routes.map((route) => ({
    route,
    pattern: new RegExp(`^${route.path.replace(/\./g, '\\.').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`),
  }));

  async function answer(request: IncomingMessage): Promise<RouteReply> {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
    const file = request.method === 'GET' ? files?.get(pathname) : undefined;
    const match = patterns.find(
      ({ route, pattern }) => route.method === request.method && pattern.test(pathname),
    );
    const refused = refusal(request, !file && !match?.route.intake, hostNames);
    if (refused) return jsonReply(403, { message: refused });
    if (file) return file;

    if (!match) return jsonReply(404, { message: 'There is no such route.' });
    const params = Object.entries(match.pattern.exec(pathname)?.groups ?? {});
    const { authorization } = request.headers;
    const own = client.child({ headers: authorization ? { authorization } : {} });
    const reply = await match.route.respond({
      params: Object.fromEntries(params.map(([name, value]) => [name, decodeURIComponent(value)])),
      query: Object.fromEntries(searchParams),
      headers: request.headers,
      body: () => request.iterator({ destroyOnReturn: false }),
      client: own,
    });
    if (reply.status === 401)
      reply.headers['www-authenticate'] = `Basic realm="${PLUGIN_NAME}", charset="UTF-8"`;
    return reply;
  }

  return createServer(async (request, response) => {
    const { status, headers, body } = await answer(request).catch(() =>
      jsonReply(400, { message: 'The address is malformed.' }),
    );
    request.resume();
    response.writeHead(status, headers);
    if (typeof body === 'string') response.end(body);
    else await pipeline(body, response).catch(() => response.destroy());
  });
}
