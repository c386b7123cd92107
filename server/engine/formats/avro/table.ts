/** Avro container files. Opening walks the blocks' headers, which count their rows, and decodes nothing. */
import type { ByteSource } from '../../stores/store';
import { check, Damage, located } from '../damage';
import type { Batch } from '../../columns/batch';
import { DIVISIBLE_BYTES, type Format, type Opening, type Table } from '../format';
import { cachedPass, type Cacheable } from '../pass_cache';
import { PARTITION_NOTE } from '../partition_types';
import { spread } from '../sampling';
import { withSparkCalendar } from '../spark_calendar';
import { blockDecompressor } from './codecs';
import { Blocks, placeOf, readHeader, type Header } from './container';
import { columnsOf, keysOf } from '../../columns/schema';
import { RowDecoder } from './decoder';
import { AvroCursor } from './cursor';
import { readAvroSchema } from './schema';

const CHECKPOINT_EVERY_BYTES = 256 * 1024;
const CHECKPOINT_BYTES = 50;
const GLANCE_BYTES = 64 * 1024 * 1024;

/** A block's place in the file, and its first row. */
interface Checkpoint {
  offset: number;
  row: number;
}

interface BlockIndex extends Cacheable {
  header: Header;
  checkpoints: Checkpoint[];
  /** Those in the blocks that were seen, and those that the whole file is taken to have. */
  seenRows: number;
  rows: number;
}

/** A store's errors, such as an outage, are passed on unchanged. */
const inBlock = (error: unknown, offset: number) =>
  error instanceof Damage ? located(error, placeOf(offset)) : error;

async function indexBlocks(source: ByteSource, { limits, glance }: Opening): Promise<BlockIndex> {
  const header = await readHeader(source, limits);
  // Fail on a bad codec or schema before walking the whole file.
  await blockDecompressor(header.codec, limits.pageBytes);
  readAvroSchema(header.schema, limits);

  const blocks = new Blocks(source, header.sync, limits);
  const checkpoints: Checkpoint[] = [{ offset: header.end, row: 0 }];
  let [offset, row] = [header.end, 0];
  try {
    while (offset < source.size && !(glance && offset - header.end > GLANCE_BYTES)) {
      if (offset - checkpoints[checkpoints.length - 1].offset >= CHECKPOINT_EVERY_BYTES)
        checkpoints.push({ offset, row });
      const block = await blocks.at(offset);
      await blocks.checkEnd(block);
      row += block.rows;
      offset = block.end;
    }
  } catch (error) {
    throw inBlock(error, offset);
  }
  const partial = offset < source.size;
  const rows = partial ? Math.round((row * (source.size - header.end)) / (offset - header.end)) : row;
  const bytes = header.schema.length + checkpoints.length * CHECKPOINT_BYTES;
  return { header, checkpoints, seenRows: row, rows, partial, bytes };
}

async function open(source: ByteSource, opening: Opening): Promise<Table> {
  const { limits } = opening;
  const { header, checkpoints, seenRows, rows, partial } = await cachedPass(opening, () =>
    indexBlocks(source, opening),
  );
  const fields = readAvroSchema(header.schema, limits);
  const columns = columnsOf(fields);
  const omitted = opening.omissions?.columns(columns);
  const omittedPaths = new Set(
    omitted && [...keysOf(columns)].flatMap(([address, path]) => (omitted.has(address) ? path : [])),
  );
  const decompress = await blockDecompressor(header.codec, limits.pageBytes);

  /** `ranges` rise. */
  async function* read(ranges: number[][], chosen = fields.map((_, at) => at)): AsyncGenerator<Batch> {
    const decoder = new RowDecoder(fields, chosen, limits, omittedPaths);
    const blocks = new Blocks(source, header.sync, limits);
    let { offset, row } = checkpoints[0];
    let checkpoint = 0;
    // `row` is the next row of `input`, which has `left` more. The block after it starts at `next`.
    let [input, left, next] = [new AvroCursor(new Uint8Array(0)), 0, offset];
    try {
      for (const [from, to] of ranges) {
        while (checkpoints[checkpoint + 1]?.row <= from) checkpoint++;
        if (checkpoints[checkpoint].offset >= next)
          [next, row, left] = [checkpoints[checkpoint].offset, checkpoints[checkpoint].row, 0];
        while (row < to && from < to) {
          if (left === 0) {
            const block = await blocks.at((offset = next));
            next = block.end;
            if (row + block.rows <= Math.max(from, row)) row += block.rows;
            else [input, left] = [new AvroCursor(decompress(await blocks.content(block))), block.rows];
            continue;
          }
          if (row++ < from) decoder.skipRow(input);
          else decoder.addRow(input);
          if (--left === 0) check(input.at === input.bytes.length, 'it holds more than its rows');
          if (decoder.rows.full) yield decoder.rows.finish();
        }
      }
    } catch (error) {
      throw inBlock(error, offset);
    }
    if (decoder.rows.length > 0) yield decoder.rows.finish();
  }

  const table: Table = {
    columns,
    rows,
    divisible: source.size / checkpoints.length < DIVISIBLE_BYTES,
    partitionNote: header.metadata.get(PARTITION_NOTE),
    ...(partial && { partial }),
    batches: ({ columns, from = 0, to = rows } = {}) => read([[from, Math.min(to, seenRows)]], columns),
    sample: (wanted, columns) => read(spread(seenRows, wanted), columns),
  };
  return withSparkCalendar(table, (key) => header.metadata.get(key));
}

export const avro: Format = { open };
