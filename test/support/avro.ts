/** Spells out Avro files, so that a test can hold what no writer would write. */

export function long(value: number | bigint): Buffer {
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  const bytes = [];
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** A number is a long, a string has its length before it, and a Buffer stands as it is. */
export function encoded(...parts): Buffer {
  const bytesOf = (part) =>
    typeof part === 'string'
      ? encoded(Buffer.byteLength(part), Buffer.from(part))
      : Buffer.isBuffer(part)
        ? part
        : long(part);
  return Buffer.concat(parts.map(bytesOf));
}

export const record = (types, name = 'Row') => ({
  type: 'record',
  name,
  fields: Object.entries(types).map(([name, type]) => ({ name, type })),
});

/** Each block is its count of rows and its bytes. */
export function container(schema, blocks, codec = 'null', metadata = {}): Buffer {
  const sync = Buffer.alloc(16, 'sync');
  const header = encoded(
    Buffer.from('Obj\x01'),
    2 + Object.keys(metadata).length,
    ...Object.entries(metadata).flat(),
    'avro.schema',
    JSON.stringify(schema),
    'avro.codec',
    codec,
    0,
    sync,
  );
  return Buffer.concat([header, ...blocks.map(([rows, bytes]) => encoded(rows, bytes.length, bytes, sync))]);
}
