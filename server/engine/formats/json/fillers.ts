/**
 * Moves a row's values from the tape into builders. Where the types were found from these very rows, all fit. Where
 * they were guessed, each value is also shown to its `JsonColumn`, and one of another kind or key ends the guess.
 */
import type { Limits } from '../../../../common/limits';
import type { Column, ValueType } from '../../../../common/values';
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, QUOTE } from '../../basics/ascii';
import { BadRow } from '../../columns/bad_row';
import { builderFor, FixedBuilder, ListBuilder, StructBuilder } from '../../columns/builders';
import type { BooleanBuilder, Builder, BytesBuilder } from '../../columns/builders';
import { SparseStructBuilder } from '../../columns/builders/containers';
import { copyBytes } from '../../columns/builders/leaves';
import { Rows } from '../../columns/builders/rows';
import { SpelledBuilder } from '../../columns/builders/spelled';
import type { NumberParser } from '../text/numbers';
import { wrongGuess } from '../text/one_pass';
import { unescape } from './escapes';
import { wkbAt } from './geojson';
import { Keys } from './keys';
import { numberAt, UINT64_DIGITS } from './scalars';
import { addDate, type JsonColumn } from './schema';
import type { Tape } from './tape';
import { ARRAY, ESCAPED, NOT_FINITE, NULL, OBJECT, STRING, TRUE } from './tokens';

interface Filling<Into extends Builder = Builder> {
  builder: Into;
  /** Adds the value at this token, which is not null. */
  fill(token: number): void;
}

interface Filler extends Filling {
  /** A bit for each kind of token that it takes. */
  kinds: number;
}

const ANY_KIND = -1;

export class RowFiller {
  readonly rows: Rows;
  /** Adds the members of the object on the tape. */
  readonly fillRow: () => void;

  constructor(
    private readonly tape: Tape,
    columns: Column[],
    chosen: number[],
    limits: Limits,
    /** With it, all columns must be chosen. */
    root?: JsonColumn,
  ) {
    const { builder, fill } = this.membersOf(columns, root, new Set(chosen));
    this.rows = new Rows(builder, limits);
    this.fillRow = () => fill(0);
  }

  /** Leaves the struct to be closed. */
  private membersOf(columns: Column[], field?: JsonColumn, chosen?: Set<number>): Filling<StructBuilder> {
    const { tape } = this;
    const fillers = columns.map(({ name, type }, at) =>
      chosen?.has(at) === false ? undefined : this.fillerOf(type, name, field?.members[at]),
    );
    const keys = new Keys<Filler | undefined>();
    columns.forEach(({ name }, at) => keys.named(name).slots.push(fillers[at]));
    const builder = new SparseStructBuilder(fillers.flatMap((filler) => filler?.builder ?? []));
    return {
      builder,
      fill(token) {
        keys.beginObject();
        for (let at = token + 1, end = tape.ends[token]; at < end; at = tape.after(at + 1)) {
          const { slots, repeats } = keys.find(tape, at);
          const member = slots[repeats];
          const kind = tape.kinds[at + 1];
          if (field && !(member && (kind === NULL || (member.kinds >> kind) & 1))) throw wrongGuess();
          if (!member || kind === NULL) continue;
          if (member.builder.length < builder.length) member.builder.padTo(builder.length);
          member.fill(at + 1);
        }
      },
    };
  }

  private fillerOf(type: ValueType, name: string, field?: JsonColumn): Filler {
    // What is kept as it was written is not looked into here.
    if (field && type.kind === 'json') throw wrongGuess();
    const { builder, fill } = this.fillingOf(type, name, field);
    return { builder, fill, kinds: field?.sameKinds ?? ANY_KIND };
  }

  private fillingOf(type: ValueType, name: string, field?: JsonColumn): Filling {
    const { tape } = this;
    switch (type.kind) {
      case 'struct': {
        const { builder, fill } = this.membersOf(type.fields, field);
        return {
          builder,
          fill(token) {
            fill(token);
            builder.close();
          },
        };
      }
      case 'list': {
        const items = this.fillerOf(type.element, name, field?.items);
        const builder = new ListBuilder(items.builder);
        const fill = (token: number) => {
          for (let at = token + 1, end = tape.ends[token]; at < end; at = tape.after(at))
            this.addItem(items, at);
          builder.close();
        };
        return { builder, fill };
      }
      case 'map': {
        const [keys, values] = [this.fillerOf(type.key, name), this.fillerOf(type.value, name)];
        const builder = new ListBuilder(new StructBuilder([keys.builder, values.builder]));
        const fill = (token: number) => {
          for (let at = token + 1, end = tape.ends[token]; at < end; at = tape.after(at + 1)) {
            keys.fill(at);
            this.addItem(values, at + 1);
            builder.items.close();
          }
          builder.close();
        };
        return { builder, fill };
      }
      default: {
        const builder = builderFor(type);
        const leaf = { builder, fill: leafInto(builder, type, tape, name, field) };
        // A whole number is written plainly: with an exponent, OpenSearch could round it on its way into a long.
        const hasFractions = type.kind === 'float' || (type.kind === 'decimal' && type.scale > 0);
        return hasFractions ? withSpelling(leaf, tape) : leaf;
      }
    }
  }

