import { Problem } from '../../../../common/problem';
import { elementType, type Column } from '../../../../common/values';
import { joinPath, membersOf } from '../../columns/schema';

/**
 * A file may lack a column that is to be left out. It must not hold it out of reach: under a name in another
 * letter case that is not `named` too, or inside values that have no fixed members.
 */
export function expectReachable(
  columns: Column[],
  missing: string[],
  named: string[],
  parent?: string,
): void {
  for (const { name, type } of columns) {
    const own = joinPath(parent, name);
    if (named.includes(own)) continue;
    const inner = elementType(type);
    const isOpaque =
      inner.kind === 'map' || (inner.kind === 'json' && ['objects', 'anything'].includes(inner.holds));
    for (const path of missing) {
      if (path.toLowerCase() === own.toLowerCase())
        throw new Problem(
          'bad_source',
          `The file has no column "${path}", but has "${own}". Letter case counts.`,
        );
      if (isOpaque && path.startsWith(`${own}.`))
        throw new Problem(
          'bad_source',
          `"${path}" cannot be reached, since "${own}" has no fixed members. Name all of "${own}".`,
        );
    }
    expectReachable(membersOf(type) ?? [], missing, named, own);
  }
}
