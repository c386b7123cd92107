/** Rows of text to batches: in the second pass, or in the only one. */
import { typeName, type Column } from '../../../../common/values';
import { signedBigEndian } from '../../basics/exact';
import type { AvroField, AvroType } from '../avro/schema';
import { structOf, type Builder, type BytesBuilder } from '../../columns/builders';
import { refusal } from '../damage';
import type { Batch, RefusedRow } from '../../columns/batch';
import type { TakeRows } from '../text/one_pass';
import { rowText, type Decoding } from '../text/table';
import { cellWriter, type CellWriter } from './cells';
import { FieldValue } from './field';
import { rejectionOf } from './layout';
import { seeValue, type RowObserver } from './observer';
import { Scanner } from './scanner';
import { BARE, DOUBLED } from './styles';
import type { CsvStructure } from './analyzer';
import type { SourceColumn, Typed } from './columns';
import type { ValueKind } from './values';
import { quote } from '../omissions';

/** Short rows of many columns take far more room as a batch than as text. */
const BATCH = { rows: 65_536, slotBytes: 8 * 1024 * 1024, textBytes: 2 * 1024 * 1024 };
const ABSENT = -1;

type DecodedColumn = Pick<SourceColumn, 'position' | 'field' | 'stats'> & Pick<Typed, 'convention'>;

/** Fills one column. */
class ColumnDecoder {
  private readonly position: number;
  private readonly field?: AvroField;
  private readonly isText: boolean;
  private readonly put: CellWriter;
  /** What the schema asks of a text: to be one of an enum's symbols, or to have a fixed length. */
  private readonly symbols?: Set<string>;
  private readonly length?: number;
  private readonly putDefault?: () => boolean;
  /** Set where `put` takes each value from the parser that the statistics left it in. */
  private readonly parsedKind?: ValueKind;

  constructor(
    private readonly column: Column,
    { position = ABSENT, field, convention, stats }: DecodedColumn,
    private readonly builder: Builder,
    private readonly value: FieldValue,
    private readonly quotesAll: boolean,
    /** Gathers the statistics of what is filled in. */
    private readonly observed?: SourceColumn,
  ) {
    const { type } = column;
    this.position = position;
    this.field = field;
    this.isText = type.kind === 'string' || type.kind === 'bytes';
    this.parsedKind = observed && !field && !this.isText ? stats.kind : undefined;
    this.put = cellWriter(type, builder, convention, this.parsedKind !== undefined);
    this.symbols = field && symbolsOf(field.avroType);
    this.length = type.kind === 'bytes' ? type.length : undefined;
    this.putDefault = field && defaultWriter(field, builder);
  }

  /** Gives a reason where the row must be refused. */
  fill(row: Scanner): string | undefined {
    const { position, value, observed, parsedKind } = this;
    if (position === ABSENT || position >= row.count)
      return this.putDefault?.() ? undefined : this.fillEmpty();
    if (value.find(row, position)) {
      const isOfKind = observed !== undefined && seeValue(observed, row, position, value);
      const mayFit = parsedKind === undefined || (isOfKind && observed.stats.kind === parsedKind);
      if (this.isText ? this.putText(row) : mayFit && this.put(row.bytes, value.start, value.end))
        return undefined;
      const type = this.symbols ? 'enum' : typeName(this.column.type);
      return `The value of ${quote(this.column.name)} does not fit its type, ${type}.`;
    }
    const isWritten =
      row.ends[position] > row.starts[position] || (row.styles[position] !== BARE && !this.quotesAll);
    const isRequired = this.field?.nullable === false && !this.putDefault;
    if (this.isText && !value.isNull && (isWritten || isRequired) && this.isAnyText)
      return void this.putText(row);
    return this.fillEmpty();
  }

  private get isAnyText(): boolean {
    return this.symbols === undefined && this.length === undefined;
  }

  private fillEmpty(): string | undefined {
    if (this.field?.nullable !== false) return void this.builder.addNull();
    return this.putDefault?.()
      ? undefined
      : `${quote(this.column.name)} has no value, and the schema requires one.`;
  }

  private putText(row: Scanner): boolean {
    const { position, symbols, length } = this;
    const texts = this.builder as BytesBuilder;
    const start = row.starts[position];
    const end = row.ends[position];
    const before = texts.end;
    if (row.styles[position] < DOUBLED) texts.addViewed(row.bytes, row.view, start, end);
    else texts.endAt(row.unescape(position, texts.reserve(end - start), before));
    if (symbols) return symbols.has(row.bytes.toString('utf8', start, end));
    return length === undefined || texts.end - before === length;
  }
}

