/** What a plan asks the cluster besides the target itself. A loader's role may lack the right to any of it. */
import type { Knn } from '../plan/vectors';
import { apiPath, type Cluster, type Request } from './cluster';
import { hasStatus, unlessNotFound } from './errors';

/** As `Cluster.find`, for answers that hold field names: the client's own parser throws at `__proto__`. */
export function readJson<T>(cluster: Cluster, request: Request): Promise<T | undefined> {
  return cluster.text(request).then(JSON.parse, unlessNotFound);
}

export const unlessForbidden = <T>(answer: Promise<T>): Promise<T | 'forbidden'> =>
  answer.catch((error) => (hasStatus(error, 403) ? 'forbidden' : Promise.reject(error)));

/** A pipeline's processors as JSON text. Unset when there is no such pipeline. */
export async function readPipeline(
  cluster: Cluster,
  name: string,
): Promise<{ definition?: string } | undefined> {
  const request: Request = { method: 'GET', path: apiPath`/_ingest/pipeline/${name}` };
  const found = await unlessForbidden(readJson<Record<string, { processors?: unknown }>>(cluster, request));
  if (found === 'forbidden') return {};
  // The name is read as a pattern, so others may have matched.
  return found && Object.hasOwn(found, name)
    ? { definition: JSON.stringify(found[name].processors) }
    : undefined;
}

/** Where the user may not list plugins, a recent k-NN plugin is assumed: the cluster will say if it has none. */
export async function readKnn(cluster: Cluster): Promise<Knn> {
  const plugins = await unlessForbidden(
    cluster.send<Array<{ component: string; version: string }>>({
      method: 'GET',
      path: '/_cat/plugins',
      query: { format: 'json', h: 'component,version' },
    }),
  );
  if (plugins === 'forbidden') return 'derives';
  const plugin = plugins.find(({ component }) => component === 'opensearch-knn');
  if (!plugin) return 'absent';
  return parseInt(plugin.version) < 3 ? 'present' : 'derives';
}
