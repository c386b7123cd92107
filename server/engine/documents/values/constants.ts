/** Values that every row of a file gains, such as a partition's. */
import { Literal, out } from '../output';
import { Presence, type Context } from '../writer';
import type { Source } from './containers';
import { keywordLimit } from './keywords';

export function constantSource(json: string, context: Context): Source {
  const literal = new Literal(json);
  const text: string = json.startsWith('"') ? JSON.parse(json) : json;
  const tooLong = text.length > keywordLimit(context);
  const write = () => {
    out.literal(literal);
    if (tooLong) out.note(context.field.key, 'too_long_for_keyword');
  };
  return (rows) => ({ presence: new Presence(rows), write });
}
