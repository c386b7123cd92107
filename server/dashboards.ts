/** The few types of Dashboards' server that the plugin uses. Dashboards publishes no package with them. */
import type { Readable } from 'stream';
import type { Config } from '../common/config';
import type { Client } from './engine/opensearch/cluster';
import type { Logger } from './engine/run/context';

export interface InitializerContext {
  logger: { get(): Logger };
  config: { create(): { subscribe(next: (config: Config) => void): { unsubscribe(): void } } };
}

type Validator = (value: unknown, result: { ok(value: unknown): unknown }) => unknown;

interface RouteConfig {
  path: string;
  validate: { params: Validator; query: Validator; body?: Validator };
  options?: { body: { output: 'stream'; parse: false; maxBytes: number } };
}

type RequestHandler = (
  context: { core: { opensearch: { client: { asCurrentUser: Client; asInternalUser: Client } } } },
  request: { params: object; query: object; body?: Readable },
  response: {
    custom(reply: { statusCode: number; headers: Record<string, string>; body: unknown }): unknown;
  },
) => Promise<unknown>;

export type Router = Record<
  'get' | 'post' | 'put' | 'delete',
  (route: RouteConfig, handler: RequestHandler) => void
>;

export interface CoreSetup {
  http: { createRouter(): Router };
}
