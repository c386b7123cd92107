/** An index as the result screen shows it. */
import type { Json } from '../../../common/plan';
import type { IndexView, TimeSpan } from '../../../common/report';
import { apiPath, type Cluster } from './cluster';
import { unlessNotFound } from './errors';
import type { Hit } from './index_probe';
import { readJson, unlessForbidden } from './target_reads';

interface MappingNode {
  type?: string;
  properties?: Record<string, MappingNode>;
}

/** An alias may lead to closed indices too, and a default search pipeline may hide documents. */
const SEARCH = { ignore_unavailable: true, search_pipeline: '_none' };
const SAMPLE_DOCUMENTS = 5;
const SAMPLE_CHARACTERS = 1024 * 1024;
const DATE_FIELDS_TRIED = 20;

const search = <T>(cluster: Cluster, index: string, body: Json) =>
  cluster.send<T>({ method: 'POST', path: apiPath`/${index}/_search`, query: SEARCH, body });

export async function viewIndex(cluster: Cluster, index: string, brief: boolean): Promise<IndexView> {
  const counted = await cluster.find<{ count: number }>({
    method: 'GET',
    path: apiPath`/${index}/_count`,
    query: { ignore_unavailable: true, allow_no_indices: false },
  });
  const view = { exists: Boolean(counted), count: counted?.count ?? 0, mappings: {}, documents: [] };
  if (!counted || brief) return view;

  const byIndex =
    (await readJson<Record<string, { mappings: Json }>>(cluster, {
      method: 'GET',
      path: apiPath`/${index}/_mapping`,
    })) ?? {};
  // Of several indices, the last by name is the newest.
  const mappings = byIndex[Object.keys(byIndex).sort().at(-1) ?? '']?.mappings ?? {};
  const [documents, times] = await Promise.all([
    sampleDocuments(cluster, index),
    timeSpans(cluster, index, dateFields(mappings).slice(0, DATE_FIELDS_TRIED)),
  ]);
  return { ...view, mappings, documents, time: times[0], times };
}

/** Each source is fetched alone and passed on as text, since a search that is parsed or filtered rounds numbers. */
async function sampleDocuments(cluster: Cluster, index: string): Promise<IndexView['documents']> {
  const { hits } = await search<{ hits: { hits: Hit[] } }>(cluster, index, {
    size: SAMPLE_DOCUMENTS,
    _source: false,
  });
  const documents = [];
  let room = SAMPLE_CHARACTERS;
  for (const hit of hits.hits) {
    const source = await readSource(cluster, hit);
    if (source === undefined) continue;
    if ((room -= source.length) < 0) break;
    documents.push({ id: hit._id, source });
  }
  return documents;
}

/** A document as JSON text. Unset if it was deleted just now, or the index keeps no sources. */
export function readSource(
  cluster: Cluster,
  { _index, _id, _routing: routing }: { _index: string; _id: string; _routing?: string },
): Promise<string | undefined> {
  return cluster
    .text({ method: 'GET', path: apiPath`/${_index}/_source/${_id}`, query: { routing } })
    .catch(unlessNotFound);
}

function dateFields({ properties = {} }: MappingNode, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    if (field.type === 'date' || field.type === 'date_nanos') return [prefix + name];
    return field.type === 'nested' ? [] : dateFields(field, `${prefix}${name}.`);
  });
}

/** Discover hides documents that lack its time field, so only a field that all of them have will do. */
async function timeSpans(cluster: Cluster, index: string, fields: string[]): Promise<TimeSpan[]> {
  if (fields.length === 0) return [];
  const aggs = fields.flatMap((field, n) => [
    [`span${n}`, { stats: { field } }],
    [`lacking${n}`, { missing: { field } }],
  ]);
  type Spans = { aggregations: Record<string, { min: number | null; max: number; doc_count: number }> };
  const { aggregations } = await search<Spans>(cluster, index, { size: 0, aggs: Object.fromEntries(aggs) });

  return fields.flatMap((field, n) => {
    const { min, max } = aggregations[`span${n}`];
    if (min === null || aggregations[`lacking${n}`].doc_count > 0) return [];
    const [from, to] = [new Date(Math.floor(min)), new Date(Math.floor(max) + 1)];
    const fits = from.getUTCFullYear() >= 1 && to.getUTCFullYear() <= 9999;
    return fits ? { field, from: from.toISOString(), to: to.toISOString() } : [];
  });
}

/** The cluster's open indices, aliases and data streams. Unset if the caller may not list them. */
export async function targetNames(cluster: Cluster): Promise<string[] | undefined> {
  const found = await unlessForbidden(
    cluster.send<Record<string, Array<{ name: string }>>>({ method: 'GET', path: '/_resolve/index/*' }),
  );
  return found === 'forbidden'
    ? undefined
    : Object.values(found).flatMap((some) => some.map(({ name }) => name));
}