function symbolsOf(avroType: AvroType): Set<string> | undefined {
  if (avroType.avro === 'union') return avroType.branches.map(symbolsOf).find(Boolean);
  return avroType.avro === 'enum' ? new Set(avroType.symbols) : undefined;
}

/** A default is written as Avro stores it: a date as a count of days, bytes as one character each. */
function defaultWriter(
  { name, type, default: given }: AvroField,
  builder: Builder,
): (() => boolean) | undefined {
  if (given === undefined || given === null) return undefined;
  const isBytes = type.kind === 'bytes' || type.kind === 'decimal';
  let bytes = Buffer.from(String(given), isBytes ? 'latin1' : 'utf8');
  if (type.kind === 'string' || type.kind === 'bytes')
    return () => ((builder as BytesBuilder).addBytes(bytes), true);
  if (type.kind === 'decimal' && typeof given === 'string')
    bytes = Buffer.from(`${signedBigEndian(bytes)}e${-type.scale}`);
  const put = cellWriter(type.kind === 'date' ? { kind: 'integer', bits: 32, signed: true } : type, builder);
  return () => {
    if (!put(bytes, 0, bytes.length))
      throw refusal(`The schema's default for ${quote(name)} does not fit its type.`);
    return true;
  };
}

/** Gives a function that makes a batch of up to `count` of the rows that start before `until`. */
function batcher(
  { layout, quotesAll, readWith }: CsvStructure,
  sources: DecodedColumn[],
  columns: Column[],
  chosen: number[],
  observer?: RowObserver<CsvStructure>,
) {
  const rows = structOf(chosen.map((at) => columns[at].type));
  const value = observer?.value ?? new FieldValue(readWith.nulls);
  const decoders = chosen.map(
    (at, child) =>
      new ColumnDecoder(
        columns[at],
        sources[at],
        rows.children[child],
        value,
        quotesAll,
        observer?.columns[at],
      ),
  );
  const decoded = new Set(chosen.map((at) => observer?.columns[at]));
  const others = observer?.watched.filter((column) => !decoded.has(column)) ?? [];
  const mostRows = Math.min(BATCH.rows, Math.ceil(BATCH.slotBytes / rows.slotBytes));

  return (row: Scanner, count: number, until: number): Batch => {
    const refused: RefusedRow[] = [];
    const most = Math.min(count, mostRows);
    const full = row.next + BATCH.textBytes;
    while (
      rows.length < most &&
      row.next < until &&
      (row.next < full || rows.length === 0) &&
      row.advance()
    ) {
      if (row.isBlank) {
        observer?.seeBlank(row);
        continue;
      }
      let reason = observer ? observer.see(row) : rejectionOf(row, layout);
      if (others.length > 0) observer?.seeValues(row, others);
      for (let at = 0; reason === undefined && at < decoders.length; at++) reason = decoders[at].fill(row);
      if (reason !== undefined) {
        rows.truncate(rows.length);
        refused.push({
          offset: rows.length,
          reason,
          line: row.line,
          text: rowText(row.bytes, row.start, row.end),
        });
      }
      rows.close();
    }
    return Object.assign(rows.finishBatch(), refused.length > 0 && { refused });
  };
}

export function decoding(structure: CsvStructure, sources: DecodedColumn[], columns: Column[]): Decoding {
  return (chosen) => {
    const batchOf = batcher(structure, sources, columns, chosen);
    return function* ({ bytes, line, skip, count }) {
      const row = new Scanner(bytes, structure.layout.dialect, line);
      for (let left = skip; left > 0 && row.advance();) if (!row.isBlank) left--;
      for (let left = count; left > 0;) {
        const batch = batchOf(row, left, bytes.length);
        if (batch.numRows === 0) throw refusal('The file changed while it was read.');
        left -= batch.numRows;
        yield batch;
      }
    };
  };
}

export function observedDecoding(
  structure: CsvStructure,
  sources: DecodedColumn[],
  columns: Column[],
  chosen: number[],
  observer: RowObserver<CsvStructure>,
): TakeRows {
  const batchOf = batcher(structure, sources, columns, chosen, observer);
  return (bytes, { line, last, until }) => {
    const row = new Scanner(bytes, structure.layout.dialect, line, last);
    const batch = batchOf(row, BATCH.rows, Math.min(until, bytes.length));
    observer.warnings.leaveBytes();
    return { batch, length: row.next, lines: row.nextLine - line };
  };
}
