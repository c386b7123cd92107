/** Reads a range of a stored array into a layout that `Table` allows, and checks every offset and key on the way. */
import * as arrow from 'apache-arrow';
import { viewAs, viewOf } from '../../basics/bytes';
import { bitAt } from '../../columns/arrow_data';
import { fieldsOf } from '../../columns/batch';
import { BytesBuilder, ListBuilder, StructBuilder, type Builder } from '../../columns/builders';
import { append, builderLike } from '../../columns/builders/append';
import { check } from '../damage';
import type { BufferReader, StoredArray } from './body';
import { aligned } from './fixed_width';
import type { ArrowField } from './schema';

export interface ArrayContext {
  /** Told of bytes before they are taken. It throws when there are too many. */
  spend(bytes: number): void;
  dictionary(field: ArrowField & { layout: 'dictionary' }): Promise<arrow.Vector>;
}

const VIEW_BYTES = 16;
const INLINE_BYTES = 12;
/** Values of views are read in one piece unless that would bring this much more than they need. */
const MAX_GAP_BYTES = 1024 * 1024;
const BAD_OFFSETS = 'its offsets are out of order';

export function readArray(
  array: StoredArray,
  from: number,
  to: number,
  context: ArrayContext,
): Promise<arrow.Data> {
  check(from >= 0 && from <= to && to <= array.length, 'an array is shorter than its parent needs');
  context.spend(to - from);
  return new RangeReader(array, from, to - from, context).read();
}

class RangeReader {
  private validity?: Uint8Array;
  private nulls = 0;
  private readonly isValid = (index: number) => !this.validity || bitAt(this.validity, index);

  constructor(
    private readonly array: StoredArray,
    private readonly from: number,
    private readonly count: number,
    private readonly context: ArrayContext,
  ) {}

  async read(): Promise<arrow.Data> {
    const { array, from, count, context } = this;
    const { field, buffers, children } = array;
    if (array.validity) {
      this.validity = await this.bits(array.validity);
      for (let at = 0; at < count; at++) this.nulls += +!bitAt(this.validity, at);
    }
    switch (field.layout) {
      case 'null':
        return new arrow.Data(new arrow.Null(), 0, count, count);
      case 'bits':
        return this.data(new arrow.Bool(), undefined, await this.bits(buffers[0]));
      case 'fixed': {
        const bytes = await this.items(buffers[0], field.values.width);
        const { type, valueOffsets, values } = field.values.decode(bytes, count, this.isValid);
        return this.data(type, valueOffsets, values);
      }
      case 'bytes': {
        const { offsets, start, length } = await this.offsets(field.large);
        context.spend(length);
        return this.data(new arrow.Binary(), offsets, await buffers[1](start, length));
      }
      case 'list': {
        const { offsets, start, length } = await this.offsets(field.large);
        return this.list(offsets, await readArray(children[0], start, start + length, context));
      }
      case 'fixed_list': {
        const items = await readArray(children[0], from * field.size, (from + count) * field.size, context);
        return this.list(
          new Int32Array(count + 1).map((_, at) => at * field.size),
          items,
        );
      }
      case 'struct': {
        const members = [];
        for (const child of children) members.push(await readArray(child, from, from + count, context));
        return this.data(new arrow.Struct(fieldsOf(members)), undefined, undefined, members);
      }
      case 'dictionary':
        return this.keyed(
          await context.dictionary(field),
          await this.integers(buffers[0], field.keyWidth, field.signed),
        );
      case 'views':
        return this.views();
      case 'list_view':
        return this.listViews(field.large ? 8 : 4);
      case 'run_ends':
        return this.runs();
      default:
        return this.union(field.typeIds);
    }
  }

  private data(
    type: arrow.DataType,
    offsets?: Int32Array,
    values?: ArrayBufferView,
    children?: arrow.Data[],
    dictionary?: arrow.Vector,
  ) {
    const { count, nulls, validity } = this;
    return new arrow.Data(
      type,
      0,
      count,
      nulls,
      [offsets, values, nulls > 0 ? validity : undefined],
      children,
      dictionary,
    );
  }

  private list(offsets: Int32Array, items: arrow.Data): arrow.Data {
    return this.data(new arrow.List(fieldsOf([items])[0]), offsets, undefined, [items]);
  }

