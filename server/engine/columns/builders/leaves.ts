/** Columns of single values. */
import * as arrow from 'apache-arrow';
import { viewOf } from '../../basics/bytes';
import { copyOver, LONG_COPY, OVERRUN } from '../../basics/words';
import { Builder, fillRun, FIRST_CAPACITY, grown, roomAfter, type BuiltColumn } from './builder';

const WORD = 2 ** 32;
/** Below this, a loop is faster than making a view to copy from. */
const SHORT_COPY = 48;

export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY) to.set(new Uint8Array(from.buffer, from.byteOffset + start, end - start), at);
  else while (start < end) to[at++] = from[start++];
}

export class NullBuilder extends Builder {
  readonly slotBytes = 1;

  protected blankTo(length: number): void {
    this.length = length;
  }

  protected take(): BuiltColumn {
    return { type: new arrow.Null() };
  }
}

export class BooleanBuilder extends Builder {
  readonly slotBytes = 1;
  private values = new Uint8Array(FIRST_CAPACITY);

  add(value: boolean): void {
    if (this.length === this.values.length) this.values = grown(this.values, this.length + 1);
    this.values[this.length++] = value ? 1 : 0;
  }

  protected blankTo(length: number): void {
    while (this.length < length) this.add(false);
  }

  protected take(): BuiltColumn {
    const values = new Uint8Array(Math.ceil(this.length / 8));
    for (let at = 0; at < this.length; at++) values[at >> 3] |= this.values[at] << (at & 7);
    return { type: new arrow.Bool(), values };
  }
}

/** Values of one width. The caller checks that each fits. */
export class FixedBuilder extends Builder {
  readonly slotBytes: number;
  private bytes: Uint8Array = new Uint8Array(0);
  private view = viewOf(this.bytes);

  constructor(private readonly type: arrow.Int | arrow.Float | arrow.FixedSizeBinary) {
    super();
    this.slotBytes = 'byteWidth' in type ? type.byteWidth : type.ArrayType.BYTES_PER_ELEMENT;
  }

  /** A safe integer, for a column of any width and sign. */
  addInteger(value: number): void {
    if (this.slotBytes === 8) return this.addWords(Math.floor(value / WORD), value);
    const at = this.next();
    if (this.slotBytes === 4) this.view.setInt32(at, value, true);
    else if (this.slotBytes === 2) this.view.setInt16(at, value, true);
    else this.bytes[at] = value;
  }

  /** The two halves of a 64-bit integer. Each is taken modulo 2^32. */
  addWords(high: number, low: number): void {
    const at = this.next();
    this.view.setInt32(at, low, true);
    this.view.setInt32(at + 4, high, true);
  }

  addBigInt(value: bigint): void {
    if (this.slotBytes < 8) return this.addInteger(Number(value));
    const at = this.next();
    this.view.setBigInt64(at, value, true);
  }

  /** For 32 or 64 bits. */
  addFloat(value: number): void {
    const at = this.next();
    if (this.slotBytes === 8) this.view.setFloat64(at, value, true);
    else this.view.setFloat32(at, value, true);
  }

  /** One value as it lies in memory. */
  addBytes(source: Uint8Array, start: number): void {
    const at = this.next();
    copyBytes(source, start, start + this.slotBytes, this.bytes, at);
  }

  protected blankTo(length: number): void {
    const end = length * this.slotBytes;
    if (end > this.bytes.length) this.use(grown(this.bytes, end));
    fillRun(this.bytes, 0, this.length * this.slotBytes, end);
    this.length = length;
  }

  protected take(): BuiltColumn {
    const { type, bytes, length, slotBytes } = this;
    const items = (length * slotBytes) / type.ArrayType.BYTES_PER_ELEMENT;
    this.use(new Uint8Array((length + (length >> 3)) * slotBytes));
    return { type, values: new type.ArrayType(bytes.buffer as ArrayBuffer, 0, items) };
  }

  private next(): number {
    const at = this.length++ * this.slotBytes;
    if (at + this.slotBytes > this.bytes.length) this.use(grown(this.bytes, at + this.slotBytes));
    return at;
  }

  private use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}

/** Values of variable length, stored as offsets. */
export abstract class SpanBuilder extends Builder {
  readonly slotBytes = 4;
  private offsets = new Int32Array(FIRST_CAPACITY);

  /** Where the last whole value ends. */
  get end(): number {
    return this.offsets[this.length];
  }

  /** Adds the value that lies between `this.end` and `end`. */
  endAt(end: number): void {
    if (this.length + 1 === this.offsets.length) this.offsets = grown(this.offsets, this.length + 2);
    this.offsets[++this.length] = end;
  }

  protected blankTo(length: number): void {
    if (length >= this.offsets.length) this.offsets = grown(this.offsets, length + 1);
    fillRun(this.offsets, this.end, this.length + 1, length + 1);
    this.length = length;
  }

  protected takeOffsets(): Int32Array {
    const offsets = this.offsets.subarray(0, this.length + 1);
    this.offsets = new Int32Array(roomAfter(this.length));
    return offsets;
  }
}

/** Strings, byte strings and wide decimals. */
export class BytesBuilder extends SpanBuilder {
  private bytes: Uint8Array = new Uint8Array(0);
  private view = viewOf(this.bytes);

  constructor(private readonly type: arrow.Utf8 | arrow.Binary = new arrow.Binary()) {
    super();
  }

  addBytes(source: Uint8Array, start = 0, end = source.length): void {
    const at = this.end;
    copyBytes(source, start, end, this.reserve(end - start), at);
    this.endAt(at + end - start);
  }

  /** As `addBytes`, but quicker, for a caller that keeps a `view` of its source. */
  addViewed(source: Uint8Array, view: DataView, start: number, end: number): void {
    if (end - start >= LONG_COPY || end + OVERRUN > source.length) return this.addBytes(source, start, end);
    const at = this.end;
    this.reserve(end - start + OVERRUN);
    copyOver(view, start, end, this.view, at);
    this.endAt(at + end - start);
  }

  /** An unscaled decimal, big-endian. */
  addBigInt(value: bigint): void {
    const bytes = (value.toString(16).length >> 1) + 1;
    const hex = BigInt.asUintN(8 * bytes, value).toString(16);
    this.addBytes(Buffer.from(hex.padStart(2 * bytes, '0'), 'hex'));
  }

  /** To write a value in place: fill up to `length` bytes of the result from `end` on, then call `endAt`. */
  reserve(length: number): Uint8Array {
    if (this.end + length > this.bytes.length) this.use(grown(this.bytes, this.end + length));
    return this.bytes;
  }

  private use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  protected take(): BuiltColumn {
    const values = this.bytes.subarray(0, this.end);
    this.use(new Uint8Array(roomAfter(this.end)));
    return { type: this.type, values, offsets: this.takeOffsets() };
  }
}
