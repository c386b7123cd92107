import { first } from '../../common/observable';
import type { IndexView } from '../../common/report';
import { LOCAL } from './cluster_choice';
import type { CoreStart, IndexPattern, IndexPatterns } from './types';

const APP = 'data-explorer';
const ACCESSIBLE = 0;
const DATA_SOURCE = 'data-source';

interface DiscoverTarget extends Pick<IndexView, 'time'> {
  cluster: string;
  index: string;
  chosen: boolean;
}

/** Goes to where Discover shows every document of the index. */
export async function openInDiscover(core: CoreStart, patterns: IndexPatterns, target: DiscoverTarget) {
  const apps = await first(core.application.applications$);
  if (apps.get(APP)?.status !== ACCESSIBLE)
    throw new Error(
      "Discover opens only inside a workspace. Open Parquet Ingest from a workspace's menu, and find this index under Indices.",
    );
  const { time } = target;
  const pattern = await patternFor(core, patterns, target);
  // With query enhancements on, this is all that Discover goes by after a reload.
  const dataset = [
    target.cluster !== LOCAL && `dataSource:(id:${risonText(target.cluster)},title:'',type:OpenSearch)`,
    `id:${risonText(pattern.id)}`,
    pattern.timeFieldName && `timeFieldName:${risonText(pattern.timeFieldName)}`,
    `title:${risonText(pattern.title)},type:INDEX_PATTERN`,
  ].filter(Boolean);
  const path =
    `discover#?_a=(metadata:(indexPattern:${risonText(pattern.id)},view:discover))` +
    `&_g=(filters:!()${time ? `,time:(from:'${time.from}',to:'${time.to}')` : ''})` +
    `&_q=(filters:!(),query:(dataset:(${dataset.join()}),language:kuery,query:''))`;
  await core.application.navigateToApp(APP, { path });
}

/** Another cluster's pattern may have the same title, and would show that cluster's documents. */
async function idsByTitle({ savedObjects }: CoreStart, cluster: string) {
  const all = await savedObjects.client.find({ type: 'index-pattern', fields: ['title'], perPage: 10000 });
  return new Map(
    all.savedObjects
      .filter(
        ({ references }) => (references.find(({ type }) => type === DATA_SOURCE)?.id ?? LOCAL) === cluster,
      )
      .map(({ attributes, id }) => [attributes.title, id]),
  );
}

async function patternFor(
  core: CoreStart,
  patterns: IndexPatterns,
  { cluster, index, time, chosen }: DiscoverTarget,
) {
  const timeFieldName = time?.field;
  const dataSourceRef = cluster === LOCAL ? undefined : { type: DATA_SOURCE, id: cluster };
  const known = await idsByTitle(core, cluster);
  const find = (title: string) => {
    const id = known.get(title);
    return id === undefined ? undefined : patterns.get(id);
  };
  const create = (title: string) => patterns.createAndSave({ title, timeFieldName, dataSourceRef });
  const refresh = async (pattern: IndexPattern) => {
    await patterns.refreshFields(pattern);
    await patterns.updateSavedObject(pattern);
    return pattern;
  };

  const plain = await find(index);
  if (!plain) return create(index);
  if (plain.timeFieldName ? plain.timeFieldName === timeFieldName : !(chosen && time)) return refresh(plain);

  // Another time field would hide documents, and dashboards may depend on it. Titles must be unique, so
  // a second pattern names the index twice.
  const title = `${index},${index}`;
  const second = await find(title);
  if (!second) return create(title);
  second.timeFieldName = timeFieldName ?? '';
  return refresh(second);
}

function risonText(text: string) {
  return `'${encodeURIComponent(text.replace(/[!']/g, '!$&'))}'`;
}
