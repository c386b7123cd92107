/** As much of Protocol Buffers as ORC's footers need. */
import { ByteBuffer } from '../writing/byte_buffer';

/**
 * By field number, as in orc_proto.proto. A number is unsigned, a bigint is a `sint`, a Float64Array holds one
 * `double`, a Uint8Array is a string or a message that is encoded already, and an array repeats its field.
 */
export interface Message {
  [field: number]: ProtoValue | ProtoValue[] | undefined;
}

type ProtoValue = number | boolean | bigint | string | Float64Array | Uint8Array | Message;

const [VARINT, FIXED_64, DELIMITED] = [0, 1, 2];

export function encode(message: Message): Uint8Array {
  const sink = new ByteBuffer();
  for (const [field, values] of Object.entries(message)) {
    for (const value of [values ?? []].flat()) writeField(sink, Number(field), value);
  }
  return sink.written;
}

/** A repeated field of unsigned numbers. */
export function packed(numbers: number[]): Uint8Array | undefined {
  const sink = new ByteBuffer();
  for (const number of numbers) writeNumber(sink, number);
  return numbers.length > 0 ? sink.written : undefined;
}

function writeNumber(sink: ByteBuffer, number: number): void {
  sink.varint(number | 0, Math.floor(number / 2 ** 32));
}

function writeField(sink: ByteBuffer, field: number, value: ProtoValue): void {
  const tag = (wireType: number) => sink.varint((field << 3) | wireType);
  if (typeof value === 'number' || typeof value === 'boolean') {
    tag(VARINT);
    writeNumber(sink, Number(value));
  } else if (typeof value === 'bigint') {
    const folded = (value << 1n) ^ (value >> 63n);
    tag(VARINT);
    sink.varint(Number(folded & 0xffffffffn), Number(folded >> 32n));
  } else if (value instanceof Float64Array) {
    tag(FIXED_64);
    sink.append(value);
  } else {
    const bytes =
      typeof value === 'string' ? Buffer.from(value) : ArrayBuffer.isView(value) ? value : encode(value);
    tag(DELIMITED);
    sink.varint(bytes.byteLength);
    sink.append(bytes);
  }
}
