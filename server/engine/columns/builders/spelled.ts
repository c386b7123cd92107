import * as arrow from 'apache-arrow';
import { Builder, type BuiltColumn } from './builder';
import { BytesBuilder } from './leaves';

/** Numbers that also keep their original text, because in a measurement 1.50 says more than 1.5. */
export class SpelledBuilder extends Builder {
  readonly slotBytes: number;
  private readonly texts = new BytesBuilder(new arrow.Utf8());

  constructor(private readonly numbers: Builder) {
    super();
    this.slotBytes = numbers.slotBytes + this.texts.slotBytes;
  }

  /** For the number that was just added to `numbers`. */
  spell(source: Uint8Array, view: DataView, start: number, end: number): void {
    this.texts.addViewed(source, view, start, end);
    this.length++;
  }

  override truncate(length: number): void {
    super.truncate(length);
    this.numbers.truncate(length);
    this.texts.truncate(length);
  }

  protected blankTo(length: number): void {
    this.numbers.padTo(length);
    this.texts.padTo(length);
    this.length = length;
  }

  protected take(): BuiltColumn {
    const { type, valueOffsets: offsets, values } = this.numbers.finish();
    return { type, offsets, values, children: [this.texts.finish()] };
  }
}
