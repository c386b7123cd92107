/** Reads Arrow's columns from their buffers, without its vectors. */
import type { Data } from 'apache-arrow';
import { bufferOf, viewAs } from '../basics/bytes';

/** Arrow's `Type` values. They are repeated here to avoid loading the library. */
export const ArrowType = { Dictionary: -1, Null: 1, Decimal: 7, FixedSizeBinary: 15 } as const;

/** Which values of a column are not null. */
export class Validity {
  private readonly bitmap: Uint8Array | undefined;
  private readonly offset: number;

  constructor(data: Data) {
    const allNull = data.typeId === ArrowType.Null;
    this.offset = allNull ? 0 : data.offset;
    if (allNull) this.bitmap = new Uint8Array((data.length + 7) >> 3);
    else this.bitmap = data.nullCount > 0 ? data.nullBitmap : undefined;
  }

  has(index: number): boolean {
    return this.bitmap === undefined || bitAt(this.bitmap, this.offset + index);
  }
}

export function bitAt(bitmap: Uint8Array, position: number): boolean {
  return (bitmap[position >> 3] & (1 << (position & 7))) !== 0;
}

/** The values as 32-bit words, the lowest of each value first, which avoids a BigInt for each. */
export function wordsOf({ values }: Data): Int32Array {
  return viewAs(Int32Array, values);
}

export function isWide({ values }: Data): boolean {
  return values.BYTES_PER_ELEMENT === 8;
}

/** Byte strings of any layout: value `i` runs from `offsets[i]` to `offsets[i + 1]`. */
export function spansOf(data: Data): { bytes: Buffer; offsets: Int32Array } {
  const bytes = bufferOf(data.values);
  if (data.typeId !== ArrowType.FixedSizeBinary) return { bytes, offsets: data.valueOffsets };
  const offsets = new Int32Array(data.length + 1);
  for (let i = 1; i <= data.length; i++) offsets[i] = i * data.stride;
  return { bytes, offsets };
}
