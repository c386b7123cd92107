/** Learns the types of the records that a processor returns, from every value, while it turns them into JSON. */
import { types } from 'util';
import type { Limits } from '../../../../../common/limits';
import type { Column, ValueType } from '../../../../../common/values';
import { FRACTION_DIGITS } from '../../../basics/calendar';
import { parseIsoDate } from '../../../basics/iso_dates';
import { isJsonLine } from '../../../basics/json';
import type { StoredValue } from '../../../columns/builders/to_arrow';
import { joinPath } from '../../../columns/schema';
import type { RecordColumn } from '../../../sources/processing';
import type { Row } from './api';
import { ExactDecimal } from './decimal';
import { NumberType } from './number_type';
import { RoundTrip } from './stored_values';

/** Also true of objects from another realm, as under jest. */
export function isPlainObject(value: unknown): value is Row {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function expectWellFormed(text: string, where: string): void {
  if (/\p{Cs}/u.test(text)) throw new Error(`${where} has half of a surrogate pair, which UTF-8 cannot hold`);
}

type Kind = 'booleans' | 'numbers' | 'text' | 'bytes' | 'lists' | 'maps' | 'objects';

function kindOf(value: unknown): Kind | undefined {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof ExactDecimal)
    return 'numbers';
  if (typeof value === 'boolean') return 'booleans';
  if (Array.isArray(value)) return 'lists';
  if (isPlainObject(value)) return 'objects';
  if (types.isDate(value)) return Number.isNaN(value.getTime()) ? undefined : 'text';
  if (types.isMap(value)) return 'maps';
  return types.isUint8Array(value) ? 'bytes' : undefined;
}

function spells(text: string, type: ValueType): boolean {
  if (type.kind === 'json') return isJsonLine(text);
  if (type.kind === 'uuid') return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);
  if (type.kind === 'time') {
    const clock = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.(\d+))?$/.exec(text);
    return clock !== null && (clock[1] ?? '').length <= FRACTION_DIGITS[type.unit];
  }
  const moment = parseIsoDate(text);
  if (type.kind === 'string') return moment !== undefined && /^\d{4}-\S+$/.test(text);
  if (type.kind !== 'timestamp') return moment?.hasTime === false && text.length <= '+999999-12-31'.length;
  return (
    moment?.hasTime === true &&
    moment.zone === (type.utc ? 'Z' : undefined) &&
    moment.fractionDigits <= FRACTION_DIGITS[type.unit] &&
    // Further away, a count of the unit overflows.
    /^[+-]?\d{4,5}-.{5}T/.test(text)
  );
}

/** The members that records had before the processor saw them, at any depth, looking through lists and maps. */
type Given = Map<string, Given>;

function noteGiven(given: Given, value: unknown): void {
  if (typeof value !== 'object') return;
  if (Array.isArray(value) || types.isMap(value)) for (const item of value.values()) noteGiven(given, item);
  else if (isPlainObject(value))
    for (const name of Object.keys(value)) {
      if (!given.has(name)) given.set(name, new Map());
      noteGiven(given.get(name) as Given, value[name]);
    }
}

const isSameNumber = (one: string, other: string) => Object.is(Number(one), Number(other));

/** One field at any depth. The record itself is the one with no path. */
export class TypeLearner {
  private kind?: Kind;
  private numbers?: NumberType;
  /** The type, such as a date, that all its text has spelled so far. */
  private spelled?: ValueType;
  private resized = false;
  private inner?: TypeLearner;
  /** For values and keys that are stored as another type than they had in the file. */
  private trip?: RoundTrip;
  private readonly seen: Given = new Map();
  private readonly members = new Map<string, TypeLearner>();

  /** `before` is its type in the file, if it was there. `room` counts down the fields that may still appear. */
  private constructor(
    private readonly room: { limits: Limits; fields: number },
    private readonly before?: ValueType,
    private readonly path?: string,
    private readonly depth = 0,
    private readonly position = 0,
  ) {
    if (depth > room.limits.depth)
      throw new Error(`a record is nested over ${room.limits.depth} deep (depth)`);
  }

  static ofRecords(fields: Column[], limits: Limits): TypeLearner {
    return new TypeLearner({ limits, fields: limits.columns }, { kind: 'struct', fields });
  }

