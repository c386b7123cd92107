/** A proxy in front of the real cluster, to inject faults or to stand for a service that cannot be had. */
import { once } from 'events';
import { readFileSync } from 'fs';
import { createServer, request as plainRequest } from 'http';
import { createServer as createTlsServer, request as tlsRequest } from 'https';
import { buffer } from 'stream/consumers';
import { OPENSEARCH_URL } from './opensearch';

export const AUTHINFO = '/_plugins/_security/authinfo';

export const basic = (user, password) => `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
export const json = (status, value) => ({ status, type: 'application/json', body: JSON.stringify(value) });

/** `guard(request, body)` answers with `{ status, type, body }`, or with nothing to let the request through. */
export async function startGuard(guard, tls?, clusterUrl = OPENSEARCH_URL, caFile?) {
  const [forward, ca] = caFile ? [tlsRequest, readFileSync(caFile)] : [plainRequest];
  const server = tls ? createTlsServer(tls) : createServer();
  server.on('request', async (request, response) => {
    const body = await buffer(request);
    const answer = await guard(request, body);
    if (answer) return response.writeHead(answer.status, { 'content-type': answer.type }).end(answer.body);
    const { method, headers, url } = request;
    forward(clusterUrl, { method, headers, path: url, ca }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
      .on('error', () => response.destroy())
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    stop: () => void server.close().closeAllConnections(),
  };
}
