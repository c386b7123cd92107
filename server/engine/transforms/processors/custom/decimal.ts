import { numeralOf } from '../../../basics/exact';
import type { Decimal } from './api';

export class ExactDecimal implements Decimal {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

export function decimal(text: string): Decimal {
  numeralOf(String(text));
  return new ExactDecimal(String(text));
}
