/** The rows of an analyzed text file. A format only turns a block into batches. */
import type { Column } from '../../../../common/values';
import { sum } from '../../basics/collections';
import type { ByteSource } from '../../stores/store';
import type { Batch } from '../../columns/batch';
import type { Opening, Table } from '../format';
import { type Range, spread } from '../sampling';
import type { TextBlock, Analysis } from './analysis';
import { Text } from './text';

/** Whole rows in proven UTF-8, of which `count` are wanted after the first `skip`. */
export interface BlockRows {
  bytes: Buffer;
  /** The line on which `bytes` start. */
  line: number;
  skip: number;
  count: number;
}

/** Given rising positions of columns, makes what decodes them. It serves one reading, block after block. */
export type Decoding = (columns: number[]) => (rows: BlockRows) => Iterable<Batch>;

/** The first 1,000 characters of a rejected row. */
export const rowText = (bytes: Buffer, start: number, end: number) =>
  bytes.toString('utf8', start, Math.min(end, start + 4000)).slice(0, 1000);

export function textTable(
  source: ByteSource,
  opening: Opening,
  { rows, partial, blocks, sampleBlocks, readWith }: Analysis<unknown>,
  columns: Column[],
  decoding: Decoding,
): Table {
  /** `ranges` rise, and count the rows of `within` as if nothing lay between those blocks. */
  async function* read(within: TextBlock[], ranges: Range[], chosen = columns.map((_, at) => at)) {
    const decode = decoding(chosen);
    let text: Text | undefined;
    async function bytesOf({ offset, length }: TextBlock): Promise<Buffer> {
      text ??= await Text.open(source, opening, 'use');
      await text.skip(offset - text.offset);
      return text.peek(length);
    }
    try {
      let first = 0;
      for (const block of within) {
        for (const [from, to] of ranges) {
          const skip = Math.max(0, from - first);
          const count = Math.min(block.rows, to - first) - skip;
          if (count > 0)
            yield* decode({ bytes: block.bytes ?? (await bytesOf(block)), line: block.line, skip, count });
        }
        first += block.rows;
      }
    } finally {
      await text?.close();
    }
  }

  return {
    columns,
    rows,
    ...(partial && { partial }),
    readWith,
    batches: ({ columns: chosen, from = 0, to = rows } = {}) => read(blocks, [[from, to]], chosen),
    sample(wanted, chosen) {
      const within = rows <= wanted ? blocks : sampleBlocks;
      const total = sum(within, (block) => block.rows);
      return read(within, spread(total, wanted), chosen);
    },
  };
}
