/** One stripe: a row index for each column, then their streams, then a footer. */
import { sum } from '../../basics/collections';
import { NO_VALUES, type DenseColumn, type DenseBatch } from '../../columns/dense/column';
import type { Compress } from '../writing/compressors';
import { lengthOf, STRIDE } from '../writing/grouped_writer';
import { directEncoding, encoderFor, type StreamEncoder } from './encoders';
import { encode, packed, type Message } from './protobuf';
import { OrcStatistics } from './statistics';
import { BitStream, blocksOf, STREAM, type Stream } from './streams';
import { toStored, type OrcField } from './types';

/** About what a column's entry in the row index takes, until its stripe is closed. */
const ENTRY_BYTES = 100;

class StripeColumn {
  readonly statistics: OrcStatistics;
  private readonly present: BitStream;
  private readonly encoder: StreamEncoder;
  private readonly strides: OrcStatistics[] = [];

  constructor(
    readonly field: OrcField,
    private readonly compress: Compress | undefined,
  ) {
    this.statistics = new OrcStatistics(field.type);
    this.present = new BitStream(STREAM.present, compress);
    this.encoder = encoderFor(field, compress);
  }

  private get streams(): Stream[] {
    return [this.present, ...this.encoder.streams];
  }

  get heldBytes(): number {
    return (
      sum([this.encoder, ...this.streams], ({ heldBytes = 0 }) => heldBytes) +
      ENTRY_BYTES * this.strides.length
    );
  }

  startStride(): void {
    if (this.strides.length > 0) this.encoder.drain?.();
    for (const stream of this.streams) stream.mark();
    this.strides.push(new OrcStatistics(this.field.type));
  }

  add(dense: DenseColumn): void {
    const values = toStored(this.field, dense);
    this.present.add(values.present ?? new Uint8Array(values.length).fill(1));
    this.encoder.add(values);
    this.strides[this.strides.length - 1].add(values);
    for (const stream of this.streams) stream.settle();
  }

  close(): { index: StoredStream; data: StoredStream[]; encoding: Message } {
    const { encoder, strides, statistics } = this;
    encoder.drain?.();
    for (const stride of strides) statistics.merge(stride);
    const indexed = statistics.hasNull ? this.streams : encoder.streams;
    const entries = strides.map(({ message }, at) => ({
      1: packed(indexed.flatMap(({ marks }) => marks[at])),
      2: message,
    }));
    const { encoding, streams } = encoder.close?.() ?? { encoding: directEncoding(indexed), streams: [] };
    const column = this.field.id;
    return {
      index: { kind: STREAM.rowIndex, column, blocks: blocksOf(encode({ 1: entries }), this.compress) },
      data: [...indexed, ...streams].map((stream) => ({ kind: stream.kind, column, blocks: stream.close() })),
      encoding,
    };
  }
}

interface StoredStream {
  kind: number;
  column: number;
  blocks: Uint8Array[];
}

export class Stripe {
  /** By id. */
  private readonly columns: StripeColumn[];
  private rows = 0;

  constructor(
    fields: OrcField[],
    private readonly compress: Compress | undefined,
  ) {
    this.columns = fields.map((field) => new StripeColumn(field, compress));
  }

  get heldBytes(): number {
    return sum(this.columns, ({ heldBytes }) => heldBytes);
  }

  add({ rows, columns }: DenseBatch): void {
    if (this.rows % STRIDE === 0) for (const column of this.columns) column.startStride();
    this.rows += rows;
    this.addTo(this.columns[0], { ...NO_VALUES, length: rows, count: rows, children: columns });
  }

  private addTo(column: StripeColumn, dense: DenseColumn): void {
    column.add(dense);
    column.field.children.forEach(({ id }, at) => this.addTo(this.columns[id], dense.children[at]));
  }

  close() {
    const closed = this.columns.map((column) => column.close());
    const [indexes, streams] = [closed.map(({ index }) => index), closed.flatMap(({ data }) => data)];
    const footer = encode({
      1: [...indexes, ...streams].map(({ kind, column, blocks }) => ({
        1: kind,
        2: column,
        3: lengthOf(blocks),
      })),
      2: closed.map(({ encoding }) => encoding),
      // The zone of timestamps that have none. With no daylight saving, it can spell every one of them.
      3: 'GMT',
    });
    return {
      sections: [
        ...[indexes, streams].map((all) => all.flatMap(({ blocks }) => blocks)),
        blocksOf(footer, this.compress),
      ],
      statistics: this.columns.map(({ statistics }) => statistics),
    };
  }
}
