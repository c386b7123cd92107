/** Writes Delta logs and deletion vectors by the protocol. */
import { buf as crc32 } from 'crc-32';
import { RoaringBitmap32 } from 'roaring-wasm';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

export const protocol = (...readerFeatures) => ({ protocol: { minReaderVersion: 3, readerFeatures } });
export const add = (path, more = {}) => ({ add: { path, partitionValues: {}, ...more } });
export const remove = (path, more = {}) => ({ remove: { path, ...more } });
export const logFile = (version, ending) => `t/_delta_log/${String(version).padStart(20, '0')}.${ending}`;
export const lines = (actions) => actions.map((action) => JSON.stringify(action)).join('\n');
export const commit = (version, ...actions) => ({ [logFile(version, 'json')]: lines(actions) });

/** A column is its type, or `[type, physical name, id]`. */
export const struct = (columns) => ({
  type: 'struct',
  fields: Object.entries(columns).map(([name, given]) => {
    const [type, physicalName, id] = [given].flat();
    const metadata = { 'delta.columnMapping.physicalName': physicalName, 'delta.columnMapping.id': id };
    return { name, type, metadata };
  }),
});

export const schema = (columns, { mode = 'none', partitionColumns = [] } = {}) => ({
  metaData: {
    schemaString: JSON.stringify(struct(columns)),
    partitionColumns,
    configuration: { 'delta.columnMapping.mode': mode },
  },
});

function bitmapOf(rows) {
  const bitmap = new RoaringBitmap32(rows);
  bitmap.runOptimize();
  return Buffer.concat([Buffer.from('d1d33964010000000000000000000000', 'hex'), bitmap.serialize(true)]);
}

/** What an `add` or a `remove` holds for a vector that is in the log. */
export function inlineVector(rows, more = {}) {
  const bitmap = bitmapOf(rows);
  const padded = Buffer.concat([bitmap], 4 * Math.ceil(bitmap.length / 4));
  let pathOrInlineDv = '';
  for (let at = 0; at < padded.length; at += 4)
    for (let power = 4; power >= 0; power--)
      pathOrInlineDv += Z85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85];
  const size = { sizeInBytes: bitmap.length, cardinality: rows.length };
  return { deletionVector: { storageType: 'i', pathOrInlineDv, ...size, ...more } };
}

/** The same for a vector in a file, with that file. Its name is the protocol's own example. */
export function storedVector(rows) {
  const bitmap = bitmapOf(rows);
  const content = Buffer.concat([Buffer.of(1, 0, 0, 0, 0), bitmap, Buffer.alloc(4)]);
  content.writeInt32BE(bitmap.length, 1);
  content.writeInt32BE(crc32(bitmap), content.length - 4);
  return {
    vector: inlineVector(rows, { storageType: 'u', pathOrInlineDv: 'ab^-aqEH.-t@S}K{vb[*k^', offset: 1 }),
    path: 't/ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin',
    content,
  };
}
