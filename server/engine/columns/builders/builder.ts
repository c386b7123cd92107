import * as arrow from 'apache-arrow';

export const FIRST_CAPACITY = 16;
const SHORT_RUN = 32;

/** A column that grows by one value at a time. */
export abstract class Builder {
  length = 0;
  /** What one value takes beside its text or items, even when it is null. */
  abstract readonly slotBytes: number;
  /** A 1 for each null. It only reaches as far as the last, so that a value costs nothing here. */
  private missing = new Uint8Array(0);

  addNull(): void {
    this.padTo(this.length + 1);
  }

  /** Adds nulls until it has this length. */
  padTo(length: number): void {
    if (length <= this.length) return;
    if (length > this.missing.length) this.missing = grown(this.missing, length);
    fillRun(this.missing, 1, this.length, length);
    this.blankTo(length);
  }

  /** Removes all values after the first `length` values, including a value that was only begun. */
  truncate(length: number): void {
    this.missing.fill(0, length, this.length);
    this.length = length;
  }

  /** Returns the column, and resets the builder with new buffers. */
  finish(): arrow.Data {
    const { length, missing } = this;
    const { type, offsets, values, children } = this.take();
    let nulls = 0;
    let validity: Uint8Array | undefined;
    if (missing.includes(1)) {
      validity = new Uint8Array(Math.ceil(length / 8)).fill(0xff);
      for (let at = 0, end = Math.min(length, missing.length); at < end; at++) {
        validity[at >> 3] ^= missing[at] << (at & 7);
        nulls += missing[at];
      }
      missing.fill(0);
    }
    this.length = 0;
    return new arrow.Data(type, 0, length, nulls, [offsets, values, nulls ? validity : undefined], children);
  }

  /** Adds placeholder values for nulls, up to this length. */
  protected abstract blankTo(length: number): void;
  protected abstract take(): BuiltColumn;
}

export interface BuiltColumn {
  type: arrow.DataType;
  offsets?: Int32Array;
  values?: ArrayBufferView;
  children?: arrow.Data[];
}

/** As `fill`, whose call costs more than a short run does. */
export function fillRun(items: Uint8Array | Int32Array, value: number, start: number, end: number): void {
  if (end - start > SHORT_RUN) items.fill(value, start, end);
  else while (start < end) items[start++] = value;
}

/** A copy with room for at least `length` items. */
export function grown<Items extends Uint8Array | Int32Array>(items: Items, length: number): Items {
  const Kind = items.constructor as new (length: number) => Items;
  const larger = new Kind(Math.max(length, 2 * items.length, FIRST_CAPACITY));
  larger.set(items);
  return larger;
}

/** The next batch is likely to be like the last, so it starts with a little more room than that one used. */
export function roomAfter(used: number): number {
  return used + (used >> 3) + FIRST_CAPACITY;
}
