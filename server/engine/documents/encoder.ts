/** Batches and a plan to JSON lines or bulk bytes, written straight from the columns. */
import type { Data } from 'apache-arrow';
import { keyColumns } from '../../../common/keys';
import type { Limits } from '../../../common/limits';
import type { Field } from '../../../common/plan';
import type { Column, ValueType } from '../../../common/values';
import { LF } from '../basics/ascii';
import { checksum } from '../basics/checksum';
import { BadRow } from '../columns/bad_row';
import type { Batch } from '../columns/batch';
import type { Constant } from '../columns/schema';
import { fieldAction, idOfAction, rowAction } from './actions';
import { changeReader } from './changes';
import type { Chunk, Framing } from './chunk';
import { CHUNK_BYTES, out } from './output';
import { columnFinder, writerFor } from './values';
import { constantSource } from './values/constants';
import { childSource, structWriter, type ValueSource } from './values/containers';
import { asText } from './values/maps';
import { pointSource } from './values/points';
import type { WriterContext, Write, Writer } from './writer';

export interface EncoderOptions {
  /** The plan's fields, which may be merged over several files. */
  fields: Field[];
  /** This file's own columns. */
  columns: Column[];
  /** For the fields that no column matches. */
  constants: Constant[];
  framing: Framing;
  limits: Limits;
}

export interface Encoder {
  /** The rising positions of the columns that it needs, for `Table.batches`. */
  columns: number[];
  /** `batch` holds just those columns. `firstRow` is its first row's number in the file, from 0. */
  encode(batch: Batch, firstRow: number): Iterable<Chunk>;
}

/** Writes what comes before a document. It returns why a row has no id. */
type Frame = (index: number) => BadRow | void;

/** Refused rows take no bytes, so bytes alone would not bound a chunk. */
const CHUNK_ROWS = 65_536;
const FILTERED = new BadRow('filtered');
/** The file's reader gives the reason. */
const UNREAD = new BadRow('unread');
const [rowEnds, rowChecksums] = [new Uint32Array(CHUNK_ROWS), new Uint32Array(CHUNK_ROWS)];

export function createEncoder({ fields, columns, constants, framing, limits }: EncoderOptions): Encoder {
  const keyed = framing.kind === 'bulk_by_field' ? framing : undefined;
  const rules = keyed?.changes;
  /** The fields that are read as text, even if the document leaves them out. */
  const textKeys = [
    ...keyColumns(keyed?.field),
    ...[rules?.orderBy, rules?.deleteWhen].flatMap((rule) => rule?.column ?? []),
  ];
  const textPaths = textKeys.map((key) => pathTo(key, fields));
  const positionOf = columnFinder(columns);
  const needed = fields
    .filter((field) => field.include || textPaths.some(([root]) => root === field))
    .flatMap((field) => (field.point ? Object.values(field.point) : field))
    .flatMap((field) => positionOf(field) ?? [])
    .filter((position, at, all) => all.indexOf(position) === at)
    .sort((a, b) => a - b);
  const batchColumns = new Map(needed.map((position, inBatch) => [position, inBatch]));

  const sourceOf = (
    field: Field,
    context: WriterContext,
    choose: typeof writerFor,
  ): ValueSource | undefined => {
    if (field.point) {
      const [lat, lon] = [field.point.latitude, field.point.longitude].map((axis) =>
        sourceOf(axis, { field: axis, limits }, choose),
      );
      return lat && lon && pointSource(lat, lon);
    }
    const position = positionOf(field);
    if (position !== undefined) {
      return childSource(batchColumns.get(position)!, choose(columns[position].type, context));
    }
    const constant = constants.find(({ name }) => name === field.column && field.occurrence === 0);
    return constant?.json === undefined ? undefined : constantSource(constant.type, constant.json, context);
  };

  const document = structWriter(
    fields.flatMap((field) => {
      const context = { field, limits };
      const source = field.include && sourceOf(field, context, writerFor);
      return source ? { name: field.name, source, context } : [];
    }),
  );
  const textSources = textPaths.map(
    (path) =>
      path[0] && sourceOf(path[0], { field: path[0], limits }, (type) => idWriter(type, path, limits)),
  );
  const textOf = (key: string, rows: Data) => asText(orEmpty(textSources[textKeys.indexOf(key)], rows));
  const frame = framer(framing, textOf);

  return {
    columns: needed,
    *encode({ data, numRows, filtered, refused = [] }, firstRow) {
      const changes = rules && changeReader(rules, numRows, (key) => textOf(key, data));
      const frameId = frame(data, firstRow);
      const frameAny: Frame = changes ? (index) => frameId(index) || changes.read(index) : frameId;
      const unread = new Map(refused.map((row) => [row.offset, row]));
      const frameKept: Frame =
        filtered || unread.size > 0
          ? (index) => (unread.has(index) ? UNREAD : filtered?.[index] ? FILTERED : frameAny(index))
          : frameAny;
      const rows = {
        frame: frameKept,
        document: document(data),
        count: numRows,
        operation: keyed?.operation,
        summed: framing.kind !== 'ndjson' && !keyed?.bare,
      };
      for (let from = 0; from < numRows;) {
        const ids = keyed && !keyed.bare ? [] : undefined;
        const chunk = writeChunk(rows, from, limits.rowBytes, ids);
        const next = from + chunk.ends.length;
        if (filtered) chunk.filtered = filtered.slice(from, next);
        if (changes?.orders) chunk.orders = changes.orders.slice(from, next);
        if (changes?.deletes) chunk.deletes = changes.deletes.slice(from, next);
        chunk.refused = chunk.refused.map((row) => ({
          ...row,
          ...unread.get(from + row.offset),
          offset: row.offset,
        }));
        yield { firstRow: firstRow + from, ...chunk, ...(ids && { ids }) };
        from = next;
      }
    },
  };
}

