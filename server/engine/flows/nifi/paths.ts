/** The ways that a file can take from a source to a destination, and the conditions under which it does. */
import { Problem } from '../../../../common/problem';
import { sum } from '../../basics/collections';
import { MOST_SOURCE } from '../../transforms/expressions/limits';
import type { Component } from './component';
import type { Connection, NifiDefinition } from './definition';
import { putsFiles } from './folder_destination';
import { WITHHELD } from './secrets';

export interface Path {
  /** The processors between the source and `put`. */
  steps: Component[];
  put: Component;
  connections: Connection[];
}

const MOST_VISITS = 1000;
/** They carry files that failed, or a report in place of the file. */
const SIDE_WAYS = new Set([
  ...['failure', 'retry', 'reject', 'not.found', 'permission.denied', 'set state fail'],
  ...['errors', 'error_responses', 'comms.failure', 'nonzero status', 'successful', 'successful_records'],
]);

export const isDestination = (it: Component) => it.type === 'PutElasticsearchRecord' || putsFiles(it);

/** Through ports, funnels and other destinations, but not along failures, nor round a loop. */
export function pathsFrom(source: Component, { processors, outgoing }: NifiDefinition): Path[] {
  const paths: Path[] = [];
  let visits = 0;
  const walk = (id: string, steps: Component[], before: Connection[]) => {
    const routes = processors.get(id)?.type === 'RouteOnAttribute';
    for (const connection of outgoing.get(id) ?? []) {
      const { selectedRelationships: names, destination } = connection;
      const connections = [...before, connection];
      if (++visits > MOST_VISITS)
        throw new Problem('invalid', 'The flow has too many branches to import. Export a part of it.');
      if (!routes && names.length > 0 && names.every((name) => SIDE_WAYS.has(name))) continue;
      if (connections.some((it) => it.source.id === destination.id)) continue;
      const next = processors.get(destination.id);
      const isPut = next && isDestination(next);
      if (isPut) paths.push({ steps, put: next, connections });
      walk(destination.id, next && !isPut ? [...steps, next] : steps, connections);
    }
  };
  walk(source.json.identifier, [], []);
  return paths;
}

/** A condition is one `${…}`, which can be an argument as it stands. With no parts, nothing is asked. */
export function combine(operator: 'and' | 'or', parts: string[]): string {
  if (sum(parts, (part) => part.length) > MOST_SOURCE)
    throw new Problem('invalid', 'The routes of the flow add up to a condition that is too long.');
  const [first = `\${literal(${operator === 'and'})}`, ...rest] = parts.map((part) => part.trim());
  return rest.length === 0
    ? first
    : `\${literal(${first})${rest.map((it) => `:${operator}(${it})`).join('')}}`;
}

/** For each relationship of a RouteOnAttribute, when it is taken. */
export function routesOf(
  router: Component,
  adapt: (name: string, text: string) => string,
): Map<string, string> {
  const strategy = router.take('Routing Strategy') ?? '';
  const routes = new Map(router.takeRest().map(([name, text]) => [name, adapt(name, text ?? WITHHELD)]));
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
