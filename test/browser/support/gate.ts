import { once } from 'events';
import http from 'http';
import type { AddressInfo } from 'net';
import { OPENSEARCH_URL } from '../../support/opensearch';

/** A way to the cluster that can keep an index's bulk requests waiting, so that a run stays midway. */
export async function startGate() {
  let held: { index: string; opened: Promise<void> } | undefined;
  const server = http.createServer(async (request, response) => {
    const { url = '', method, headers } = request;
    if (held && url.startsWith(`/${held.index}/_bulk`)) await held.opened;
    if (response.destroyed) return;
    const onward = http.request(new URL(OPENSEARCH_URL), { path: url, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward).on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Returns the function that lets them through. */
    hold(index: string) {
      let open;
      held = { index, opened: new Promise((resolve) => (open = resolve)) };
      return open;
    },
    close: () => server.close().closeAllConnections(),
  };
}
