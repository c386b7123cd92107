/** What a remedy does to the load that is being prepared. */
import type { Remedy } from '../common/problem';
import { withField, withOptions } from './choices';
import { isReadOption } from './components/form/read_fields';
import type { Draft } from './draft';

/** The options that hold for every plan of a load. */
const OF_RUN: string[] = ['filter', 'recursive', 'onChange', 'allowShrink'];

/** An option of a plan goes to the plan `key`, or with no key to all. */
export function withRemedy(draft: Draft, { option, field, value }: Remedy, key?: string): Draft {
  const change = { [option]: value };
  if (field === undefined && isReadOption(option)) return { ...draft, read: { ...draft.read, ...change } };
  if (OF_RUN.includes(option)) return { ...draft, ...change };
  return field === undefined ? withOptions(draft, key, change) : withField(draft, field, change);
}
