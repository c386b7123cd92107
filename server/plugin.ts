/** The Dashboards host: it binds the routes, and supplies clients, config and a logger. */
import { join } from 'path';
import type { Config } from '../common/config';
import type { CoreSetup, InitializerContext, Router } from './dashboards';
import { Engine } from './engine/run/engine';
import { BODY_BYTES, createRoutes, type Route } from './routes';

/** The routes validate for themselves, after the admin gate. */
const asItIs = (value: unknown, { ok }: { ok(value: unknown): unknown }) => ok(value);

function bind(router: Router, { method, path, respond }: Route): void {
  const hasBody = method === 'POST' || method === 'PUT';
  router[method.toLowerCase() as keyof Router](
    {
      path,
      validate: { params: asItIs, query: asItIs, ...(hasBody && { body: asItIs }) },
      ...(hasBody && { options: { body: { output: 'stream', parse: false, maxBytes: BODY_BYTES } } }),
    },
    async ({ core }, request, response) => {
      const { status, headers, body } = await respond({
        params: request.params,
        query: request.query,
        body: () => (hasBody ? request.body : undefined),
        client: core.opensearch.client.asCurrentUser,
        ledgerClient: core.opensearch.client.asInternalUser,
      });
      // Dashboards builds the body of an error itself, from its message.
      return response.custom({
        statusCode: status,
        headers,
        body: status < 400 ? body : JSON.parse(String(body)),
      });
    },
  );
}

export class ParquetIngestPlugin {
  private engine?: Engine;

  constructor(private readonly context: InitializerContext) {}

  async setup(core: CoreSetup): Promise<void> {
    const logger = this.context.logger.get();
    const config = await new Promise<Config>((resolve) => this.context.config.create().subscribe(resolve));
    const workerFile = join(__dirname, '../dist/worker.js');
    this.engine = new Engine({ config, roots: config.roots, workerFile, logger });
    const router = core.http.createRouter();
    for (const route of createRoutes(this.engine, logger)) bind(router, route);
  }

  start(): void {
    this.engine?.start();
  }

  async stop(): Promise<void> {
    await this.engine?.stop();
  }
}
