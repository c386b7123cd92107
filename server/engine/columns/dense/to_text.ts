/** Values as text, for a column whose type cannot hold them in another way. */
import { isUtf8 } from 'buffer';
import type { ValueType } from '../../../../common/values';
import { bufferOf, viewAs } from '../../basics/bytes';
import { uuidText } from '../../basics/exact';
import { bigIntAt, floatsOf, offsetsOf, wordsPerValue, type DenseColumn } from './column';

export type ExactNumber = Extract<ValueType, { kind: 'integer' | 'decimal' }>;

export const scaleOf = (type: ExactNumber) => (type.kind === 'decimal' ? type.scale : 0);

export function unscaledOf({ words, count }: DenseColumn, type: ExactNumber): bigint[] {
  const width = wordsPerValue(type);
  return Array.from({ length: count }, (_, at) => {
    const value = bigIntAt(words, width, at);
    return type.kind === 'integer' && !type.signed ? BigInt.asUintN(type.bits, value) : value;
  });
}

export function decimalText(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function uuidTexts({ words, count }: DenseColumn): string[] {
  const bytes = Buffer.from(viewAs(Uint8Array, words));
  return Array.from({ length: count }, (_, at) => uuidText(bytes.subarray(16 * at)));
}

export function textsOf(texts: string[]): Partial<DenseColumn> {
  const entries = texts.map((text) => Buffer.from(text));
  return { bytes: Buffer.concat(entries), offsets: offsetsOf(entries) };
}

/** For the types that JSON has itself. `refusal` is thrown for any other, and for a string that is not UTF-8. */
export function jsonTexts(dense: DenseColumn, type: ValueType, refusal: () => Error): string[] {
  const { words, bytes, offsets, keys, count, children } = dense;
  const each = (text: (n: number) => string) => Array.from({ length: count }, (_, n) => text(n));
  const slotsOf = (child: DenseColumn, childType: ValueType) => {
    const texts = jsonTexts(child, childType, refusal).values();
    return Array.from({ length: child.length }, (_, slot) =>
      child.present?.[slot] === 0 ? null : texts.next().value,
    );
  };
  switch (type.kind) {
    case 'boolean':
      return each((n) => String(words[n] === 1));
    case 'integer':
    case 'decimal':
      return unscaledOf(dense, type).map((value) => decimalText(value, scaleOf(type)));
    case 'float': {
      const floats = floatsOf(dense, type);
      return each((n) =>
        Number.isFinite(floats[n]) ? (Object.is(floats[n], -0) ? '-0' : `${floats[n]}`) : `"${floats[n]}"`,
      );
    }
    case 'string':
    case 'json':
      return each((n) => {
        const entry = keys ? keys[n] : n;
        const text = bufferOf(bytes.subarray(offsets[entry], offsets[entry + 1]));
        if (!isUtf8(text)) throw refusal();
        return type.kind === 'json' ? text.toString() : JSON.stringify(text.toString());
      });
    case 'list': {
      const items = slotsOf(children[0], type.element).map((item) => item ?? 'null');
      return each((n) => `[${items.slice(offsets[n], offsets[n + 1])}]`);
    }
    case 'struct': {
      const members = type.fields.map((field, at) =>
        slotsOf(children[at], field.type).map((text) => text && `${JSON.stringify(field.name)}:${text}`),
      );
      return each((n) => `{${members.flatMap((texts) => texts[n] ?? [])}}`);
    }
    default:
      if (count > 0) throw refusal();
      return [];
  }
}
