/** The second pass: rows of text to batches. */
import { typeName, type Column } from '../../../../common/values';
import { signedBigEndian } from '../../basics/exact';
import type { AvroField, AvroType } from '../avro/schema';
import { structOf, type Builder, type BytesBuilder } from '../../columns/builders';
import { refusal } from '../damage';
import type { Batch, RefusedRow } from '../../columns/batch';
import { rowText, type Decoding } from '../text/table';
import { cellWriter, type CellWriter } from './cells';
import { FieldValue } from './field';
import { rejectionOf } from './layout';
import { BARE, DOUBLED, Scanner } from './scanner';
import type { Structure } from './analyzer';
import type { SourceColumn, Typed } from './columns';
import { quote } from '../omissions';

/** Short rows of many columns take far more room as a batch than as text. */
const BATCH = { rows: 65_536, slotBytes: 8 * 1024 * 1024, textBytes: 2 * 1024 * 1024 };
const ABSENT = -1;

type Source = Pick<SourceColumn, 'position' | 'field'> & Pick<Typed, 'convention'>;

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

  constructor(
    private readonly column: Column,
    { position = ABSENT, field, convention }: Source,
    private readonly builder: Builder,
    private readonly value: FieldValue,
    private readonly quotesAll: boolean,
  ) {
    const { type } = column;
    this.position = position;
    this.field = field;
    this.isText = type.kind === 'string' || type.kind === 'bytes';
    this.put = cellWriter(type, builder, convention);
    this.symbols = field && symbolsOf(field.avroType);
    this.length = type.kind === 'bytes' ? type.length : undefined;
    this.putDefault = field && defaultWriter(field, builder);
  }

  /** Gives a reason where the row must be refused. */
  fill(row: Scanner): string | undefined {
    const { position, value } = this;
    if (position === ABSENT || position >= row.count)
      return this.putDefault?.() ? undefined : this.fillEmpty();
    if (value.find(row, position)) {
      if (this.isText ? this.putText(row) : this.put(row.bytes, value.start, value.end)) return undefined;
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
    if (row.styles[position] < DOUBLED) texts.addBytes(row.bytes, start, end);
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

export function decoding(
  { layout, quotesAll, readWith }: Structure,
  sources: Source[],
  columns: Column[],
): Decoding {
  return (chosen) => {
    const rows = structOf(chosen.map((at) => columns[at].type));
    const value = new FieldValue(readWith.nulls);
    const decoders = chosen.map(
      (at, child) => new ColumnDecoder(columns[at], sources[at], rows.children[child], value, quotesAll),
    );
    const mostRows = Math.min(BATCH.rows, Math.ceil(BATCH.slotBytes / rows.slotBytes));

    function batchOf(row: Scanner, count: number): Batch {
      const refused: RefusedRow[] = [];
      const until = row.next + BATCH.textBytes;
      while (rows.length < count && (row.next < until || rows.length === 0) && row.advance()) {
        if (row.isBlank) continue;
        let reason = rejectionOf(row, layout);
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
    }

    return function* ({ bytes, line, skip, count }) {
      const row = new Scanner(bytes, layout.dialect, line);
      for (let left = skip; left > 0 && row.advance();) if (!row.isBlank) left--;
      for (let left = count; left > 0;) {
        const batch = batchOf(row, Math.min(left, mostRows));
        if (batch.numRows === 0) throw refusal('The file changed while it was read.');
        left -= batch.numRows;
        yield batch;
      }
    };
  };
}
