/**
 * Holds a processor's records until they are loaded: pages of JSON, a footer of JSON, and the footer's length.
 * Row n is what became of the file's row n, and null where that was filtered out. The same records give the same bytes.
 */
import type { Limits } from '../../../../../common/limits';
import type { Column, ValueType } from '../../../../../common/values';
import { batchOf, type Batch } from '../../../columns/batch';
import { type StoredValue, toArrow } from '../../../columns/builders/to_arrow';
import { mapLeaves } from '../../../columns/schema';
import type { Table } from '../../../formats/format';
import type { RecordColumn } from '../../../sources/processing';
import type { ByteSource } from '../../../stores/store';
import type { Row } from './api';
import { TypeLearner } from './field_types';
import { converter } from './stored_values';

const PAGE = { rows: 1000, characters: 1024 * 1024 };
const SAMPLED_PAGES = 8;

interface Page {
  offset: number;
  bytes: number;
  first: number;
  rows: number;
}

interface Footer {
  columns: Column[];
  rows: number;
  pages: Page[];
}

/** Ids hash the file, so its footer must go on calling times and uuids text. */
const asText = (leaf: ValueType): ValueType =>
  leaf.kind === 'time' || leaf.kind === 'uuid' ? { kind: 'string' } : leaf;
const inFooter = (column: Column): Column => ({ ...column, type: mapLeaves(column.type, asText) });

export class RecordWriter {
  private readonly type: TypeLearner;
  private readonly pages: Page[] = [];
  private lines: string[] = [];
  private characters = 0;
  private offset = 0;
  private rows = 0;

  /** `columns` are those that the processor was given. */
  constructor(
    columns: Column[],
    limits: Limits,
    private readonly write: (bytes: Uint8Array) => void,
  ) {
    this.type = TypeLearner.ofRecords(columns, limits);
  }

  /** Call it with each record before the processor, which may change it, gets it. */
  given(record: Row): void {
    this.type.given(record);
  }

  add(record: Row | null): void {
    const line = JSON.stringify(this.type.store(record));
    this.characters += line.length;
    if (this.lines.push(line) === PAGE.rows || this.characters >= PAGE.characters) this.endPage();
  }

  end(): RecordColumn[] {
    if (this.lines.length > 0) this.endPage();
    const footer: Footer = { columns: this.type.columns().map(inFooter), rows: this.rows, pages: this.pages };
    const bytes = Buffer.from(`${JSON.stringify(footer)}\0\0\0\0`);
    bytes.writeUInt32LE(bytes.length - 4, bytes.length - 4);
    this.write(bytes);
    return this.type.recordColumns();
  }

  private endPage(): void {
    const bytes = Buffer.from(`[${this.lines}]`);
    this.write(bytes);
    this.pages.push({ offset: this.offset, bytes: bytes.length, first: this.rows, rows: this.lines.length });
    this.offset += bytes.length;
    this.rows += this.lines.length;
    [this.lines, this.characters] = [[], 0];
  }
}

export async function openRecords(file: ByteSource, layout?: RecordColumn[]): Promise<Table> {
  const json = async (offset: number, bytes: number) =>
    JSON.parse(new TextDecoder().decode(await file.read(offset, bytes)));
  const length = Buffer.from(await file.read(file.size - 4, 4)).readUInt32LE();
  const { columns: stored, rows, pages }: Footer = await json(file.size - 4 - length, length);
  const columns = layout?.map(({ column }) => column) ?? stored;

  async function batch(page: Page, from: number, to: number, chosen = [...columns.keys()]): Promise<Batch> {
    const all: Array<StoredValue[] | null> = await json(page.offset, page.bytes);
    const records = all.slice(Math.max(0, from - page.first), to - page.first);
    const data = chosen.map((at) => {
      const [{ type }, position] = [columns[at], layout?.[at].position ?? at];
      const convert = converter(stored[position]?.type, type);
      return toArrow(
        type,
        records.map((record) => convert(record?.[position])),
      );
    });
    const filtered = records.includes(null) ? Uint8Array.from(records, (record) => +!record) : undefined;
    return Object.assign(batchOf(data, records.length), { filtered });
  }

  return {
    columns,
    rows,
    async *batches({ columns: chosen, from = 0, to = rows } = {}) {
      for (const page of pages) {
        if (page.first < to && page.first + page.rows > from) yield await batch(page, from, to, chosen);
      }
    },
    async *sample(wanted, chosen) {
      const count = Math.min(pages.length, SAMPLED_PAGES);
      for (let n = 0; n < count; n++) {
        const page = pages[Math.floor((n * pages.length) / count)];
        yield await batch(page, 0, page.first + Math.ceil(wanted / count), chosen);
      }
    },
  };
}
