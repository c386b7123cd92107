/** Works out columns from every row of a file, so that no value has to be bent to fit them. */
import type { Limits } from '../../../../common/limits';
import type { Column, ValueType } from '../../../../common/values';
import { sum } from '../../basics/collections';
import { refusal } from '../damage';
import { IsoDates } from '../../basics/iso_dates';
import { addressOf } from '../../columns/schema';
import { USUAL_DATES } from '../text/spellings';
import { TextValues } from '../text/text_values';
import { Keys, type JsonKey } from './keys';
import { numberAt, JsonNumbers } from './scalars';
import type { Tape } from './tape';
import { ARRAY, ESCAPED, FALSE, HALF_PAIR, NOT_FINITE, NULL, NUMBER, OBJECT, STRING, TRUE } from './tokens';

/** Objects with more keys than this between them, of which each has at most half, are maps. */
const MOST_KEYS = 1000;
/** Where a file has too many columns, its widest objects become maps, down to this width. */
const LEAST_MAP_KEYS = 32;

/** What a field has held. */
const BOOLEANS = 1,
  NUMBERS = 2,
  STRINGS = 4,
  HALF_PAIRS = 8,
  LISTS = 16,
  OBJECTS = 32;

/** By what a field has held, where that is one thing: a bit for each kind of token that leaves it so. */
const KINDS_HELD: Record<number, number | undefined> = {
  0: 0,
  [BOOLEANS]: (1 << FALSE) | (1 << TRUE),
  [NUMBERS]: (1 << NUMBER) | (1 << NOT_FINITE),
  [STRINGS]: (1 << STRING) | (1 << ESCAPED),
  [LISTS]: 1 << ARRAY,
  [OBJECTS]: 1 << OBJECT,
};

export class JsonColumn {
  held = 0;
  readonly numbers = new JsonNumbers();
  /** Unset once a string was no date. */
  dates: IsoDates | undefined = new IsoDates();
  /** Set while the strings are dates, and the first was not in ISO 8601. */
  otherDates?: TextValues = undefined;
  hasIsoDates = false;
  items?: JsonColumn = undefined;
  keys?: Keys<JsonColumn> = undefined;
  members: JsonColumn[] = [];
  /** The most members of one object. */
  widest = 0;
  /** Takes the place of `members` in a map. */
  values?: JsonColumn = undefined;

  constructor(
    readonly name = '',
    readonly occurrence = 0,
  ) {}

  addMember({ name, slots }: JsonKey<JsonColumn>): JsonColumn {
    const member = new JsonColumn(name, slots.length);
    slots.push(member);
    this.members.push(member);
    return member;
  }

  becomeMap(): JsonColumn {
    const values = (this.values ??= new JsonColumn());
    for (const member of this.members) values.absorb(member);
    this.members = [];
    this.keys = undefined;
    return values;
  }

  private absorb(other: JsonColumn): void {
    this.held |= other.held;
    this.otherDates = undefined;
    this.numbers.absorb(other.numbers);
    if (!other.dates || (this.dates && other.dates.sawDay)) this.dates = other.dates;
    this.widest = Math.max(this.widest, other.widest);
    if (other.items) (this.items ??= new JsonColumn()).absorb(other.items);
    if (this.values || other.values) return this.becomeMap().absorb(other.becomeMap());
    for (const member of other.members) {
      const key = (this.keys ??= new Keys()).named(member.name);
      (key.slots[member.occurrence] ?? this.addMember(key)).absorb(member);
    }
  }

  /** The tokens that change nothing but its numbers and dates, a bit for each kind. Unset where that is hard to say. */
  get sameKinds(): number | undefined {
    return this.values ? undefined : KINDS_HELD[this.held];
  }

  /** A field of the same shape, whose numbers and dates are yet to be seen. Only for one with `sameKinds`. */
  emptied(): JsonColumn {
    const field = new JsonColumn(this.name, this.occurrence);
    field.held = this.held;
    field.dates = this.dates && new IsoDates();
    field.otherDates = this.otherDates && new TextValues(USUAL_DATES);
    field.hasIsoDates = this.hasIsoDates;
    field.items = this.items?.emptied();
    field.members = this.members.map((member) => member.emptied());
    return field;
  }

  /** Itself and all inside it. */
  within(): JsonColumn[] {
    return [
      this,
      ...[this.items ?? [], this.values ?? [], this.members].flat().flatMap((each) => each.within()),
    ];
  }

  columns(): Column[] {
    return this.members.map((member) => ({ name: member.name, type: member.type(), inferred: true }));
  }

  *textDates(address: string): Iterable<[string, TextValues]> {
    if (this.held === STRINGS && this.otherDates) yield [address, this.otherDates];
    if (this.held === LISTS && this.items) yield* this.items.textDates(address);
    for (const member of this.held === OBJECTS ? this.members : [])
      yield* member.textDates(addressOf(address, member.name, member.occurrence));
  }