  /** Shifted, so that the range's first bit is bit 0. */
  private async bits(buffer: BufferReader): Promise<Uint8Array> {
    const [first, shift] = [Math.floor(this.from / 8), this.from % 8];
    const bytes = await buffer(first, this.count && Math.ceil((shift + this.count) / 8));
    return shift === 0 ? bytes : bytes.map((byte, at) => (byte >> shift) | (bytes[at + 1] << (8 - shift)));
  }

  private items(buffer: BufferReader, width: number, count = this.count): Promise<Uint8Array> {
    this.context.spend(count * width);
    return buffer(this.from * width, count * width);
  }

  private async integers(
    buffer: BufferReader,
    width: number,
    signed = true,
    count = this.count,
  ): Promise<ArrayLike<number>> {
    const bytes = aligned(await this.items(buffer, width, count), width);
    if (width === 1) return signed ? viewAs(Int8Array, bytes) : bytes;
    if (width === 2) return signed ? viewAs(Int16Array, bytes) : viewAs(Uint16Array, bytes);
    const words = viewAs(Int32Array, bytes);
    if (width === 4) return words;
    const numbers = new Float64Array(count);
    for (let at = 0; at < count; at++) numbers[at] = words[2 * at + 1] * 2 ** 32 + (words[2 * at] >>> 0);
    return numbers;
  }

  /** Counted from 0, with the part of the values or items that they cover. */
  private async offsets(large: boolean): Promise<{ offsets: Int32Array; start: number; length: number }> {
    const { count } = this;
    const offsets = new Int32Array(count + 1);
    // An empty array may have no offsets at all.
    if (count === 0) return { offsets, start: 0, length: 0 };
    const stored = await this.integers(this.array.buffers[0], large ? 8 : 4, true, count + 1);
    const start = stored[0];
    for (let at = 1; at <= count; at++) {
      check(stored[at] >= stored[at - 1], BAD_OFFSETS);
      offsets[at] = stored[at] - start;
    }
    return { offsets, start, length: stored[count] - start };
  }

  /** Calls `add` for each value that is not null. */
  private build<Into extends Builder>(
    builder: Into,
    add: (builder: Into, index: number) => void,
  ): arrow.Data {
    for (let at = 0; at < this.count; at++) {
      if (this.isValid(at)) add(builder, at);
      else builder.addNull();
    }
    return builder.finish();
  }

  private keyed(dictionary: arrow.Vector, stored: ArrayLike<number>): arrow.Data {
    const [entries] = dictionary.data;
    const keys = new Int32Array(this.count);
    for (let at = 0; at < keys.length; at++) {
      if (!this.isValid(at)) continue;
      check(stored[at] >= 0 && stored[at] < entries.length, 'a dictionary key is out of range');
      keys[at] = stored[at];
    }
    const isLeaf =
      entries.children.length === 0 && !arrow.DataType.isStruct(entries.type) && !entries.dictionary;
    if (isLeaf && entries.length > 0 && entries.nullCount === 0)
      return this.data(
        new arrow.Dictionary(entries.type, new arrow.Int32()),
        undefined,
        keys,
        [],
        dictionary,
      );
    return this.build(builderLike(entries), (builder, at) =>
      append(builder, entries, keys[at], this.context.spend),
    );
  }

