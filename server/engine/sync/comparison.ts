/** Reads the source's changed files, and has their rows compared with the inventory. */
import { sum } from '../basics/collections';
import type { Chunk, Framing } from '../documents/chunk';
import { REPEATED_ID } from '../runs/results';
import { readFiles } from '../worker/read_files';
import type { Compared } from '../worker/thread/sync_comparison';
import type { SourceScope } from './context';
import type { SyncSource } from './source';
import type { SourcePart } from './source_file';

export interface ComparedRows extends Compared {
  part: SourcePart;
}

/** Counts in each part's tally the rows that need no sending. `idPrefix`: see `ComparisonOptions`. */
export async function* compare(
  scope: SourceScope,
  source: SyncSource,
  idPrefix?: string,
): AsyncIterable<ComparedRows> {
  const { thread, reader, config, signal } = scope;
  const { toRead, planned, unread, seed, key } = source;
  const rows = sum(toRead, ({ tally }) => tally.counts.rows);
  await thread.call('startComparison', { seed, idPrefix, rows, unread });
  if (!planned) return;
  const framing: Framing =
    key.length === 0
      ? { kind: 'ndjson' }
      : { kind: 'bulk_by_field', operation: 'index', field: key, bare: true };
  const files = toRead.map(({ file, part }) => ({ store: file.entry.store, part, rows: { framing } }));

  for await (const { file, chunk, end } of readFiles(reader, {
    files,
    fields: planned.plan.fields,
    limits: config.limits,
  })) {
    signal?.throwIfAborted();
    const part = toRead[file];
    part.file.stage = 'loading';
    part.problem = end?.problem;
    if (!chunk && !end) continue;
    const compared = await (chunk ? compareChunk(scope, part, chunk) : thread.call('endComparedFile'));
    for (const outcome of ['created', 'updated', 'existing'] as const)
      part.tally.counts[outcome] += compared.counts[outcome];
    yield { ...compared, part };
  }
}

async function compareChunk({ thread }: SourceScope, part: SourcePart, chunk: Chunk): Promise<Compared> {
  const { bytes, ends, firstRow, refused, filtered, notes } = chunk;
  part.tally.note(notes.map(({ field, kind, offsets }) => ({ field, kind, count: offsets.length })));
  let left = filtered?.reduce((count, one) => count + one, 0) ?? 0;
  for (const { offset, reason, line, id } of refused) {
    part.reject(firstRow + offset, { reason, sent: false }, line);
    part.unidentified ||= id === undefined;
    left -= filtered?.[offset] ?? 0;
  }
  part.tally.counts.filtered += left;
  const transfer = [bytes.buffer as ArrayBuffer];
  const compared = await thread.call('compareRows', { bytes, ends, firstRow, refused, transfer });
  for (const offset of compared.repeated)
    part.reject(firstRow + offset, { reason: REPEATED_ID, sent: false });
  return compared;
}
