/** Columns of lists and structs. Their values are added to the children first, and then closed. */
import * as arrow from 'apache-arrow';
import { sum } from '../../basics/collections';
import { batchOf, fieldsOf } from '../batch';
import { Builder, type BuiltColumn } from './builder';
import { SpanBuilder } from './leaves';

/** A map is a list of structs of key and value. */
export class ListBuilder<Items extends Builder = Builder> extends SpanBuilder {
  constructor(readonly items: Items) {
    super();
  }

  close(): void {
    this.endAt(this.items.length);
  }

  override truncate(length: number): void {
    super.truncate(length);
    this.items.truncate(this.end);
  }

  protected take(): BuiltColumn {
    const children = [this.items.finish()];
    return { type: new arrow.List(fieldsOf(children)[0]), offsets: this.takeOffsets(), children };
  }
}

export class StructBuilder extends Builder {
  readonly slotBytes: number;

  constructor(readonly children: Builder[]) {
    super();
    this.slotBytes = 1 + sum(children, ({ slotBytes }) => slotBytes);
  }

  /** A child that was given no value gets a null. */
  close(): void {
    const { children } = this;
    const length = ++this.length;
    for (let at = 0; at < children.length; at++) if (children[at].length < length) children[at].addNull();
  }

  override truncate(length: number): void {
    super.truncate(length);
    for (const child of this.children) child.truncate(Math.min(length, child.length));
  }

  /** As `finish`, for the struct whose values are rows. */
  finishBatch(): arrow.RecordBatch {
    const { children, length } = this.finish();
    return batchOf(children, length);
  }

  protected blankTo(length: number): void {
    for (const child of this.children) child.padTo(length);
    this.length = length;
  }

  protected take(): BuiltColumn {
    const children = this.children.map((child) => child.finish());
    return { type: new arrow.Struct(fieldsOf(children)), children };
  }
}

/** For structs that mostly lack members, which then cost nothing. Pad a child to `length` before it gets a value. */
export class SparseStructBuilder extends StructBuilder {
  override close(): void {
    this.length++;
  }

  protected override blankTo(length: number): void {
    this.length = length;
  }

  protected override take(): BuiltColumn {
    super.blankTo(this.length);
    return super.take();
  }
}
