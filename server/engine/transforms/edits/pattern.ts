import { RE2JS } from 're2js';
import { messageOf, Problem } from '../../../../common/problem';

/** RE2 takes linear time, whatever the pattern and the text. */
export function patternOf(text: string): RE2JS {
  try {
    return RE2JS.compile(text);
  } catch (error) {
    throw new Problem('invalid', `"${text}" is not a regular expression: ${messageOf(error)}`);
  }
}
