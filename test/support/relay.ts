/** Stands between the product and a store's HTTP server, to count requests and to make them fail. */
import { once } from 'events';
import http from 'http';
import https from 'https';
import type { AddressInfo } from 'net';

/** `cut` drops the connection before the server has the request, `lose` after it has answered. */
type Fault =
  'cut' | 'lose' | 'hang' | { status: number; headers?: http.OutgoingHttpHeaders; body?: string } | undefined;

/** With `tls`, a key and its certificate, it takes HTTPS. */
export async function startRelay(target: string, tls?: https.ServerOptions) {
  const requests: http.IncomingMessage[] = [];
  const server = (tls ? https.createServer(tls) : http.createServer()).on(
    'request',
    async (request, response) => {
      requests.push(request);
      const fault = await relay.fault(request);
      if (fault === 'hang') return;
      if (fault === 'cut') return request.socket.destroy();
      if (typeof fault === 'object') return response.writeHead(fault.status, fault.headers).end(fault.body);
      const { method, headers, url: path } = request;
      const onward = http.request(target, { method, headers, path }, (reply) => {
        if (reply.headers.location) reply.headers.location = relay.redirect(reply.headers.location);
        if (fault === 'lose') reply.resume().on('end', () => request.socket.destroy());
        else reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      });
      request.pipe(onward.on('error', () => request.socket.destroy()));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay = {
    url: `http${tls ? 's' : ''}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** The request waits for a promise. */
    fault: (_request: http.IncomingMessage): Fault | Promise<Fault> => undefined,
    /** Changes where the server redirects to. */
    redirect: (location: string) => location,
    /** For the first request whose method and URL match. */
    once(pattern: RegExp, fault: Fault) {
      relay.fault = ({ method, url }) => {
        if (!pattern.test(`${method} ${url}`)) return undefined;
        relay.fault = () => undefined;
        return fault;
      };
    },
    stop: () => server.close().closeAllConnections(),
  };
  return relay;
}
