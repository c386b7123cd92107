import type { z } from 'zod';
import { Problem } from './problem';

/** YAML and Dashboards' keystore read a password such as 1e5 as a number, and what was typed is then lost. */
export const NUMBER_FOR_TEXT =
  'expected string, received number. Put text that looks like a number in double quotes';

/** With a space missing, YAML takes `password:secret` for a key. */
const shownKey = (key: string) => `"${key.replace(/[^\w.-].*/s, '…')}"`;

/** Checks a user's input, and names each thing that is wrong with it. */
export function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input, {
    error(issue) {
      if (issue.code === 'unrecognized_keys')
        return `Unrecognized key${issue.keys.length > 1 ? 's' : ''}: ${issue.keys.map(shownKey).join(', ')}`;
      const isNumberForText =
        issue.code === 'invalid_type' && issue.expected === 'string' && typeof issue.input === 'number';
      return isNumberForText ? NUMBER_FOR_TEXT : undefined;
    },
  });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Problem('invalid', faults.join('; '));
}
