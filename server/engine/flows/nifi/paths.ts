/** The ways that a file can take from a source to an index, and the conditions under which it does. */
import { Problem } from '../../../../common/problem';
import { sum } from '../../batching';
import { MOST_SOURCE } from '../expressions/limits';
import type { Component } from './component';
import type { Connection, Definition } from './definition';

export interface Path {
  /** The processors between the source and `put`. */
  steps: Component[];
  put: Component;
  connections: Connection[];
}

const MOST_VISITS = 1000;
const FAILURES = new Set(['failure', 'retry', 'errors', 'not.found', 'permission.denied', 'set state fail']);

/** Through ports and funnels, but not along failures, nor round a loop. */
export function pathsFrom(source: Component, { processors, outgoing }: Definition): Path[] {
  const paths: Path[] = [];
  let visits = 0;
  const walk = (id: string, steps: Component[], before: Connection[]) => {
    const routes = processors.get(id)?.type === 'RouteOnAttribute';
    for (const connection of outgoing.get(id) ?? []) {
      const { selectedRelationships: names, destination } = connection;
      const connections = [...before, connection];
      if (++visits > MOST_VISITS)
        throw new Problem('invalid', 'The flow has too many branches to import. Export a part of it.');
      if (!routes && names.length > 0 && names.every((name) => FAILURES.has(name))) continue;
      if (connections.some((it) => it.source.id === destination.id)) continue;
      const next = processors.get(destination.id);
      if (next?.type === 'PutElasticsearchRecord') paths.push({ steps, put: next, connections });
      else walk(destination.id, next ? [...steps, next] : steps, connections);
    }
  };
  walk(source.json.identifier, [], []);
  return paths;
}

/** A condition is one `${…}`, which can be an argument as it stands. With no parts, nothing is asked. */
function combine(operator: 'and' | 'or', parts: string[]): string {
  if (sum(parts, (part) => part.length) > MOST_SOURCE)
    throw new Problem('invalid', 'The routes of the flow add up to a condition that is too long.');
  const [first = `\${literal(${operator === 'and'})}`, ...rest] = parts.map((part) => part.trim());
  return rest.length === 0
    ? first
    : `\${literal(${first})${rest.map((it) => `:${operator}(${it})`).join('')}}`;
}

/** For each relationship of a RouteOnAttribute, when it is taken. */
export function routesOf(router: Component): Map<string, string> {
  const strategy = router.take('Routing Strategy') ?? '';
  const routes = new Map(router.takeRest());
  const matched = combine(/if all/.test(strategy) ? 'and' : 'or', [...routes.values()]);
  if (/if a(ll|ny)/.test(strategy)) routes.clear();
  if (routes.size === 0) routes.set('matched', matched);
  return routes.set('unmatched', `\${literal(${matched}):not()}`);
}

/** When a file takes at least one of the paths; nothing if it always does. */
export function conditionOf(paths: Path[], routers: Map<string, Map<string, string>>): string | undefined {
  const each = paths.map(({ connections }) =>
    connections.flatMap(({ source, selectedRelationships }) => {
      const routes = routers.get(source.id);
      return routes
        ? [
            combine(
              'or',
              selectedRelationships.flatMap((name) => routes.get(name) ?? []),
            ),
          ]
        : [];
    }),
  );
  if (each.some((conditions) => conditions.length === 0)) return undefined;
  return combine('or', [...new Set(each.map((conditions) => combine('and', conditions)))]);
}
