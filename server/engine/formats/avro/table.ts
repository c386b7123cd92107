/** Avro container files. Opening walks the blocks' headers, which count their rows, and decodes nothing. */
import type { ByteSource } from '../../stores/store';
import { check, Damage, located } from '../damage';
import type { Batch } from '../../columns/batch';
import type { Format, Opening, Table } from '../format';
import { remembered, type Weighed } from '../memory';
import { spread } from '../sampling';
import { blockDecompressor } from './codecs';
import { Blocks, placeOf, readHeader, type Header } from './container';
import { RowDecoder } from './decoder';
import { Input } from './input';
import { columnsOf, readAvroSchema } from './schema';

const MARK_EVERY_BYTES = 256 * 1024;
const MARK_WEIGHT = 50;
const GLANCE_BYTES = 64 * 1024 * 1024;

/** A block's place in the file, and its first row. */
interface Mark {
  offset: number;
  row: number;
}

interface Outline extends Weighed {
  header: Header;
  marks: Mark[];
  /** Those in the blocks that were seen, and those that the whole file is taken to have. */
  seenRows: number;
  rows: number;
}

/** What a store says, such as that it is down, passes as it is. */
const inBlock = (error: unknown, offset: number) =>
  error instanceof Damage ? located(error, placeOf(offset)) : error;

async function outline(source: ByteSource, { limits, glance }: Opening): Promise<Outline> {
  const header = await readHeader(source, limits);
  // Both refuse a file, which should not take a pass over it.
  await blockDecompressor(header.codec, limits.pageBytes);
  readAvroSchema(header.schema, limits);

  const blocks = new Blocks(source, header.sync, limits);
  const marks: Mark[] = [{ offset: header.end, row: 0 }];
  let [offset, row] = [header.end, 0];
  try {
    while (offset < source.size && !(glance && offset - header.end > GLANCE_BYTES)) {
      if (offset - marks[marks.length - 1].offset >= MARK_EVERY_BYTES) marks.push({ offset, row });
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
  const bytes = header.schema.length + marks.length * MARK_WEIGHT;
  return { header, marks, seenRows: row, rows, partial, bytes };
}

async function open(source: ByteSource, opening: Opening): Promise<Table> {
  const { limits } = opening;
  const { header, marks, seenRows, rows, partial } = await remembered(opening, () =>
    outline(source, opening),
  );
  const fields = readAvroSchema(header.schema, limits);
  const decompress = await blockDecompressor(header.codec, limits.pageBytes);

  /** `ranges` rise. */
  async function* read(ranges: number[][], chosen = fields.map((_, at) => at)): AsyncGenerator<Batch> {
    const decoder = new RowDecoder(fields, chosen, limits);
    const blocks = new Blocks(source, header.sync, limits);
    let { offset, row } = marks[0];
    let mark = 0;
    // `row` is the next row of `input`, which has `left` more. The block after it starts at `next`.
    let [input, left, next] = [new Input(new Uint8Array(0)), 0, offset];
    try {
      for (const [from, to] of ranges) {
        while (marks[mark + 1]?.row <= from) mark++;
        if (marks[mark].offset >= next) [next, row, left] = [marks[mark].offset, marks[mark].row, 0];
        while (row < to && from < to) {
          if (left === 0) {
            const block = await blocks.at((offset = next));
            next = block.end;
            if (row + block.rows <= Math.max(from, row)) row += block.rows;
            else [input, left] = [new Input(decompress(await blocks.content(block))), block.rows];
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

  return {
    columns: columnsOf(fields),
    rows,
    partitionNote: header.partitionNote,
    ...(partial && { partial }),
    batches: ({ columns, from = 0, to = rows } = {}) => read([[from, Math.min(to, seenRows)]], columns),
    sample: (wanted, columns) => read(spread(seenRows, wanted), columns),
  };
}

export const avro: Format = { open };