  /** A view is a length, and then the value itself or its prefix, buffer and offset. */
  private async views(): Promise<arrow.Data> {
    const [first, ...buffers] = this.array.buffers;
    const bytes = await this.items(first, VIEW_BYTES);
    const view = viewOf(bytes);
    const word = (index: number, position: number) => view.getUint32(VIEW_BYTES * index + 4 * position, true);
    const spans = new Map<number, Extent>();
    for (let at = 0; at < this.count; at++) {
      if (!this.isValid(at) || word(at, 0) <= INLINE_BYTES) continue;
      check(word(at, 2) < buffers.length, 'a view refers to a buffer that is not there');
      this.context.spend(word(at, 0));
      spans.set(word(at, 2), (spans.get(word(at, 2)) ?? new Extent()).include(word(at, 3), word(at, 0)));
    }
    const pieces = new Map<number, Uint8Array>();
    for (const [index, { start, end, used }] of spans) {
      if (end - start <= used + MAX_GAP_BYTES) pieces.set(index, await buffers[index](start, end - start));
    }
    const builder = new BytesBuilder();
    for (let at = 0; at < this.count; at++) {
      const [length, index, offset] = [word(at, 0), word(at, 2), word(at, 3)];
      const piece = pieces.get(index);
      if (!this.isValid(at)) builder.addNull();
      else if (length <= INLINE_BYTES)
        builder.addBytes(bytes, VIEW_BYTES * at + 4, VIEW_BYTES * at + 4 + length);
      else if (!piece) builder.addBytes(await buffers[index](offset, length));
      else {
        const start = offset - (spans.get(index) as Extent).start;
        builder.addBytes(piece, start, start + length);
      }
    }
    return builder.finish();
  }

  private readSpan(array: StoredArray, { start, end }: Extent): Promise<arrow.Data> {
    return start < end ? readArray(array, start, end, this.context) : readArray(array, 0, 0, this.context);
  }

  private async listViews(width: number): Promise<arrow.Data> {
    const { buffers, children } = this.array;
    const [starts, sizes] = [await this.integers(buffers[0], width), await this.integers(buffers[1], width)];
    const span = new Extent();
    for (let at = 0; at < this.count; at++)
      if (this.isValid(at) && sizes[at] > 0) span.include(starts[at], sizes[at]);
    const items = await this.readSpan(children[0], span);
    return this.build(new ListBuilder(builderLike(items)), (list, at) => {
      check(sizes[at] >= 0, BAD_OFFSETS);
      for (let n = 0; n < sizes[at]; n++)
        append(list.items, items, starts[at] + n - span.start, this.context.spend);
      list.close();
    });
  }

  private async union(typeIds: number[]): Promise<arrow.Data> {
    const { buffers, children } = this.array;
    const chosen = Array.from(await this.integers(buffers[0], 1), (id) => typeIds.indexOf(id));
    check(!chosen.includes(-1), 'a union has a value that its schema lacks');
    const positions = buffers[1] ? await this.integers(buffers[1], 4) : chosen.map((_, at) => this.from + at);
    const spans = children.map(() => new Extent());
    chosen.forEach((member, at) => this.isValid(at) && spans[member].include(positions[at], 1));
    const members: arrow.Data[] = [];
    for (const [at, child] of children.entries()) members.push(await this.readSpan(child, spans[at]));
    return this.build(new StructBuilder(members.map(builderLike)), (struct, at) => {
      const [member, index] = [members[chosen[at]], positions[at] - spans[chosen[at]].start];
      this.context.spend(struct.slotBytes);
      if (arrow.DataType.isNull(member.type) || !member.getValid(index)) return struct.addNull();
      append(struct.children[chosen[at]], member, index, this.context.spend);
      struct.close();
    });
  }

  private async runs(): Promise<arrow.Data> {
    const { from, count, context } = this;
    const [ends, values] = this.array.children;
    const endsOf = async (start: number, end: number) =>
      Array.from<number | bigint, number>((await readArray(ends, start, end, context)).values, Number);
    // The first run that ends after `from`.
    let first = 0;
    for (let last = ends.length; first < last;) {
      const middle = Math.floor((first + last) / 2);
      if ((await endsOf(middle, middle + 1))[0] > from) last = middle;
      else first = middle + 1;
    }
    const runEnds = await endsOf(first, Math.min(ends.length, first + count));
    const used = count && runEnds.findIndex((end) => end >= from + count) + 1;
    check(count === 0 || used > 0, 'its runs end early');
    const runValues = await readArray(values, first, first + used, context);
    let run = 0;
    return this.build(builderLike(runValues), (builder, at) => {
      while (runEnds[run] <= from + at) run++;
      append(builder, runValues, run, context.spend);
    });
  }
}

/** The smallest range that holds some others, and how much of it they use. */
class Extent {
  start = Infinity;
  end = -Infinity;
  used = 0;

  include(start: number, length: number): this {
    this.start = Math.min(this.start, start);
    this.end = Math.max(this.end, start + length);
    this.used += length;
    return this;
  }
}