  private addItem({ builder, fill, kinds }: Filler, token: number): void {
    this.rows.weigh(builder.slotBytes);
    const kind = this.tape.kinds[token];
    if (kind === NULL) builder.addNull();
    else if ((kinds >> kind) & 1) fill(token);
    else throw wrongGuess();
  }
}

function withSpelling(numbers: Filling, tape: Tape): Filling {
  const builder = new SpelledBuilder(numbers.builder);
  const fill = (token: number) => {
    numbers.fill(token);
    const start = tape.starts[token];
    builder.spell(tape.bytes, tape.view, start, tape.kinds[token] === NOT_FINITE ? start : tape.ends[token]);
  };
  return { builder, fill };
}

function leafInto(
  builder: Builder,
  type: ValueType,
  tape: Tape,
  name: string,
  field?: JsonColumn,
): Filler['fill'] {
  const [fixed, text] = [builder as FixedBuilder, builder as BytesBuilder];
  const outOfRange = (): never => {
    throw new BadRow(`"${name}" has a number that its type cannot hold`);
  };
  const number = (token: number): NumberParser => {
    const value = numberAt(tape, token) ?? outOfRange();
    field?.numbers.add(value);
    return value;
  };
  switch (type.kind) {
    case 'boolean':
      return (token) => (builder as BooleanBuilder).add(tape.kinds[token] === TRUE);
    case 'float':
      return (token) => fixed.addFloat(number(token).toDouble());
    case 'integer':
      if (type.signed) return (token) => number(token).addUnscaledTo(fixed, 0) || outOfRange();
      return (token) => fixed.addBigInt(number(token).toUnscaled(0, UINT64_DIGITS) ?? outOfRange());
    case 'decimal': {
      const { scale, precision } = type;
      if (builder instanceof FixedBuilder)
        return (token) => number(token).addUnscaledTo(fixed, scale, precision) || outOfRange();
      return (token) => text.addBigInt(number(token).toUnscaled(scale, precision) ?? outOfRange());
    }
    case 'geometry':
      return (token) => {
        const wkb = wkbAt(tape, token);
        if (!wkb)
          throw new BadRow(
            `"${name}" is not a GeoJSON geometry whose positions all have two numbers, or all three`,
          );
        text.addBytes(wkb);
      };
    case 'string':
      return (token) => {
        const start = tape.starts[token];
        const end = tape.ends[token];
        if (field && (field.dates || field.otherDates)) addDate(field, tape, token);
        if (tape.kinds[token] !== ESCAPED) text.addViewed(tape.bytes, tape.view, start, end);
        else text.endAt(unescape(tape.bytes, start, end, text.reserve(end - start), text.end));
      };
    default:
      return (token) => text.endAt(putJson(tape, token, text.reserve(jsonRoom(tape, token)), text.end));
  }
}

/** No less than `putJson` writes: each token's own text, two quotes or brackets, and a comma or colon. */
function jsonRoom(tape: Tape, token: number): number {
  let room = 0;
  for (let at = token, end = tape.after(token); at < end; at++)
    room += 3 + (tape.kinds[at] < ARRAY ? tape.ends[at] - tape.starts[at] : 0);
  return room;
}

/** The value as it was written, but with no white space, and with quotes around NaN and the infinities. */
function putJson(tape: Tape, token: number, out: Uint8Array, to: number): number {
  const kind = tape.kinds[token];
  const start = tape.starts[token];
  const end = tape.ends[token];
  if (kind < ARRAY) {
    const quoted = kind >= STRING || kind === NOT_FINITE;
    if (quoted) out[to++] = QUOTE;
    copyBytes(tape.bytes, start, end, out, to);
    to += end - start;
    if (quoted) out[to++] = QUOTE;
    return to;
  }
  out[to++] = tape.bytes[start];
  for (let at = token + 1, count = 0; at < end; at = tape.after(at), count++) {
    if (count > 0) out[to++] = kind === OBJECT && count % 2 === 1 ? COLON : COMMA;
    to = putJson(tape, at, out, to);
  }
  out[to++] = kind === OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  return to;
}
