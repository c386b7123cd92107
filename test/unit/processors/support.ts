/** Puts real files through processors, a plan and the encoder, as a load does. */
import { processorsConfig } from '../../../common/processors';
import { inProject } from '../../../scripts/lib/project';
import { Processors } from '../../../server/engine/transforms/processors';
import { planEntries } from '../../../server/engine/planner/planner';
import { readFiles } from '../../../server/engine/worker/read_files';
import { entriesOf, limits, thread } from '../../support/planning';

export const step = (type, properties = {}) => ({ type, properties });

export const processorsWith = (config = {}, worker = thread) =>
  new Processors({
    config: processorsConfig.parse(config),
    limits,
    workerFile: inProject('dist/worker.js'),
    workers: { use: (work) => work(worker) },
  });

export const scope = (attributes = {}) => ({
  attributes: new Map<string, string>(Object.entries({ uuid: 'u', ...attributes })),
  now: 1700000000000,
});

/** `file` is an absolute path, or the name of a case. */
export const entryOf = async (file) => (await entriesOf([file.startsWith('/') ? file : `cases/${file}`]))[0];

/** `rows` has each row's document, or null where it was filtered. */
export async function documentsOf(entry) {
  const [group] = await planEntries({ entries: [entry], request: { sources: [] }, thread, limits });
  expect([group.entries[0].problem, group.problems]).toEqual([undefined, []]);
  const { fields, mappings } = group.plan;
  const files = entry.parts.map((part) => ({
    store: entry.store,
    part,
    rows: { framing: { kind: 'ndjson' } },
  }));
  const rows = [];
  for await (const { chunk, end } of readFiles(thread, { files, fields, limits })) {
    expect([end?.problem, chunk?.refused ?? []]).toEqual([undefined, []]);
    chunk?.ends.forEach((to, at) => {
      const line = Buffer.from(chunk.bytes.subarray(chunk.ends[at - 1] ?? 0, to)).toString();
      rows.push(chunk.filtered?.[at] && line === '' ? null : line.trimEnd());
    });
  }
  return { rows, mappings: mappings.properties, group };
}

export async function through(processors, file, steps, attributes = {}) {
  const done = await processors.apply(steps, await entryOf(file), scope(attributes));
  return { ...done, ...(await documentsOf(done.entry).finally(done.release)) };
}
