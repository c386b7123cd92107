/** A column's values as text, spelled as a document would spell them. */
import type { Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import { Problem } from '../../../../common/problem';
import type { Column } from '../../../../common/values';
import { QUOTE } from '../../basics/ascii';
import { BadRow } from '../../columns/bad_row';
import { out } from '../../documents/output';
import { writerFor } from '../../documents/values';

export const unquoted = (json: string): string => (json.charCodeAt(0) === QUOTE ? JSON.parse(json) : json);

/** For values that are not null. Bytes are taken as text, which is how some writers store strings. */
export function textReader(
  { name, type }: Column,
  limits: Limits,
): (data: Data) => (index: number) => string {
  const field = { key: name, mapping: { type: 'keyword' }, bytes: 'text' as const };
  const writer = writerFor(type, { field, limits });
  return (data) => {
    const write = writer(data);
    return (index) => {
      out.rewind(0, 0);
      try {
        write(index);
      } catch (thrown) {
        if (!(thrown instanceof BadRow)) throw thrown;
        throw new Problem('bad_source', `A row cannot be processed: ${thrown.reason}.`);
      }
      return unquoted(out.textFrom(0));
    };
  };
}
