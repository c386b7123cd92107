/**
 * Arrow writers store durations, and some store times in seconds, as bare integers. What these mean is only
 * in the note `ARROW:schema`. Its flatbuffer is read here directly, because apache-arrow's parser gives up on
 * the whole schema when one column has a type that it does not know.
 */
import type { TimeUnit, ValueType } from '../../../../common/values';
import { canStore } from './leaf_type';
import type { Leaf } from './schema';

const UNITS: TimeUnit[] = ['s', 'ms', 'us', 'ns'];
/** Members of the Type union in Arrow's Schema.fbs. */
const [DATE, TIME, TIMESTAMP, DURATION, RUN_END_ENCODED] = [8, 9, 10, 18, 22];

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
  function visit(field: FlatTable, column: string): void {
    if (types.length > expected) return;
    const children = field.tables(5).slice(field.byte(2) === RUN_END_ENCODED ? 1 : 0);
    if (children.length === 0) types.push({ column, type: temporalType(field) });
    for (const child of children) visit(child, column);
  }
  try {
    // The length comes first, and since Arrow 0.15 a marker before it.
    const schema = new FlatTable(message, message.readInt32LE(0) === -1 ? 8 : 4).table(2);
    for (const field of schema?.tables(1) ?? []) visit(field, field.text(0));
    return types;
  } catch {
    // The note is optional, so a file with an unreadable one is read as if it had none.
    return [];
  }
}

function temporalType(field: FlatTable): ValueType | undefined {
  const [kind, detail] = [field.byte(2), field.table(3)];
  const unit = UNITS[detail?.byte(0) ?? (kind === TIMESTAMP ? 0 : 1)];
  if (!detail || !unit) return undefined;
  if (kind === DURATION) return { kind: 'duration', unit };
  if (kind === TIME) return { kind: 'time', unit };
  if (kind === TIMESTAMP) return { kind: 'timestamp', unit, utc: detail.text(1) !== '' };
  if (kind === DATE && unit === 'ms') return { kind: 'timestamp', unit, utc: false };
}

/** A flatbuffer table. Fields go by their position in its definition. */
class FlatTable {
  private readonly start: number;

  constructor(
    private readonly bytes: Buffer,
    pointer: number,
  ) {
    this.start = this.follow(pointer);
  }

  byte(slot: number): number | undefined {
    const at = this.find(slot);
    return at && this.bytes.readUInt8(at);
  }

  table(slot: number): FlatTable | undefined {
    const at = this.find(slot);
    return at ? new FlatTable(this.bytes, at) : undefined;
  }

  text(slot: number): string {
    const [start, length] = this.vector(slot);
    return this.bytes.toString('utf8', start, start + length);
  }

  tables(slot: number): FlatTable[] {
    const [start, length] = this.vector(slot);
    const tables = [];
    while (tables.length < length) tables.push(new FlatTable(this.bytes, start + 4 * tables.length));
    return tables;
  }

  private vector(slot: number): [start: number, length: number] {
    const at = this.find(slot);
    return at ? [this.follow(at) + 4, this.bytes.readUInt32LE(this.follow(at))] : [0, 0];
  }

  private follow(pointer: number): number {
    return pointer + this.bytes.readUInt32LE(pointer);
  }

  private find(slot: number): number | undefined {
    const layout = this.start - this.bytes.readInt32LE(this.start);
    const entry = 4 + 2 * slot;
    const offset = entry < this.bytes.readUInt16LE(layout) && this.bytes.readUInt16LE(layout + entry);
    return offset ? this.start + offset : undefined;
  }
}
