/** Views of the same memory. Nothing is copied. */

export function viewOf({ buffer, byteOffset, byteLength }: ArrayBufferView): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

export function bufferOf(bytes: ArrayBufferView): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

interface ArrayClass<View> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View;
  BYTES_PER_ELEMENT: number;
}

/** The same memory as other numbers, such as `viewAs(Float64Array, words)`. */
export function viewAs<View>(
  As: ArrayClass<View>,
  { buffer, byteOffset, byteLength }: ArrayBufferView,
): View {
  return new As(buffer as ArrayBuffer, byteOffset, Math.floor(byteLength / As.BYTES_PER_ELEMENT));
}
