import type { IndexView } from '../../common/report';
import type { IndexPattern, IndexPatterns } from './types';

/** The path, inside the app `data-explorer`, at which Discover shows every document of the index. */
export async function discoverPath(patterns: IndexPatterns, index: string, time: IndexView['time']) {
  const pattern = await patternFor(patterns, index, time?.field);
  return (
    `discover#?_a=(metadata:(indexPattern:${risonText(pattern.id)},view:discover))` +
    `&_g=(filters:!()${time ? `,time:(from:'${time.from}',to:'${time.to}')` : ''})` +
    `&_q=(filters:!(),query:(language:kuery,query:''))`
  );
}

async function patternFor(patterns: IndexPatterns, index: string, timeFieldName?: string) {
  const known = await patterns.getIdsWithTitle(true);
  const find = (title: string) => {
    const id = known.find((pattern) => pattern.title === title)?.id;
    return id === undefined ? undefined : patterns.get(id);
  };
  const refresh = async (pattern: IndexPattern) => {
    await patterns.refreshFields(pattern);
    await patterns.updateSavedObject(pattern);
    return pattern;
  };

  const plain = await find(index);
  if (!plain) return patterns.createAndSave({ title: index, timeFieldName });
  if (!plain.timeFieldName || plain.timeFieldName === timeFieldName) return refresh(plain);

  // Another time field would hide documents, and dashboards may depend on it. Titles must be unique, so
  // a second pattern names the index twice.
  const title = `${index},${index}`;
  const second = await find(title);
  if (!second) return patterns.createAndSave({ title, timeFieldName });
  second.timeFieldName = timeFieldName ?? '';
  return refresh(second);
}

function risonText(text: string) {
  return `'${encodeURIComponent(text.replace(/[!']/g, '!$&'))}'`;
}