interface FramedRows {
  frame: Frame;
  document: Write;
  count: number;
  /** Set where ids come from fields. */
  operation?: string;
  /** Each document gets a checksum. */
  summed: boolean;
}

function writeChunk(
  { frame, document, count, operation, summed }: FramedRows,
  from: number,
  rowBytes: number,
  ids: string[] | undefined,
): Omit<Chunk, 'firstRow'> {
  const refused: Chunk['refused'] = [];
  const max = Math.min(count - from, CHUNK_ROWS);
  out.clear();
  let offset = 0;
  for (; offset < max && out.at < CHUNK_BYTES; offset++) {
    const { at, noteCount } = out;
    out.row = offset;
    let outcome: ReturnType<Frame>;
    let documentAt = at;
    try {
      outcome = frame(from + offset);
      if (!(outcome instanceof BadRow)) {
        documentAt = out.at;
        out.rowLimit = out.at + rowBytes;
        document(from + offset);
        out.byte(LF);
      }
    } catch (thrown) {
      if (!(thrown instanceof BadRow)) throw thrown;
      outcome = thrown;
    }
    const id =
      operation && documentAt > at && (ids || outcome) ? idOfAction(operation, at, documentAt) : undefined;
    if (outcome instanceof BadRow) {
      out.rewind(at, noteCount);
      if (outcome !== FILTERED) refused.push({ offset, reason: outcome.reason, ...(!ids && id && { id }) });
    }
    ids?.push(outcome ? '' : (id as string));
    rowEnds[offset] = out.at;
    if (summed) rowChecksums[offset] = outcome ? 0 : checksum(out.view, documentAt, out.at - 1);
  }
  const checksums = summed && { checksums: rowChecksums.slice(0, offset) };
  return { ...out.take(), ends: rowEnds.slice(0, offset), ...checksums, refused };
}

function framer(
  framing: Framing,
  textOf: (key: string, rows: Data) => Write,
): (rows: Data, firstRow: number) => Frame {
  if (framing.kind === 'ndjson') return () => () => {};
  if (framing.kind === 'bulk') {
    const action = rowAction(framing.operation, framing.identity);
    return (_, firstRow) => (index) => action(firstRow + index);
  }
  const action = fieldAction(framing.operation, keyColumns(framing.field));
  return (rows) => {
    const writers = keyColumns(framing.field).map((key) => textOf(key, rows));
    return (index) => action(writers, index);
  };
}

/** The field with this key, after the structs that lead to it. Empty when there is none. */
function pathTo(key: string, fields: Field[]): Field[] {
  for (const field of fields) {
    if (field.key === key) return [field];
    const rest = pathTo(key, field.fields ?? []);
    if (rest.length > 0) return [field, ...rest];
  }
  return [];
}

/** Writes the value at the end of a path, or the empty string where anything on the way is null or absent. */
function idWriter(type: ValueType, [field, ...rest]: Field[], limits: Limits): Writer {
  if (rest.length === 0) {
    const writer = writerFor(type, { field, limits });
    return type.kind === 'float' ? emptyForNaN(writer) : writer;
  }
  const members = type.kind === 'struct' ? type.fields : [];
  const position = columnFinder(members)(rest[0]);
  const source =
    position === undefined
      ? undefined
      : childSource(position, idWriter(members[position].type, rest, limits));
  return (struct) => orEmpty(source, struct);
}

/** NaN is how data frames mark a missing number. As an id, it would make one document of all such rows. */
function emptyForNaN(writer: Writer): Writer {
  return (data) => {
    const write = writer(data);
    return (index) => {
      const { at, noteCount } = out;
      write(index);
      if (out.bytes.toString('latin1', at, out.at) !== '"NaN"') return;
      out.rewind(at, noteCount);
      out.text('""');
    };
  };
}

function orEmpty(source: ValueSource | undefined, struct: Data): Write {
  const found = source?.(struct);
  return (index) => (found?.presence.has(index) ? found.write(index) : out.text('""'));
}
