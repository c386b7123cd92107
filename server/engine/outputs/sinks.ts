/** Turns batches into a format's bytes: NDJSON from documents, and the others from columns. */
import { gzipSync } from 'zlib';
import type { OutputFormat } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import type { WriteOptions } from '../../../common/outputs';
import type { Field } from '../../../common/plan';
import type { Note } from '../../../common/report';
import { bytesOf } from '../../../common/units';
import type { Column } from '../../../common/values';
import { addToGroup } from '../basics/collections';
import type { Chunk } from '../documents/chunk';
import { createEncoder } from '../documents/encoder';
import type { Batch, RefusedRow } from '../columns/batch';
import type { Sectioning, TableWriter } from '../formats/writing/table_writer';
import { PARTITION_NOTE, partitionNote } from '../formats/partition_types';
import { denseConverter, type ToDense } from '../columns/dense';
import { matchByName } from '../columns/dense/widen';
import { createWriter } from '../formats/writers';
import type { Constant } from '../columns/schema';
import type { OutputSchema } from './schema';
import type { OutputChunk } from './chunk';
import type { Partitioned } from './partitions';
import { Shuffle } from './shuffle';

/** Receives the rejected rows and the notes that a sink finds. */
export interface RowReporter {
  refuse(rows: RefusedRow[]): void;
  note(notes: Note[]): void;
}

export interface SinkSource {
  columns: Column[];
  constants: Constant[];
  /** For NDJSON: the plan's fields. */
  fields: Field[];
}

export interface SinkInput {
  /** The rising positions of the columns that a batch must hold. */
  columns: number[];
  /** Without `folders`, all rows go to the one file. */
  write(
    batch: Batch,
    folders?: Partitioned['folders'],
  ): Iterable<OutputChunk> | Promise<Iterable<OutputChunk>>;
}

export interface Sink extends Pick<TableWriter, 'section' | 'copy'> {
  feed(source: SinkSource, reporter: RowReporter): SinkInput;
  end(): AsyncIterable<OutputChunk> | Iterable<OutputChunk>;
  close?(): Promise<void>;
}

/** Lines are buffered to compress well. Partitions share a larger buffer. */
const BUFFER_BYTES = { whole: 512 * 1024, partitioned: 16 * 1024 * 1024 };

export async function createSink(
  output: WriteOptions & { format: OutputFormat },
  {
    outputSchema,
    partitionBy,
    sectioning,
  }: { outputSchema: OutputSchema; partitionBy: Column[]; sectioning?: Sectioning },
  limits: Limits,
): Promise<Sink> {
  const { format, compression, stripeSize } = output;
  if (format === 'ndjson') return documentSink(compression === 'gzip', partitionBy.length > 0, limits);
  const options = { compression, stripeBytes: stripeSize === undefined ? undefined : bytesOf(stripeSize) };
  const notes = partitionBy.length > 0 ? { [PARTITION_NOTE]: partitionNote(partitionBy) } : undefined;
  const newWriter = () => createWriter(format, outputSchema.named, { ...options, notes, sectioning });
  return partitionBy.length > 0
    ? partitionSink(newWriter, outputSchema.columns)
    : fileSink(await newWriter(), outputSchema.columns);
}

function* into(folder: string, pieces: Iterable<Uint8Array>): Iterable<OutputChunk> {
  for (const bytes of pieces) yield { folder, bytes };
}

type WriteRows = (
  batch: Batch,
  toDense: ToDense,
  folders?: Partitioned['folders'],
) => ReturnType<SinkInput['write']>;

/** Only the columns that are written are decoded. */
function denseFeed(target: Column[], write: WriteRows): Sink['feed'] {
  return ({ columns: all, constants }, reporter) => {
    const columns = matchByName(all, target)
      .filter((at) => at >= 0)
      .sort((a, b) => a - b);
    const chosen = columns.map((at) => all[at]);
    const toDense = denseConverter(chosen, constants, target);
    return {
      columns,
      write(batch, folders) {
        reporter.refuse(batch.refused ?? []);
        return write(batch, toDense, folders);
      },
    };
  };
}

function fileSink(writer: TableWriter, target: Column[]): Sink {
  return {
    feed: denseFeed(target, (batch, toDense) => into('', writer.write(toDense(batch)))),
    end: () => into('', writer.end()),
    section: writer.section?.bind(writer),
    copy: writer.copy?.bind(writer),
  };
}

function partitionSink(newWriter: () => Promise<TableWriter>, target: Column[]): Sink {
  const shuffle = new Shuffle(target);
  return {
    feed: denseFeed(target, (batch, toDense, folders = new Map()) =>
      shuffle.add(batch, toDense, folders).then(() => []),
    ),
    async *end() {
      for (const folder of shuffle.folders) {
        const writer = await newWriter();
        for await (const rows of shuffle.rowsOf(folder)) yield* into(folder, writer.write(rows));
        yield* into(folder, writer.end());
      }
    },
    close: () => shuffle.close(),
  };
}

/** Compressed, a file is a series of gzip members, which readers take as one text. */
function documentSink(gzip: boolean, partitioned: boolean, limits: Limits): Sink {
  // A table with no rows still makes a file.
  const held = new Map<string, Uint8Array[]>(partitioned ? [] : [['', [new Uint8Array(0)]]]);
  let heldBytes = 0;
  function hold(folder: string, bytes: Uint8Array): void {
    addToGroup(held, folder, bytes);
    heldBytes += bytes.length;
  }
  function* flush(isLast = true): Iterable<OutputChunk> {
    const groups = [...held];
    held.clear();
    heldBytes = 0;
    for (const [folder, lines] of groups) {
      if (!gzip) yield* into(folder, lines);
      else if (partitioned) yield* into(folder, [gzipSync(Buffer.concat(lines))]);
      else {
        // Members end at fixed offsets. Where batches end depends on what else their thread has read.
        let rest = Buffer.concat(lines);
        for (; rest.length > BUFFER_BYTES.whole; rest = rest.subarray(BUFFER_BYTES.whole))
          yield* into(folder, [gzipSync(rest.subarray(0, BUFFER_BYTES.whole))]);
        if (isLast) yield* into(folder, [gzipSync(rest)]);
        else hold(folder, rest);
      }
    }
  }

  return {
    feed(source, reporter) {
      const encoder = createEncoder({ ...source, framing: { kind: 'ndjson' }, limits });
      return {
        columns: encoder.columns,
        *write(batch, folders) {
          const folderOf: string[] = new Array(folders ? batch.numRows : 0);
          for (const [folder, rows] of folders ?? []) for (const row of rows) folderOf[row] = folder;
          for (const chunk of encoder.encode(batch, 0)) {
            reporter.refuse(chunk.refused);
            reporter.note(
              chunk.notes.map(({ field, kind, offsets }) => ({ field, kind, count: offsets.length })),
            );
            for (const { folder, bytes } of folders ? split(chunk, folderOf) : into('', [chunk.bytes]))
              hold(folder, bytes);
            if (heldBytes >= BUFFER_BYTES[partitioned ? 'partitioned' : 'whole']) yield* flush(false);
          }
        },
      };
    },
    end: flush,
  };
}

function split({ firstRow, bytes, ends }: Chunk, folderOf: string[]): OutputChunk[] {
  const lines = new Map<string, Uint8Array[]>();
  ends.forEach((end, row) => {
    const start = ends[row - 1] ?? 0;
    if (end > start) addToGroup(lines, folderOf[firstRow + row], bytes.subarray(start, end));
  });
  return [...lines].map(([folder, some]) => ({ folder, bytes: Buffer.concat(some) }));
}
