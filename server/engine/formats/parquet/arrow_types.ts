/**
 * Arrow writers store durations, and some store times in seconds, as bare integers. Only the Arrow schema in the
 * metadata key `ARROW:schema` says what they mean.
 */
import { Message } from 'apache-arrow/fb/Message_generated';
import * as fb from 'apache-arrow/fb/Schema_generated';
import { ByteBuffer } from 'flatbuffers';
import type { ValueType } from '../../../../common/values';
import { fixedWidthOf } from '../arrow/fixed_width';
import { itemsOf } from '../arrow/flatbuffers';
import { canStore } from './leaf_type';
import type { Leaf } from './schema';

const TEMPORAL = [fb.Type.Date, fb.Type.Time, fb.Type.Timestamp, fb.Type.Duration];

export function applyArrowTypes(leaves: Leaf[], note: string | undefined): void {
  if (!note || !leaves.some(isBareInteger)) return;
  const types = leafTypes(Buffer.from(note, 'base64'), leaves.length);
  // A tool that rewrote the columns may have kept the old note.
  if (types.length !== leaves.length) return;
  leaves.forEach((leaf, index) => {
    const { column, type } = types[index];
    if (type && column === leaf.path[0] && isBareInteger(leaf) && canStore(leaf, type)) leaf.type = type;
  });
}

function isBareInteger({ type, width }: Leaf): boolean {
  return type.kind === 'integer' && type.signed && type.bits === width * 8;
}

function leafTypes(message: Buffer, expected: number): Array<{ column: string; type?: ValueType }> {
  const types: Array<{ column: string; type?: ValueType }> = [];
  function visit(field: fb.Field, column: string): void {
    if (types.length > expected) return;
    const all = itemsOf(field, field.childrenLength(), (at) => field.children(at));
    const children = all.slice(field.typeType() === fb.Type.RunEndEncoded ? 1 : 0);
    if (children.length === 0) types.push({ column, type: temporalType(field) });
    for (const child of children) visit(child, column);
  }
  try {
    // The length comes first, and since Arrow 0.15 a marker before it.
    const bytes = new ByteBuffer(message.subarray(message.readInt32LE(0) === -1 ? 8 : 4));
    const schema: fb.Schema = Message.getRootAsMessage(bytes).header(new fb.Schema());
    for (const field of itemsOf(schema, schema.fieldsLength(), (at) => schema.fields(at)))
      visit(field, field.name() ?? '');
    return types;
  } catch {
    // The key is optional, so a file with an unreadable one is read as if it had none.
    return [];
  }
}

function temporalType(field: fb.Field): ValueType | undefined {
  const { type, width } = (TEMPORAL.includes(field.typeType()) && fixedWidthOf(field)) || {};
  if (type?.kind !== 'date') return type;
  return width === 8 ? { kind: 'timestamp', unit: 'ms', utc: false } : undefined;
}
