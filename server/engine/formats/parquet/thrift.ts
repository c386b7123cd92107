/**
 * Thrift's compact protocol, read lazily: a struct only notes where its fields are. A footer of a hundred
 * megabytes therefore costs its own bytes, where parsing it into objects would exhaust the heap.
 */
import { bufferOf } from '../../basics/bytes';
import { Cursor } from '../cursor';
import { check, Damage } from '../damage';

const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID] =
  Array(14).keys();

/** Parquet's own structs nest less than half as deep, and number their fields far lower. */
const MAX_DEPTH = 20;
const MAX_FIELD_ID = 63;

/** Fields go by their numbers in parquet.thrift. One that is absent, or of another type, is `undefined`. */
export class Struct {
  private readonly bytes: Uint8Array;
  /** By field id: its position times 16, plus its type. */
  private readonly fields: number[] = [];

  /** Leaves `cursor` after the struct. */
  constructor(cursor: Cursor) {
    this.bytes = cursor.bytes;
    skipStruct(cursor, 0, this.fields);
  }

  has(id: number): boolean {
    return this.fields[id] !== undefined;
  }

  flag(id: number): boolean | undefined {
    return this.has(id) ? this.fields[id] % 16 === TRUE : undefined;
  }

  int(id: number): number | undefined {
    return this.find(id, I16, I64)?.zigzag() ?? this.find(id, BYTE)?.byte();
  }

  /** A number that must be there, and cannot be negative. */
  count(id: number, name: string): number {
    const value = this.int(id) ?? -1;
    if (value < 0 || !Number.isSafeInteger(value)) throw new Damage(`${name} is missing or impossible`);
    return value;
  }

  binary(id: number): Uint8Array | undefined {
    const cursor = this.find(id, BINARY);
    return cursor && this.bytes.subarray(cursor.skip(cursor.varint()), cursor.at);
  }

  text(id: number): string | undefined {
    const bytes = this.binary(id);
    return bytes && bufferOf(bytes).toString();
  }

  struct(id: number): Struct | undefined {
    const cursor = this.find(id, STRUCT);
    return cursor && new Struct(cursor);
  }

  structs(id: number): Generator<Struct, void> {
    return this.list(id, STRUCT, (cursor) => new Struct(cursor));
  }

  ints(id: number): Generator<number, void> {
    return this.list(id, I32, (cursor) => cursor.zigzag());
  }

  private *list<T>(id: number, type: number, read: (cursor: Cursor) => T): Generator<T, void> {
    const cursor = this.find(id, LIST);
    if (!cursor) return;
    const header = cursor.byte();
    const size = listSize(header, cursor);
    if ((header & 15) === type) for (let index = 0; index < size; index++) yield read(cursor);
  }

  private find(id: number, firstType: number, lastType = firstType): Cursor | undefined {
    const field = this.fields[id] ?? STOP;
    const type = field % 16;
    return type >= firstType && type <= lastType ? new Cursor(this.bytes, (field - type) / 16) : undefined;
  }
}

/** A list's header has its elements' type in its low half, and their number in the other unless that is large. */
const listSize = (header: number, cursor: Cursor) => (header >> 4 === 15 ? cursor.varint() : header >> 4);

function skipStruct(cursor: Cursor, depth: number, fields?: number[]): void {
  for (let id = 0, header = cursor.byte(); header !== STOP; header = cursor.byte()) {
    const type = header & 15;
    id = header >> 4 ? id + (header >> 4) : cursor.zigzag();
    if (fields && id >= 0 && id <= MAX_FIELD_ID) fields[id] = cursor.at * 16 + type;
    // A field's truth is in its header. Only in a list does it take a byte.
    if (type !== TRUE && type !== FALSE) skipValue(cursor, type, depth);
  }
}

/** Every value takes at least a byte, so a false size soon runs into the end. */
function skipValue(cursor: Cursor, type: number, depth: number): unknown {
  check(depth < MAX_DEPTH, 'the metadata nests too deeply');
  switch (type) {
    case TRUE:
    case FALSE:
    case BYTE:
      return cursor.skip(1);
    case I16:
    case I32:
    case I64:
      return cursor.varint();
    case DOUBLE:
      return cursor.skip(8);
    case UUID:
      return cursor.skip(16);
    case BINARY:
      return cursor.skip(cursor.varint());
    case STRUCT:
      return skipStruct(cursor, depth + 1);
    case LIST:
    case SET: {
      const header = cursor.byte();
      for (let left = listSize(header, cursor); left > 0; left--) skipValue(cursor, header & 15, depth + 1);
      return;
    }
    case MAP: {
      const size = cursor.varint();
      const types = size && cursor.byte();
      for (let index = 0; index < size * 2; index++) {
        skipValue(cursor, index % 2 ? types & 15 : types >> 4, depth + 1);
      }
      return;
    }
    default:
      throw new Damage('the metadata cannot be parsed');
  }
}
