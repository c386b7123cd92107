/** The index of each entry of a load: as it is given, from an expression, or from the entry's name. */
import type { LoadRequest } from '../../../common/options';
import { Problem } from '../../../common/problem';
import { sum } from '../basics/collections';
import { contentAttributes, entryAttributes } from '../transforms/attributes';
import { defaultIndexName, isExpression } from '../plan/index_name';
import type { PlannedEntry } from './inspector';

/** What `now()` and `uuid` stand on. A run gives its own start and id, so going on with it changes no name. */
export interface RunScope {
  now: number;
  id: string;
}

/** Refuses an expression that is not valid. Most loads have none, and never load that language. */
export async function namer(
  index: string | undefined,
  { now, id }: RunScope = { now: Date.now(), id: '' },
): Promise<(planned: PlannedEntry) => string> {
  if (index === undefined || !isExpression(index))
    return ({ entry }) => index ?? defaultIndexName(entry.name);
  const { compile, derivedUuid } = await import('../transforms/expressions');
  const expression = compile(index);
  return (planned) => {
    const { entry, partRows, problem } = planned;
    const rows = problem ? undefined : sum(partRows, (count) => count);
    const uuid = derivedUuid({ attributes: new Map([['uuid', id]]), now }, entry.path);
    const attributes = new Map(
      Object.entries({ ...entryAttributes(entry), ...contentAttributes(entry, rows), uuid }),
    );
    try {
      return expression.evaluate({ attributes, now });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      planned.problem ??= error.message;
      return defaultIndexName(entry.name);
    }
  };
}

/** So that a fault in an expression is the request's, and no run is made for it. */
export async function checkIndexExpressions({ options, plans = {} }: LoadRequest): Promise<void> {
  for (const { index } of [options ?? {}, ...Object.values(plans)]) await namer(index);
}
