/** Every host of the routes and the panel, for `describe.each(hosts)('$name', ...)`. */
import { startDashboards } from '../../scripts/servers/dashboards';
import { host, standalone } from './host';
import { needs } from './needs';
import { systemIndexName } from './opensearch';

export { standalone, type RunningHost } from './host';

export const dashboards = host('dashboards', (options) => {
  const stock = { opensearchUrl: options.opensearchUrl.replace('//', '//kibanaserver:kibanaserver@') };
  const own = { index: systemIndexName() };
  return startDashboards({ ...options, ...(options.ca ? stock : own), basePath: '/behind/proxy' });
});

const inDashboards = needs('dashboards');

/** For what only Dashboards has. */
export const describeInDashboards = inDashboards.describe;

export const hosts = inDashboards.met ? [standalone, dashboards] : [standalone];
