/** A run's rejected rows. The ledger holds no row's content, so that is read from the source again. */
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import type { RejectedRow } from '../../../common/report';
import { bufferOf } from '../basics/bytes';
import { Block, isIn, type Rejection } from '../ledger/block';
import { LoadState } from '../ledger/load_state';
import type { Ledger } from '../ledger/ledger';
import type { FileResult, PlanRecord, RejectSource } from '../ledger/records';
import { excludedKeys } from '../plan/field_tree';
import type { SyncRejectsRecord } from '../ledger/sync_records';
import { readFiles } from '../worker/read_files';
import type { SourceResolver } from '../sources/resolver';
import type { FileTask } from '../worker/thread/read';
import type { Thread } from '../worker/pool';

export interface RejectedQuery {
  reason?: string;
  offset?: number;
  limit?: number;
}

interface Tools {
  run: string;
  ledger: Ledger;
  resolver: SourceResolver;
  limits: Limits;
  /** Lends a thread for one block at a time, so that a slow download does not keep one. */
  withThread<T>(work: (thread: Thread) => Promise<T>): Promise<T>;
}

/** Documents are fetched this many bytes at a time. */
const BYTES_AT_ONCE = 16 * 1024 * 1024;

export async function* rejectedRows(
  results: FileResult[],
  query: RejectedQuery,
  tools: Tools,
): AsyncIterable<RejectedRow> {
  let { offset: skip = 0, limit: left = Infinity } = query;
  for (const source of results.flatMap(({ rejects }) => rejects)) {
    if (left === 0) return;
    for await (const { block, runs } of blocksOf(source, tools.ledger)) {
      const all = block.offsets((state, writer, at) => {
        const reason = block.rejection(at)?.reason;
        // What the run itself got in at a retry no longer counts as rejected.
        const counts = !isIn(state) || runs[writer] !== tools.run;
        return reason !== undefined && counts && (!query.reason || reason === query.reason);
      });
      let offsets = all.slice(skip, skip + left);
      skip = Math.max(0, skip - all.length);
      left -= offsets.length;
      while (offsets.length > 0) {
        const documents = await documentsOf(source, block, offsets, tools);
        for (const [n, content] of documents.entries()) {
          yield {
            path: source.path,
            row: block.first + offsets[n] + 1,
            ...(block.rejection(offsets[n]) as Rejection),
            loadedBy: isIn(block.states[offsets[n]]) ? runs[block.writers[offsets[n]]] : undefined,
            ...content,
          };
        }
        offsets = offsets.slice(documents.length);
      }
      if (left === 0) return;
    }
  }
}

/** `runs` are the block's writers. A sync keeps blocks of its rejected rows alone. */
async function* blocksOf({ load: id, blocks }: RejectSource, ledger: Ledger) {
  for (const first of blocks ?? []) {
    const found = await ledger.read<SyncRejectsRecord>(`${id}:${first}`);
    if (found) yield { block: new Block(first, found.record.rows, found.record.block), runs: [] };
  }
  const load = blocks ? undefined : await LoadState.read(ledger, id);
  if (load) for await (const block of load.blocks()) yield { block, runs: load.record.runs };
}

async function fileOf(
  { place, part }: RejectSource,
  resolver: SourceResolver,
): Promise<FileTask | undefined> {
  try {
    if ('location' in place) {
      const { store, path } = resolver.reach(place.location, place.root);
      return { store, part: { ...part, path } };
    }
    // For a member of an archive, its path follows the upload's id.
    const { store, parts } = await resolver.uploads.entry(place.upload.split('/')[0]);
    return parts.length > 0 ? { store, part: { ...part, path: place.upload } } : undefined;
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

type RowContent = Pick<RejectedRow, 'document' | 'line' | 'text'>;

/** The documents of the first few of these rows, and of at least one. */
async function documentsOf(
  source: RejectSource,
  block: Block,
  offsets: number[],
  { ledger, resolver, limits, withThread }: Tools,
): Promise<RowContent[]> {
  const [file, plan] = await Promise.all([fileOf(source, resolver), ledger.read<PlanRecord>(source.plan)]);
  const documents: RowContent[] = [];
  if (file && plan) {
    const rows = offsets.map((offset) => block.first + offset);
    const range = { framing: { kind: 'ndjson' } as const, from: rows[0], to: rows[rows.length - 1] + 1 };
    const { fields } = plan.record;
    const part = { ...file.part, read: { excluded: excludedKeys(fields), ...file.part.read } };
    const job = { files: [{ ...file, part, rows: range }], fields, limits };
    await withThread(async (thread) => {
      let bytes = 0;
      for await (const { chunk } of readFiles(thread, job)) {
        if (!chunk) continue;
        const text = bufferOf(chunk.bytes);
        const refused = new Map(chunk.refused.map(({ offset, line, text }) => [offset, { line, text }]));
        for (let at; (at = rows[documents.length] - chunk.firstRow) < chunk.ends.length;) {
          const line = text.toString('utf8', at === 0 ? 0 : chunk.ends[at - 1], chunk.ends[at]).trimEnd();
          documents.push(line ? { document: line } : (refused.get(at) ?? {}));
          bytes += line.length;
        }
        if (bytes >= BYTES_AT_ONCE) break;
      }
    });
  }
  return documents.length > 0 ? documents : offsets.map(() => ({}));
}

/** The rows as NDJSON. Each document goes in as it is, since parsing it would round its numbers. */
export async function* rejectedLines(rows: AsyncIterable<RejectedRow>): AsyncIterable<string> {
  for await (const { document, ...about } of rows) {
    yield `${JSON.stringify(about).slice(0, -1)},"document":${document ?? null}}\n`;
  }
}
