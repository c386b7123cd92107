/** The Dashboards host: it binds the routes, and supplies clients, config and a logger. */
import { join } from 'path';
import type { Readable } from 'stream';
import { finished } from 'stream/promises';
import { API_BASE, dataSourcePath } from '../common/api';
import { first } from '../common/observable';
import type { CoreSetup, CoreStart, InitializerContext, Router } from './dashboards';
import { connectDataSource } from './data_source';
import { Engine } from './engine/engine';
import { Flows } from './engine/flows/flows';
import { BODY_BYTES, createRoutes, type HttpRoute } from './routes';
import { reportStatus } from './status';

const DRAIN_MS = 10_000;

/** The routes validate for themselves, after the admin gate. */
const asItIs = (value: unknown, { ok }: { ok(value: unknown): unknown }) => ok(value);

/** Dashboards closes a connection whose body is unread, and a client that is still sending then hears no refusal. */
async function drain(body: Readable): Promise<void> {
  if (body.readableEnded) return;
  await finished(body.resume(), { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => undefined);
}

function bind(router: Router, { method, path, intake, respond }: HttpRoute): void {
  const hasBody = method === 'POST' || method === 'PUT';
  const maxBytes = intake ? Number.MAX_SAFE_INTEGER : BODY_BYTES;
  router[method.toLowerCase() as keyof Router](
    {
      path,
      validate: { params: asItIs, query: asItIs, ...(hasBody && { body: asItIs }) },
      ...(hasBody && {
        options: { body: { output: 'stream', parse: false, maxBytes }, xsrfRequired: !intake },
      }),
    },
    async (context, request, response) => {
      const { asCurrentUser, asInternalUser } = context.core.opensearch.client;
      const { dataSource: id, ...params } = request.params;
      const { status, headers, body } = await respond({
        params,
        query: request.query,
        headers: request.headers,
        body: () => (hasBody ? request.body?.iterator({ destroyOnReturn: false }) : undefined),
        client: asCurrentUser,
        hostClient: asInternalUser,
        dataSource: id ? { id, connect: () => connectDataSource(context, id) } : undefined,
      });
      if (hasBody && request.body) await drain(request.body);
      // Dashboards builds the body of an error itself, from its message.
      return response.custom({
        statusCode: status,
        headers,
        body: status < 400 ? body : JSON.parse(String(body)),
      });
    },
  );
}

const forDataSources = (route: HttpRoute): HttpRoute => ({
  ...route,
  path: route.path.replace(API_BASE, API_BASE + dataSourcePath('{dataSource}')),
});

export class ParquetIngestPlugin {
  private engine?: Engine;
  private flows?: Flows;
  private onHealth?: (needingAttention: number) => void;

  constructor(private readonly context: InitializerContext) {}

  async setup(core: CoreSetup): Promise<void> {
    const logger = this.context.logger.get();
    const config = (await first(this.context.config.create())).reveal();
    const { path } = await first(this.context.config.legacy.globalConfig$);
    const workerFile = join(__dirname, '../dist/worker.js');
    this.engine = new Engine({ config, roots: config.roots, workerFile, logger, hostCores: 1 });
    this.flows = new Flows(this.engine, join(path.data, 'parquet_ingest'));
    this.onHealth = reportStatus(core);
    const router = core.http.createRouter();
    for (const route of createRoutes(this.engine, this.flows, logger)) {
      bind(router, route);
      if (!route.intake) bind(router, forDataSources(route));
    }
  }

  start({ opensearch }: CoreStart): void {
    this.engine?.start();
    this.flows?.serve((headers) => {
      const { asCurrentUser, asInternalUser } = opensearch.client.asScoped({ headers });
      return { client: asCurrentUser, hostClient: asInternalUser };
    }, this.onHealth);
  }

  async stop(): Promise<void> {
    await this.flows?.close();
    await this.engine?.stop();
  }
}
