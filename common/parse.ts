import type { z } from 'zod';
import { Problem } from './problem';

/** YAML and Dashboards' keystore read a password such as 1e5 as a number, and what was typed is then lost. */
export const NUMBER_FOR_TEXT =
  'expected string, received number. Put text that looks like a number in double quotes';

/** Checks a user's input, and names each thing that is wrong with it. */
export function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input, {
    error: (issue) =>
      issue.code === 'invalid_type' && issue.expected === 'string' && typeof issue.input === 'number'
        ? NUMBER_FOR_TEXT
        : undefined,
  });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Problem('invalid', faults.join('; '));
}
