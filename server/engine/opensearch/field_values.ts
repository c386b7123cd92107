import { inHalves } from './bulk';
import { searchRequest, type ProbedIndex } from './index_probe';
import { replaceSources } from './source_checksums';

/** The one value of a source that was filtered down to it. */
const VALUE = /":("(?:[^"\\]|\\.)*"|[-+.\deE]+)\}+$/;

/** By id, the text or number that these documents hold at a path. It is read as text, so integers keep every digit. */
export async function fieldValues(
  { probe }: ProbedIndex,
  ids: string[],
  path: string,
): Promise<Map<string, string>> {
  const hits = await inHalves(ids, async (values) => {
    const request = searchRequest(probe.index, { ids: { values } }, values.length, { source: true });
    const reply = await probe.cluster.text({ ...request, body: { ...request.body, _source: [path] } });
    const withValues = replaceSources(reply, ({ buffer, byteOffset }, from, to) => {
      const value = VALUE.exec(Buffer.from(buffer, byteOffset + from, to - from).toString())?.[1] ?? '';
      return `"value":${value.startsWith('"') ? value : `"${value}"`}`;
    });
    return JSON.parse(withValues).hits.hits as Array<{ _id: string; value?: string }>;
  });
  return new Map(hits.map(({ _id, value = '' }) => [_id, value]));
}
