/** A loopback proxy in front of OpenSearch that goes wrong in the ways that clusters, networks and proxies do. */
import { once } from 'events';
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'http';
import type { AddressInfo } from 'net';
import { buffer } from 'stream/consumers';

interface Answer {
  status: number;
  body: Buffer | string;
  type?: string;
}

export interface Exchange {
  method: string;
  path: string;
  body: Buffer;
  /** Rows on their way to an index, as opposed to ledger writes, deletes and questions. */
  isRows: boolean;
  /** Has the cluster answer this request, or the same with another body. */
  forward(body?: string): Promise<Answer>;
  reply(answer: Answer): void;
  response: ServerResponse;
}

export type Fault = (exchange: Exchange) => unknown;

export const pass: Fault = async ({ forward, reply }) => reply(await forward());

export const jsonError =
  (status: number, type: string, reason = type): Fault =>
  ({ reply }) =>
    reply({ status, body: JSON.stringify({ error: { type, reason }, status }) });

export const htmlError =
  (status: number): Fault =>
  ({ reply }) =>
    reply({ status, type: 'text/html', body: `<html><body><h1>${status}</h1></body></html>` });

export const reset: Fault = ({ response }) => response.socket?.resetAndDestroy();

export const silence: Fault = () => undefined;

/** The cluster does the work, and the client gets `fault` in place of the answer. */
export const afterForwarding =
  (fault: Fault): Fault =>
  async (exchange) => {
    await exchange.forward();
    await fault(exchange);
  };

const halfAnswer =
  (then: Fault): Fault =>
  async (exchange) => {
    const { status, body } = await exchange.forward();
    exchange.response.writeHead(status, {
      'content-type': 'application/json',
      'content-length': body.length,
    });
    exchange.response.write(body.slice(0, body.length >> 1), () => then(exchange));
  };

/** In a bulk request, every other item is refused with this status, and the rest go through. */
const someItems =
  (status: number, type: string): Fault =>
  async (exchange) => {
    if (!exchange.path.endsWith('/_bulk')) return jsonError(status, type)(exchange);
    const actions = exchange.body.toString().match(/\{"delete".*\n|.*\n.*\n/g);
    const taken = actions.filter((_, n) => n % 2 === 1);
    const answer = taken.length > 0 ? await exchange.forward(taken.join('')) : { status: 200, body: '{}' };
    if (answer.status !== 200) return exchange.reply(answer);
    const { items: answers } = JSON.parse(answer.body.toString());
    const items = actions.map((action, n) =>
      n % 2 === 1 ? answers[n >> 1] : { [/\w+/.exec(action)[0]]: { status, error: { type, reason: type } } },
    );
    exchange.reply({ status: 200, body: JSON.stringify({ errors: true, items }) });
  };

/** Faults that show at once, and that pass. */
export const QUICK_FAULTS: Record<string, Fault> = {
  '429': jsonError(429, 'rejected_execution_exception'),
  '429 for some items': someItems(429, 'rejected_execution_exception'),
  '503 for some items': someItems(503, 'unavailable_shards_exception'),
  '502': jsonError(502, 'bad_gateway'),
  '503': jsonError(503, 'cluster_manager_not_discovered_exception'),
  '504 after the work': afterForwarding(jsonError(504, 'gateway_timeout')),
  '502 as HTML after the work': afterForwarding(htmlError(502)),
  '503 as HTML': htmlError(503),
  '504 as HTML after the work': afterForwarding(htmlError(504)),
  'a login page': htmlError(200),
  reset,
  'reset after the work': afterForwarding(reset),
  'half an answer': halfAnswer(({ response }) => response.destroy()),
  'reset after half an answer': halfAnswer((exchange) => setTimeout(reset, 50, exchange)),
};

/** Faults that show only when the client gives up. */
export const TIME_OUTS: Record<string, Fault> = {
  silence,
  'silence after the work': afterForwarding(silence),
  'silence after half an answer': halfAnswer(silence),
};

export async function startFaultProxy(target: string) {
  const forwarded = new Set<Promise<unknown>>();

  function forward({ method, url, headers }: IncomingMessage, body: Buffer | string): Promise<Answer> {
    const request = httpRequest(`${target}${url}`, {
      method,
      agent: false,
      headers: {
        'content-type': headers['content-type'] ?? 'application/json',
        'content-length': Buffer.byteLength(body),
      },
    });
    const answer = once(request.on('error', () => undefined).end(body), 'response')
      .then(async ([reply]) => ({ status: reply.statusCode, body: await buffer(reply) }))
      .finally(() => forwarded.delete(answer));
    forwarded.add(answer);
    return answer;
  }

  const server = createServer(async (request, response) => {
    try {
      const body = await buffer(request);
      const [path] = request.url.split('?');
      const exchange: Exchange = {
        method: request.method,
        path,
        body,
        response,
        isRows: /^\/[^/]+\/_bulk$/.test(path),
        forward: (other) => forward(request, other ?? body),
        reply: ({ status, body: text, type = 'application/json' }) =>
          void response.writeHead(status, { 'content-type': type }).end(text),
      };
      await (proxy.choose(exchange) ?? pass)(exchange);
    } catch {
      response.destroy(); // The client was killed, or the cluster is down.
    }
  });
  server.keepAliveTimeout = 0; // Otherwise it closes idle connections, a fault that no test has asked for.
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Set it to pick each request's fault. */
    choose: (() => undefined) as (exchange: Exchange) => Fault | undefined,
    heal() {
      proxy.choose = () => undefined;
    },
    /** Applies `fault` to the nth request with rows from now, and settles when it has been applied. */
    atRows(nth: number, fault: Fault): Promise<unknown> {
      return new Promise((resolve) => {
        proxy.choose = ({ isRows }) =>
          isRows && --nth === 0 ? (exchange) => resolve(fault(exchange)) : undefined;
      });
    },
    /** Holds the next request that passes `test`, for the caller to deal with. */
    next(test: (exchange: Exchange) => boolean): Promise<Exchange> {
      return new Promise((resolve) => {
        proxy.choose = (exchange) => {
          if (!test(exchange)) return undefined;
          proxy.heal();
          return resolve;
        };
      });
    },
    /** Waits until the cluster has answered all that it was sent. */
    drained: () => Promise.allSettled(forwarded),
    stop() {
      server.close().closeAllConnections();
    },
  };
  return proxy;
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** Lets so many requests with rows through, and holds the rest. Settles with a function that lets them go. */
export function holdAfter(proxy: FaultProxy, requests): Promise<() => void> {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return new Promise((resolve) => {
    proxy.choose = ({ isRows }) => {
      if (!isRows || requests-- > 0) return undefined;
      resolve(open);
      return (exchange) => opened.then(() => pass(exchange));
    };
  });
}