  store(value: unknown): StoredValue {
    if (value === null || value === undefined) return null;
    const { path = '', before } = this;
    const kind = kindOf(value);
    if (!kind)
      throw new Error(`"${path}" has a value that no document can hold, such as a function or a Set`);
    if (!this.kind && kind === 'text') {
      if (
        before?.kind === 'string'
          ? before.dates
          : /^(date|time|timestamp|uuid|json)$/.test(before?.kind ?? '')
      )
        this.spelled = before;
      if (types.isDate(value) && !(this.spelled && spells(value.toISOString(), this.spelled))) {
        this.spelled = { kind: 'timestamp', unit: 'ms', utc: true };
      }
    }
    if ((this.kind ??= kind) !== kind) throw new Error(`"${path}" holds both ${this.kind} and ${kind}`);

    switch (kind) {
      case 'booleans':
        return value as boolean;
      case 'numbers': {
        const text = (this.numbers ??= new NumberType(path, before)).add(value as number);
        if (before?.kind === 'float' && before.bits === 16) this.tripThrough(before, isSameNumber).add(text);
        return text;
      }
      case 'text': {
        const text = this.storeText(typeof value === 'string' ? value : (value as Date).toISOString());
        if (before && this.spelled !== before && /^(date|time|timestamp|interval)$/.test(before.kind))
          this.tripThrough(before).add(text);
        return text;
      }
      case 'bytes':
        if (before?.kind === 'bytes' && before.length !== (value as Uint8Array).length) this.resized = true;
        return Buffer.from(value as Uint8Array).toString('base64');
      case 'lists': {
        const element = (this.inner ??= this.child(before?.kind === 'list' ? before.element : undefined));
        return Array.from(value as unknown[], (item) => element.store(item));
      }
      case 'maps': {
        const values = (this.inner ??= this.child(before?.kind === 'map' ? before.value : undefined));
        return Array.from(value as Map<unknown, unknown>, ([key, item]) => {
          if (typeof key !== 'string') throw new Error(`"${path}" has a key that is not text`);
          if (before?.kind === 'map' && before.key.kind !== 'string') this.tripThrough(before.key).add(key);
          return [this.storeText(key), values.store(item)];
        });
      }
      case 'objects': {
        const stored: StoredValue[] = [];
        for (const [name, item] of Object.entries(value)) {
          if (item === null || item === undefined) continue;
          const member = this.members.get(name) ?? this.addMember(name);
          stored[member.position] = member.store(item);
        }
        return stored;
      }
    }
  }

  /** Notes the fields that a record had before the processor saw it. */
  given(record: Row): void {
    noteGiven(this.seen, record);
  }

  /**
   * The record's columns, each with its position in a stored record. A processor never sees a column that is null
   * in every row, so that one stays.
   */
  recordColumns(given = this.seen): RecordColumn[] {
    const all = Array.from(this.members, ([name, member], position) => ({
      column: { name, ...member.restored(given.get(name) ?? new Map()) },
      position,
    }));
    const before = this.before?.kind === 'struct' ? this.before.fields : [];
    const order = new Map(before.map(({ name }, at) => [name, at]));
    for (const [name, type] of new Map(before.map(({ name, type }) => [name, type])))
      if (!given.has(name) && !this.members.has(name)) all.push({ column: { name, type }, position: -1 });
    // A null in the first row would otherwise move its column back.
    const isSameSet = all.every(({ column }) => order.has(column.name));
    return isSameSet
      ? all.sort((a, b) => Number(order.get(a.column.name)) - Number(order.get(b.column.name)))
      : all;
  }

  /** As the values are stored. Ids depend on these, so they must not change. */
  columns(): Column[] {
    return [...this.members].map(([name, member]) => ({ name, ...member.column() }));
  }

  /** With the type that it had in the file, wherever that still holds its values. */
  private restored(given: Given): Omit<Column, 'name'> {
    const { before, kind, inner } = this;
    const holds = this.trip?.holds();
    if (kind === 'objects')
      return { type: { kind: 'struct', fields: this.recordColumns(given).map(({ column }) => column) } };
    if (!inner) return before && (!kind || holds) ? { type: before } : this.column();
    const { type, ...facts } = inner.restored(given);
    if (kind === 'lists') return { type: { kind: 'list', element: type }, ...facts };
    const keepsKeys = before?.kind === 'map' && before.key.kind !== 'string' && holds !== false;
    return { type: { kind: 'map', key: keepsKeys ? before.key : { kind: 'string' }, value: type }, ...facts };
  }

  private tripThrough(type: ValueType, isSame?: typeof isSameNumber): RoundTrip {
    return (this.trip ??= new RoundTrip(type, this.room.limits, isSame));
  }

  private column(): Omit<Column, 'name'> {
    if (this.numbers) return this.numbers.column();
    const { type: inner, ...facts } = this.inner?.column() ?? { type: { kind: 'null' } };
    const { before, resized } = this;
    const byKind: Record<Kind, ValueType> = {
      booleans: { kind: 'boolean' },
      numbers: inner,
      text: this.spelled ?? { kind: 'string' },
      bytes:
        before?.kind === 'geometry' || (before?.kind === 'bytes' && !resized) ? before : { kind: 'bytes' },
      lists: { kind: 'list', element: inner },
      maps: { kind: 'map', key: { kind: 'string' }, value: inner },
      objects: { kind: 'struct', fields: this.columns() },
    };
    return { type: this.kind ? byKind[this.kind] : inner, ...facts };
  }

  private storeText(text: string): string {
    expectWellFormed(text, `"${this.path}"`);
    if (this.spelled && !spells(text, this.spelled)) this.spelled = undefined;
    return text;
  }

  private child(before?: ValueType, path = this.path): TypeLearner {
    return new TypeLearner(this.room, before, path, this.depth + 1, this.members.size);
  }

  private addMember(name: string): TypeLearner {
    const { room, before } = this;
    expectWellFormed(name, "a field's name");
    if (room.fields-- === 0) {
      throw new Error(
        `records have over ${room.limits.columns} fields (columns); put keys that vary in a Map`,
      );
    }
    const earlier =
      before?.kind === 'struct' ? before.fields.find((field) => field.name === name) : undefined;
    const member = this.child(earlier?.type, joinPath(this.path, name));
    this.members.set(name, member);
    return member;
  }
}
