/** Values that every row of a file gains, such as a partition's. */
import type { ValueType } from '../../../../common/values';
import { Validity } from '../../columns/arrow_data';
import { DAY_SECONDS } from '../../basics/calendar';
import { Literal, out } from '../output';
import type { WriterContext, Write } from '../writer';
import type { ValueSource } from './containers';
import { keywordLimit } from './keywords';
import { momentWriter } from './times';

export function constantSource(type: ValueType, json: string, context: WriterContext): ValueSource {
  const write =
    type.kind === 'timestamp'
      ? timestamp(JSON.parse(json), type.utc, context)
      : verbatim(type, json, context);
  return (rows) => ({ presence: new Validity(rows), write });
}

function verbatim(type: ValueType, json: string, context: WriterContext): Write {
  const literal = new Literal(json);
  const quoted = json.startsWith('"');
  const tooLong = (quoted ? JSON.parse(json) : json).length > keywordLimit(context);
  const notFinite = quoted && type.kind === 'float';
  return () => {
    out.literal(literal);
    if (tooLong) out.note(context.field.key, 'too_long_for_keyword');
    if (notFinite) out.note(context.field.key, 'not_finite');
  };
}

/** Parsed and written again, so that it gets its zone's offset as a column's values do. */
function timestamp(text: string, utc: boolean, context: WriterContext): Write {
  const [clock, fraction = ''] = text.replace('Z', '').split('.');
  const seconds = Date.parse(`${clock}Z`) / 1000;
  const day = Math.floor(seconds / DAY_SECONDS);
  const write = momentWriter(utc, context);
  return () => write(day, seconds - day * DAY_SECONDS, Number(fraction), fraction.length);
}
