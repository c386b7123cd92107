import { join } from 'path';
import { Engine } from '../../engine/engine';
import { Flows } from '../../engine/flows/flows';
import { createRoutes } from '../../routes';
import { anonymousClient } from '../connection';
import { interruption, listen, namedRoots, timedLogger as logger, type ListenOptions } from '../listen';
import { readConfig, WORKER_FILE, type CommonOptions } from '../session';

export async function serve(options: CommonOptions & ListenOptions): Promise<boolean> {
  const config = await readConfig(options);
  const client = await anonymousClient(options);
  const roots = { ...config.roots, ...namedRoots(options) };
  const engine = new Engine({ config, roots, workerFile: WORKER_FILE, logger });
  const flows = new Flows(engine);
  const routes = createRoutes(engine, flows, logger);
  const { server, origin } = await listen(options, {
    routes,
    client,
    panelDirectory: join(__dirname, 'panel'),
  });
  engine.start();
  flows.serve((headers) => ({ client: client.child({ headers }) }));
  console.info(`${origin}/`);

  await interruption();
  server.close();
  await flows.close();
  await engine.stop();
  server.closeAllConnections();
  return true;
}
