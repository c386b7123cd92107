import type { IndexView } from '../../common/report';
import type { IndexPattern, IndexPatterns } from './types';

/** Discover's range is in milliseconds, and the data may be finer. */
const MARGIN_MS = 1000;

/** The path, inside the app `data-explorer`, at which Discover shows every document of the index. */
export async function discoverPath(patterns: IndexPatterns, index: string, time: IndexView['time']) {
  const range = time && timeRange(time);
  const pattern = await patternFor(patterns, index, range && time?.field);
  return (
    `discover#?_a=(metadata:(indexPattern:${risonText(pattern.id)},view:discover))` +
    `&_g=(filters:!()${range ? `,time:(from:'${range.from}',to:'${range.to}')` : ''})` +
    `&_q=(filters:!(),query:(language:kuery,query:''))`
  );
}

/** Unset where Discover could not express it: it takes only years of four digits. */
function timeRange(time: { from: string; to: string }) {
  const from = new Date(Date.parse(time.from) - MARGIN_MS).toJSON();
  const to = new Date(Date.parse(time.to) + MARGIN_MS).toJSON();
  return [from, to].every((end) => /^\d{4}-/.test(end)) ? { from, to } : undefined;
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
