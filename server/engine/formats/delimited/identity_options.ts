import { isDeepStrictEqual } from 'util';
import type { ReadOptions } from '../../../../common/formats';
import { Problem } from '../../../../common/problem';

/** The named options that change `outcome`. Only those may enter a file's identity, or its rows would load twice. */
export function identityOptions(
  options: ReadOptions,
  names: Array<keyof ReadOptions>,
  outcome: (options: ReadOptions) => unknown,
): ReadOptions {
  let needed = options;
  const matters = (name: keyof ReadOptions) => {
    const without = { ...needed, [name]: undefined };
    try {
      if (!isDeepStrictEqual(outcome(without), outcome(options))) return true;
    } catch (error) {
      if (error instanceof Problem) return true;
      throw error;
    }
    needed = without;
    return false;
  };
  const used = names.filter((name) => options[name] !== undefined && matters(name));
  return Object.fromEntries(used.map((name) => [name, options[name]]));
}