  type(): ValueType {
    switch (this.held) {
      case 0:
        return { kind: 'null' };
      case BOOLEANS:
        return { kind: 'boolean' };
      case NUMBERS:
        return this.numbers.type() ?? this.asJson();
      case STRINGS:
        return { kind: 'string', ...(this.dates?.sawDay && { dates: true }) };
      case LISTS:
        return { kind: 'list', element: (this.items ?? new JsonColumn()).type() };
      case OBJECTS:
        if (this.values) return { kind: 'map', key: { kind: 'string' }, value: this.values.type() };
        return { kind: 'struct', fields: this.columns() };
      default:
        return this.asJson();
    }
  }

  private asJson(): ValueType {
    const [numbers, levels] = [new JsonNumbers(), this.throughLists()];
    for (const level of levels) numbers.absorb(level.numbers);
    const held = levels.reduce((all, level) => all | level.held, 0) & ~LISTS;
    if (held & OBJECTS) return { kind: 'json', holds: held === OBJECTS ? 'objects' : 'anything' };
    return { kind: 'json', holds: held === NUMBERS && numbers.searchedAsDoubles ? 'numbers' : 'scalars' };
  }

  private throughLists(): JsonColumn[] {
    return [this, ...(this.items?.throughLists() ?? [])];
  }
}

export function addDate(field: JsonColumn, { bytes, kinds, starts, ends }: Tape, token: number): void {
  const start = starts[token];
  const end = ends[token];
  if (field.dates && !(kinds[token] === STRING && field.dates.holds(bytes, start, end))) {
    if (!field.hasIsoDates) field.otherDates = new TextValues(USUAL_DATES);
    field.dates = undefined;
  }
  if (field.dates && end > start) field.hasIsoDates = true;
  if (!field.otherDates || start === end) return;
  // PHP writes each slash with an escape.
  const text =
    kinds[token] === STRING
      ? undefined
      : Buffer.from(bytes.toString('utf8', start, end).replaceAll('\\/', '/'));
  if (!(text ? field.otherDates.add(text, 0, text.length) : field.otherDates.add(bytes, start, end)))
    field.otherDates = undefined;
}

class TooManyColumns {}

export class SchemaFinder {
  readonly root = new JsonColumn();
  /** No fewer than the leaf columns so far. */
  private leaves = 1;

  constructor(private readonly limits: Limits) {}

  addRow(tape: Tape): void {
    for (;;) {
      try {
        return this.addObject(this.root, tape, 0);
      } catch (thrown) {
        if (!(thrown instanceof TooManyColumns)) throw thrown;
        // Seeing a part of the row twice does no harm.
        this.makeRoom();
      }
    }
  }

  private add(field: JsonColumn, tape: Tape, token: number): void {
    const kind = tape.kinds[token];
    switch (kind) {
      case NULL:
        return;
      case FALSE:
      case TRUE:
        field.held |= BOOLEANS;
        return;
      case NUMBER:
      case NOT_FINITE:
        field.held |= NUMBERS;
        return field.numbers.add(numberAt(tape, token));
      case OBJECT:
        return this.addObject(field, tape, token);
      case ARRAY: {
        field.held |= LISTS;
        const items = (field.items ??= new JsonColumn());
        for (let item = token + 1; item < tape.ends[token]; item = tape.after(item))
          this.add(items, tape, item);
        return;
      }
      default:
        field.held |= kind === HALF_PAIR ? HALF_PAIRS : STRINGS;
        if (field.dates || field.otherDates) addDate(field, tape, token);
    }
  }

  private addObject(field: JsonColumn, tape: Tape, token: number): void {
    field.held |= OBJECTS;
    const end = tape.ends[token];
    if (field.values) {
      for (let at = token + 1; at < end; at = tape.after(at + 1)) this.add(field.values, tape, at + 1);
      return;
    }
    const keys = (field.keys ??= new Keys());
    keys.beginObject();
    let width = 0;
    for (let at = token + 1; at < end; at = tape.after(at + 1), width++) {
      const key = keys.find(tape, at);
      if (key.repeats === key.slots.length) {
        field.addMember(key);
        if (field.members.length > 1 && ++this.leaves > this.limits.columns) throw new TooManyColumns();
      }
      this.add(key.slots[key.repeats], tape, at + 1);
    }
    if (width > field.widest) field.widest = width;
    if (field.members.length > Math.max(MOST_KEYS, 2 * field.widest) && field !== this.root)
      field.becomeMap();
  }

  private makeRoom(): void {
    for (;;) {
      const fields = this.root.within();
      this.leaves = 1 + sum(fields, ({ members }) => Math.max(0, members.length - 1));
      if (this.leaves <= this.limits.columns) return;
      const widest = fields
        .slice(1)
        .reduce((a, b) => (b.members.length > a.members.length ? b : a), new JsonColumn());
      if (widest.members.length < LEAST_MAP_KEYS) {
        throw refusal(
          `The rows have over ${this.limits.columns} different keys (limits.columns). Put keys that vary into an object of their own.`,
        );
      }
      widest.becomeMap();
    }
  }
}
