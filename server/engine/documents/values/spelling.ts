import { spansOf } from '../../columns/arrow_data';
import { out } from '../output';
import type { Writer } from '../writer';

/** Lets a writer of numbers keep the text that a file had for them, where the column carries that. */
export function keepingSpelling(writer: Writer): Writer {
  return (data) => {
    const write = writer(data);
    const [texts] = data.children;
    if (!texts) return write;
    const { bytes, offsets } = spansOf(texts);
    // Arrow does not slice the children of a column that has offsets, as wide decimals do.
    const shift = data.offset - texts.offset;
    return (index) => {
      const start = offsets[shift + index];
      const end = offsets[shift + index + 1];
      if (start === end) return write(index);
      out.reserve(end - start);
      const to = out.bytes;
      let { at } = out;
      for (let from = start; from < end; from++) to[at++] = bytes[from];
      out.at = at;
    };
  };
}
