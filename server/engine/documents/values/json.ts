/** Values that are JSON already. */
import { spansOf } from '../../columns/arrow_data';
import { QUOTE } from '../../basics/ascii';
import { out } from '../output';
import { valueTooLarge, type WriterContext, type Writer } from '../writer';
import { keywordLimit } from './keywords';

export function jsonWriter(context: WriterContext): Writer {
  const limit = keywordLimit(context);
  return (data) => {
    const { bytes, offsets } = spansOf(data);
    return (index) => {
      const start = offsets[index];
      const end = offsets[index + 1];
      if (end - start > context.limits.valueBytes) throw valueTooLarge(context);
      out.reserve(end - start);
      out.at += bytes.copy(out.bytes, out.at, start, end);
      if (end - start <= limit || bytes[start] !== QUOTE) return;
      const text: string = JSON.parse(bytes.toString('utf8', start, end));
      if (text.length > limit) out.note(context.field.key, 'too_long_for_keyword');
    };
  };
}
