/** Shows plans: their files, real documents, and a summary of each field. */
import type { Limits } from '../../../common/limits';
import type { PlanPreview, Preview, PreviewFile } from '../../../common/plan';
import { ifProblem, type Notice } from '../../../common/problem';
import { addToGroup, sum } from '../basics/collections';
import { listed } from '../plan/notices';
import type { Thread } from '../worker/pool';
import type { PlannedGroup } from './group';
import { addressOfFile, type PlannedEntry, spreadOf } from './inspector';

const LISTED_FILES = 1000;
/** A folder of thousands of differently named files makes as many plans. The later ones get no sample. */
const SAMPLED_PLANS = 100;
const MOST_NOTICES = 20;
const GLANCED =
  'Only the start was read for this preview. The load reads all of it first, and may widen a type.';

export async function previewOf(groups: PlannedGroup[], thread: Thread, limits: Limits): Promise<Preview> {
  const plans: PlanPreview[] = [];
  for (const group of groups) {
    const { key, plan, target, entries, problems } = group;
    const [failed, good] = [
      entries.filter(({ problem }) => problem),
      entries.filter(({ problem }) => !problem),
    ];
    const shared =
      good.length > 1 &&
      `${good.length} files share the index "${group.index}": ${listed(good.map(({ entry }) => entry.path))}.`;
    const sample = plans.length < SAMPLED_PLANS ? await sampleOf(group, good, thread, limits) : {};
    const notices = [...(shared ? [shared] : []), ...readingNotices(good), ...group.notices];
    plans.push({
      key,
      plan,
      target: target?.kind ?? 'unknown',
      shards: group.shards,
      files: [...failed, ...good].slice(0, LISTED_FILES).map(fileOf),
      fileCount: entries.length,
      rows: sum(good, rowsOf),
      summaries: {},
      documents: [],
      warnings: [],
      notices: notices.filter((notice) => typeof notice === 'string'),
      suggestions: notices.filter((notice) => typeof notice !== 'string'),
      problems,
      ...sample,
      start: plans.length < SAMPLED_PLANS ? await startOf(failed[0] ?? good[0], thread, limits) : undefined,
    });
  }
  return { plans };
}

/** A notice that several files share is given once. */
function readingNotices(entries: PlannedEntry[]): Notice[] {
  const owners = new Map<string, PlannedEntry[]>();
  for (const owner of entries)
    for (const text of [...(owner.notices ?? []), ...(owner.estimated ? [GLANCED] : [])])
      addToGroup(owners, text, owner);
  return [...owners].slice(0, MOST_NOTICES).map(([text, some]) => {
    const where = entries.length === some.length ? '' : `${listed(some.map(({ entry }) => entry.path))}: `;
    const suggestion = some[0].suggestions?.get(text);
    return suggestion ? { ...suggestion, message: where + suggestion.message } : where + text;
  });
}

const rowsOf = ({ partRows }: PlannedEntry) => sum(partRows, (rows) => rows);

function fileOf(planned: PlannedEntry): PreviewFile {
  const { entry, problem, diagnostic, estimated, outlook } = planned;
  const bytes = sum(entry.parts, (part) => part.bytes);
  return {
    path: entry.path,
    bytes,
    rows: rowsOf(planned),
    ...(entry.dataSet && { parts: entry.parts.length }),
    estimated,
    outlook,
    problem,
    field: diagnostic?.field,
    diagnostic,
  };
}

/** A file that cannot be opened has its problem already. */
async function startOf(owner: PlannedEntry, thread: Thread, limits: Limits): Promise<PlanPreview['start']> {
  const [part] = owner.entry.parts;
  // Only a file that was opened as it is says which of its columns are left out.
  if (!part || owner.entry.problem || part.processing) return undefined;
  const start = await thread
    .call('showStart', addressOfFile({ owner, part }), limits)
    .catch(ifProblem(() => undefined));
  return start && { ...start, path: owner.entry.path };
}

/** Where every file has a problem, their rows are shown all the same, to help find the remedy. */
async function sampleOf(
  { plan, entries }: PlannedGroup,
  good: PlannedEntry[],
  thread: Thread,
  limits: Limits,
): Promise<Partial<PlanPreview>> {
  if (!plan) return {};
  const files = (good.length > 0 ? good : entries).flatMap((owner) =>
    owner.entry.parts.map((part, at) => ({ owner, part, rows: owner.partRows[at] ?? 0 })),
  );
  return thread
    .call('showSample', spreadOf(files).map(addressOfFile), plan.fields, limits)
    .catch(ifProblem(({ message }) => ({ warnings: [`No rows can be shown. ${message}`] })));
}
