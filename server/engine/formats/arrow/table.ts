/**
 * Arrow IPC, as a file (Feather version 2) or a stream. apache-arrow reads the metadata. Its own reader of batches is
 * not used: it holds a whole record batch, which can be the whole file, checks no offset, and lacks run ends and
 * list views. Here a range of rows is read straight from the buffers.
 */
import { Vector, type Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import { MB } from '../../../../common/units';
import { batchOf, type Batch } from '../../columns/batch';
import { append, builderLike } from '../../columns/builders/append';
import { columnsOf } from '../../columns/schema';
import type { ByteSource } from '../../stores/store';
import { check, Damage, located, refusal } from '../damage';
import { DIVISIBLE_BYTES, type Format, type Opening, type Table } from '../format';
import { cachedPass } from '../pass_cache';
import { MAX_SAMPLE_RANGES, spread, type Range } from '../sampling';
import { readArray, type ArrayContext } from './arrays';
import { arraysOf, type StoredArray } from './body';
import { indexMessages, readMessage, type Dictionaries, type FileIndex } from './messages';
import { readFields, type ArrowField } from './schema';

const BATCH = { firstRows: 1024, maxRows: 65_536, bytes: 4 * MB, maxBytes: 32 * MB };
/** How much of a compressed file a sample may read. Each place that it looks at costs a whole record batch. */
const SAMPLE_BYTES = 16 * MB;
const UNTERMINATED = 'The Arrow stream has no end marker. If its writer had not finished, rows are missing.';

class OverBudget extends Error {}

/** What is read is counted first, so that no length in a file makes it take more than `max` bytes. */
function budgetOf(max: number) {
  const budget = {
    spent: 0,
    spend(bytes: number) {
      if ((budget.spent += bytes) > max) throw new OverBudget();
    },
  };
  return budget;
}

class BatchReader {
  private rowsAtOnce = BATCH.firstRows;
  /** The latest dictionary of each field, with the messages that it was made from. */
  private readonly dictionaries = new Map<ArrowField, { offsets: number[]; entries: Vector }>();

  constructor(
    private readonly source: ByteSource,
    private readonly fields: ArrowField[],
    private readonly limits: Limits,
  ) {}

  /** `ranges` rise. */
  async *read({ batches }: FileIndex, ranges: Range[], columns?: number[]): AsyncGenerator<Batch> {
    for (const [number, { offset, firstRow, rows, dictionaries }] of batches.entries()) {
      let arrays: StoredArray[] | undefined;
      try {
        for (const [from, to] of ranges) {
          for (let row = Math.max(from - firstRow, 0), end = Math.min(to - firstRow, rows); row < end;) {
            const all = (arrays ??= await this.arraysAt(offset, this.fields));
            const batch = await this.next(columns?.map((at) => all[at]) ?? all, row, end, dictionaries);
            row += batch.numRows;
            yield batch;
          }
        }
      } catch (error) {
        if (!(error instanceof OverBudget)) throw located(error, `record batch ${number + 1}`);
        throw refusal(
          `A row or a dictionary takes more than the limit of ${this.limits.pageBytes} bytes (pageBytes).`,
        );
      }
    }
  }

  private async arraysAt(offset: number, fields: ArrowField[]): Promise<StoredArray[]> {
    const { source, limits } = this;
    return arraysOf(source, await readMessage(source, offset, limits), fields, limits);
  }

  /** As many rows as fit a batch, judged by the last one. Where they prove far larger, it tries fewer. */
  private async next(arrays: StoredArray[], from: number, end: number, known: Dictionaries): Promise<Batch> {
    for (let rows = Math.min(this.rowsAtOnce, end - from); ; rows = Math.ceil(rows / 4)) {
      const budget = budgetOf(rows > 1 ? BATCH.maxBytes : this.limits.pageBytes);
      const context = this.contextOf(budget.spend, known);
      try {
        const columns = [];
        for (const array of arrays) columns.push(await readArray(array, from, from + rows, context));
        this.rowsAtOnce = Math.min(BATCH.maxRows, Math.ceil((rows * BATCH.bytes) / (budget.spent + 1)));
        return batchOf(columns, rows);
      } catch (error) {
        if (!(error instanceof OverBudget) || rows === 1) throw error;
      }
    }
  }

  private contextOf(spend: ArrayContext['spend'], known: Dictionaries): ArrayContext {
    return { spend, dictionary: ({ id, entries }) => this.dictionary(id, entries, known) };
  }

  private async dictionary(id: bigint, field: ArrowField, known: Dictionaries): Promise<Vector> {
    const offsets = known.get(id);
    check(offsets, 'a column refers to a dictionary that is not there');
    const latest = this.dictionaries.get(field);
    if (latest?.offsets === offsets) return latest.entries;

    const context = this.contextOf(budgetOf(this.limits.pageBytes).spend, known);
    const parts: Data[] = [];
    for (const offset of offsets) {
      const [array] = await this.arraysAt(offset, [field]);
      parts.push(await readArray(array, 0, array.length, context));
    }
    const entries = new Vector([parts.length > 1 ? concat(parts, context) : parts[0]]);
    this.dictionaries.set(field, { offsets, entries });
    return entries;
  }
}

function concat(parts: Data[], { spend }: ArrayContext): Data {
  const builder = builderLike(parts[0]);
  for (const part of parts) for (let at = 0; at < part.length; at++) append(builder, part, at, spend);
  return builder.finish();
}

async function open(source: ByteSource, opening: Opening): Promise<Table> {
  const { limits } = opening;
  const index = await cachedPass(opening, () => indexMessages(source, limits));
  const { rows, batches, compressed } = index;
  const fields = readFields(index.schema, limits);
  check(fields.length > 0 || rows === 0, 'it counts rows but has no columns');
  const read = (ranges: Range[], columns?: number[]) =>
    new BatchReader(source, fields, limits).read(index, ranges, columns);
  const affordable =
    compressed && source.size > SAMPLE_BYTES
      ? Math.ceil((SAMPLE_BYTES * batches.length) / source.size) + 1
      : Infinity;
  return {
    columns: columnsOf(fields),
    rows,
    // Each reading decodes its dictionaries anew.
    divisible:
      !(compressed && source.size / batches.length > DIVISIBLE_BYTES) && !batches.at(-1)?.dictionaries.size,
    ...(index.unterminated && { notices: [UNTERMINATED] }),
    batches: ({ columns, from = 0, to = rows } = {}) => read([[from, to]], columns),
    sample: (wanted, columns) =>
      read(spread(rows, wanted, Math.min(wanted, MAX_SAMPLE_RANGES, affordable)), columns),
  };
}

export const arrowIpc: Format = {
  open: (source, opening) =>
    open(source, opening).catch((error) =>
      Promise.reject(error instanceof Damage ? located(error, 'its metadata') : error),
    ),
};
