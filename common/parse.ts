import type { z } from 'zod';
import { Problem } from './problem';

/** Checks a user's input, and names each thing that is wrong with it. */
export function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Problem('invalid', faults.join('; '));
}
