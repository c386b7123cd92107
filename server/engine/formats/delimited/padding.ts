/**
 * Tells trailing zeros that pad a number from those that belong to a code, as in the diagnoses 250.1 and 250.10.
 * A program pads every number to one least length, so that no two of its texts are the same number.
 */
import { POINT } from '../../basics/ascii';
import type { NumberParser } from '../text/numbers';

/** Digits after the point in a value like `1.250`. */
const GROUP_DIGITS = 3;

export class Padding {
  /** Every value is digits with at most a point, as codes are. */
  isPlain = true;
  /** The fewest digits after a point, and the most that end in a zero. */
  private shortest = Infinity;
  private longestPadded = 0;
  /** Whole numbers but zero, written as `5` and as `5.0`. */
  private hasBareWhole = false;
  private hasPaddedWhole = false;

  add(number: NumberParser): void {
    const { ambiguous, separator, mark } = number;
    const hasPoint = (ambiguous ? separator : mark) === POINT;
    if (number.negative || number.hasExponent || !number.finite) this.isPlain = false;
    else if (separator !== 0 && !ambiguous) this.isPlain = false;
    else if (hasPoint) this.addFraction(ambiguous ? GROUP_DIGITS : number.scale, number);
    else if (ambiguous || mark !== 0) this.isPlain = false;
    else this.hasBareWhole ||= !number.isZero;
  }

  absorb(later: Padding): void {
    this.isPlain &&= later.isPlain;
    this.shortest = Math.min(this.shortest, later.shortest);
    this.longestPadded = Math.max(this.longestPadded, later.longestPadded);
    this.hasBareWhole ||= later.hasBareWhole;
    this.hasPaddedWhole ||= later.hasPaddedWhole;
  }

  get isUneven(): boolean {
    return this.longestPadded > this.shortest || (this.hasBareWhole && this.hasPaddedWhole);
  }

  private addFraction(digits: number, { trailingZeros, isZero }: NumberParser): void {
    if (digits < this.shortest) this.shortest = digits;
    if (trailingZeros > 0 && digits > this.longestPadded) this.longestPadded = digits;
    this.hasPaddedWhole ||= trailingZeros >= digits && !isZero;
  }
}
