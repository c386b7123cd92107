import { IsoDates } from '../../basics/iso_dates';
import { isOn } from '../../plan/mappings';
import { out } from '../output';
import type { WriterContext, Writer } from '../writer';

/** Counts the strings that an existing date field will store but not index. */
export function countingNonDates(writer: Writer, { field: { key, mapping } }: WriterContext): Writer {
  if (mapping.format !== 'strict_date_optional_time' || !isOn(mapping.ignore_malformed)) return writer;
  const dates = new IsoDates();
  return (data) => {
    const write = writer(data);
    return (index) => {
      const quote = out.at;
      write(index);
      if (!dates.holds(out.bytes, quote + 1, out.at - 1)) out.note(key, 'unindexable_value');
    };
  };
}
