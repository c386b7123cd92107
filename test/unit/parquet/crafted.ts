/** Writes files page by page, in shapes that today's writers do not make. */
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';

export const leaf = (name, repetition_type = 'REQUIRED', more = {}) => [
  { name, repetition_type, type: 'INT32', ...more },
];

export const group = (name, repetition_type, children, more = {}) => [
  { name, repetition_type, num_children: children.length, ...more },
  ...children.flat(),
];

export const int32s = (values) => Buffer.from(Int32Array.from(values).buffer);

export const withLength = (bytes) => Buffer.concat([int32s([bytes.length]), bytes]);

/** One repeated run of a value below 256. */
export function run(value, count) {
  const writer = new ByteWriter(8);
  writer.appendVarInt(count * 2);
  writer.appendUint8(value);
  return Buffer.from(writer.getBytes());
}

/** A version 1 page. Its `body` is made of the levels and values unless it is given. */
export function page({ repetition, definition, values = [], count, body, ...header }) {
  const levels = [repetition, definition].filter(Boolean);
  const runs = levels.map((all) => withLength(Buffer.concat(all.map((level) => run(level, 1)))));
  return {
    body: body ?? Buffer.concat([...runs, int32s(values)]),
    type: 'DATA_PAGE',
    data_page_header: {
      num_values: count ?? (definition ?? values).length,
      encoding: 'PLAIN',
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
      ...header,
    },
  };
}

export function dictionaryPage(body, count) {
  return { body, type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: count, encoding: 'PLAIN' } };
}

/** `chunks` are each leaf's pages. Offsets count a `gap` after the magic that the bytes leave out. */
export function craft({
  fields,
  chunks = [],
  rows = 0,
  total = rows,
  notes = {},
  gap = 0,
  metadata = () => ({}),
}) {
  const writer = new ByteWriter();
  writer.appendBytes(Buffer.from('PAR1'));
  const columns = chunks.map((pages) => {
    const start = writer.offset;
    for (const { body, ...header } of pages) {
      const size = body.length;
      writePageHeader(writer, { compressed_page_size: size, uncompressed_page_size: size, ...header });
      writer.appendBytes(body);
    }
    const size = BigInt(writer.offset - start);
    const meta_data = {
      ...{ type: 'INT32', encodings: ['PLAIN'], path_in_schema: ['unused'], codec: 'UNCOMPRESSED' },
      num_values: BigInt(pages.reduce((sum, each) => sum + (each.data_page_header?.num_values ?? 0), 0)),
      total_uncompressed_size: size,
      total_compressed_size: size,
      data_page_offset: BigInt(start + gap),
      ...metadata(size),
    };
    return { file_offset: 0n, meta_data };
  });
  writeMetadata(writer, {
    version: 1,
    schema: group('root', undefined, fields),
    num_rows: BigInt(total),
    row_groups: rows ? [{ columns, num_rows: BigInt(rows), total_byte_size: 0n }] : [],
    key_value_metadata: Object.entries(notes).map(([key, value]) => ({ key, value })),
  });
  writer.appendBytes(Buffer.from('PAR1'));
  return Buffer.from(writer.getBytes());
}
