/** Bytes as base64, and UUIDs. */
import { spansOf } from '../../columns/arrow_data';
import { HEX_DIGITS, MINUS, QUOTE } from '../../basics/ascii';
import { out } from '../output';
import { valueTooLarge, type WriterContext, type Writer } from '../writer';

const BASE64 = Buffer.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
const PADDING = 0x3d;
/** From this length on, Node's encoder is worth the call and the string. */
const NATIVE_FROM = 128;

export function writeBase64(source: Buffer, start: number, end: number): void {
  out.reserve(4 * Math.ceil((end - start) / 3) + 2);
  const { bytes } = out;
  let { at } = out;
  bytes[at++] = QUOTE;
  if (end - start >= NATIVE_FROM) at += bytes.write(source.toString('base64', start, end), at, 'latin1');
  else {
    for (let i = start; i < end; i += 3) {
      const left = end - i;
      const group = (source[i] << 16) | (left > 1 ? source[i + 1] << 8 : 0) | (left > 2 ? source[i + 2] : 0);
      bytes[at++] = BASE64[group >> 18];
      bytes[at++] = BASE64[(group >> 12) & 63];
      bytes[at++] = left > 1 ? BASE64[(group >> 6) & 63] : PADDING;
      bytes[at++] = left > 2 ? BASE64[group & 63] : PADDING;
    }
  }
  bytes[at] = QUOTE;
  out.at = at + 1;
}

export function base64Writer(context: WriterContext): Writer {
  return (data) => {
    const { bytes, offsets } = spansOf(data);
    return (index) => {
      if (offsets[index + 1] - offsets[index] > context.limits.valueBytes) throw valueTooLarge(context);
      writeBase64(bytes, offsets[index], offsets[index + 1]);
    };
  };
}

export const uuidWriter: Writer = (data) => {
  const source: Uint8Array = data.values;
  return (index) => {
    const view = out.reserve(38);
    let { at } = out;
    view.setUint8(at++, QUOTE);
    for (let i = 0; i < 16; i++) {
      if (i === 4 || i === 6 || i === 8 || i === 10) view.setUint8(at++, MINUS);
      const byte = source[16 * index + i];
      view.setUint16(at, (HEX_DIGITS[byte >> 4] << 8) | HEX_DIGITS[byte & 15]);
      at += 2;
    }
    view.setUint8(at, QUOTE);
    out.at = at + 1;
  };
};
