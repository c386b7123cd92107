/** The few types of Dashboards' server that the plugin uses. Dashboards publishes no package with them. */
import type { Readable } from 'stream';
import type { Config } from '../common/config';
import type { Observable } from '../common/observable';
import type { Headers } from './engine/transforms/attributes';
import type { Client } from './engine/opensearch/cluster';
import type { Logger } from './engine/runs/context';

interface ScopedClient {
  asCurrentUser: Client;
  asInternalUser: Client;
}

export interface GuardedConfig {
  enabled: boolean;
  reveal(): Config;
}

export interface InitializerContext {
  logger: { get(): Logger };
  config: {
    create(): Observable<GuardedConfig>;
    legacy: { globalConfig$: Observable<{ path: { data: string } }> };
  };
}

type Validator = (value: unknown, result: { ok(value: unknown): unknown }) => unknown;

interface RouteConfig {
  path: string;
  validate: { params: Validator; query: Validator; body?: Validator };
  options?: { body: { output: 'stream'; parse: false; maxBytes: number }; xsrfRequired: boolean };
}

export interface RouteContext {
  core: { opensearch: { client: ScopedClient } };
  /** Only with `data_source.enabled`. */
  dataSource?: { opensearch: { getClient(id: string): Promise<Client> } };
}

type RequestHandler = (
  context: RouteContext,
  request: { params: Record<string, string>; query: object; headers: Headers; body?: Readable },
  response: {
    custom(reply: { statusCode: number; headers: Record<string, string>; body: unknown }): unknown;
  },
) => Promise<unknown>;

export type Router = Record<
  'get' | 'post' | 'put' | 'delete',
  (route: RouteConfig, handler: RequestHandler) => void
>;

export interface CoreStart {
  opensearch: { client: { asScoped(request: { headers: Record<string, string> }): ScopedClient } };
}

export interface ServiceStatus {
  level: { valueOf(): number };
  summary: string;
}

export interface CoreSetup {
  http: { createRouter(): Router };
  status: { derivedStatus$: Observable<ServiceStatus>; set(status$: Observable<ServiceStatus>): void };
}
