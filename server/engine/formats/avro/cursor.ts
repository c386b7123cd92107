import type { FixedBuilder } from '../../columns/builders';
import { Cursor, Truncated } from '../cursor';
import { check } from '../damage';

const NO_END = 'a number does not end';

/** Avro's numbers, which are zigzag varints. */
export class AvroCursor extends Cursor {
  /** Exact up to 2^52, which no true count or size reaches. */
  count(): number {
    const first = this.bytes[this.at];
    if (!(first < 0x80)) return this.zigzag();
    this.at++;
    return (first >> 1) ^ -(first & 1);
  }

  int(): number {
    const value = this.count();
    check(value === (value | 0), 'an int takes more than 32 bits');
    return value;
  }

  /** All 64 bits, with no BigInt. */
  longInto(builder: FixedBuilder): void {
    const { bytes } = this;
    let { at } = this;
    let low = 0;
    let high = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (at === bytes.length) throw new Truncated();
      byte = bytes[at++];
      if (shift === 63) check(byte <= 1, NO_END);
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift === 28) high = (byte & 0x7f) >> 4;
      else if (shift > 32) high |= (byte & 0x7f) << (shift - 32);
    }
    this.at = at;
    const sign = -(low & 1);
    builder.addWords((high >>> 1) ^ sign, ((low >>> 1) | (high << 31)) ^ sign);
  }

  /** Passes a string or bytes, and returns where they start. They end at `at`. */
  span(): number {
    return this.skip(this.count());
  }

  /** How many items the next block of an array or map has. The last has none. */
  items(): number {
    const count = this.count();
    // A negative count is followed by the block's size.
    if (count < 0) this.count();
    return Math.abs(count);
  }

  /** A position among an enum's symbols or a union's branches. */
  choice<Option>(options: Option[]): Option {
    const index = this.count();
    check(index >= 0 && index < options.length, 'a union or an enum has a value that its schema lacks');
    return options[index];
  }
}
