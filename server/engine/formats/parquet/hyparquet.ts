/**
 * The parts of hyparquet and hyparquet-writer that they export only under `src/`. Both packages declare those paths
 * in their `exports`. The linter allows them here alone, so an upgrade that moves one is mended in one place.
 */
export {
  CompressionCodecs,
  ConvertedTypes,
  Encodings,
  FieldRepetitionTypes,
  PageTypes,
  ParquetTypes,
} from 'hyparquet/src/constants.js';
export { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
export { writePageHeader } from 'hyparquet-writer/src/datapage.js';
export { writeMetadata } from 'hyparquet-writer/src/metadata.js';
export { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
