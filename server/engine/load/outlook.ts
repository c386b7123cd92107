/** What a load would do with each file of a preview. It asks the same decision as the load, and writes nothing. */
import type { LoadRequest } from '../../../common/options';
import type { Outlook } from '../../../common/plan';
import { sum } from '../basics/collections';
import { blame, type PlannedEntry } from '../planner/inspector';
import type { FactsContext } from './context';
import { decide } from './decision';
import { FactFinder } from './facts';

export async function foresee(
  entries: PlannedEntry[],
  request: LoadRequest,
  context: FactsContext,
): Promise<void> {
  const finder = new FactFinder(context);
  const known = await finder.look();
  const good = entries.filter(({ problem }) => !problem);
  const names = new Set(good.map(({ entry }) => entry.location ?? entry.path));
  // Reading a large file to hash it takes long, and could change nothing here.
  if (known.isEmpty && names.size === good.length) {
    for (const planned of good)
      planned.outlook = { action: 'load', newRows: sum(planned.partRows, (rows) => rows), oldRows: 0 };
    return;
  }
  const units = await finder.gather(known, good, (owner, part, problem) => blame({ owner, part }, problem));
  for (const { members, facts } of units) {
    const decision = decide(facts, request);
    let oldRows = sum(facts.outdated, ({ rows }) => rows);
    for (const { file, parts, affected } of members) {
      const rows = sum(parts, ({ version }) => version.rows);
      const present = members.length === 1 ? (facts.present ?? 0) : await finder.countPresent(known, parts);
      const own = {
        ...facts,
        rows,
        present,
        grown: parts.some(({ growth }) => growth),
        outdated: [],
        leftOut: [],
        sameName: false,
        synced: false,
      };
      const { action, ...rest } =
        affected && (decision.action === 'hold' || decision.action === 'replace')
          ? decision
          : decide(own, request);
      const twins = parts.map(({ load, file: { id }, movedFrom }) => {
        const [first] = load?.record.sources.filter((source) => !movedFrom.includes(source.file)) ?? [];
        return first?.file === id || movedFrom.length > 0 ? undefined : first?.path;
      });
      const outlook: Outlook = { action, newRows: rows - present, oldRows: affected ? oldRows : 0 };
      if (affected) oldRows = 0;
      if ('diagnostic' in rest) outlook.diagnostic = rest.diagnostic;
      if (present > 0 && twins.every(Boolean)) outlook.twin = twins[0];
      file.outlook = outlook;
    }
  }
}
