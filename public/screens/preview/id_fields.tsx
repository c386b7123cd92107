import React from 'react';
import type { Plan } from '../../../common/plan';
import { NO_CHANGE_RULES } from '../../components/form/change_fields';
import { KeyFields } from '../../components/form/key_fields';
import { flatten, type Overrides } from './overrides';

/** An id is a single value: no container, and inside no list or map. */
export const possibleIds = (plan?: Plan) =>
  flatten(plan?.fields ?? [])
    .filter(({ field }) => !field.point && !['list', 'map', 'struct'].includes(field.type.kind))
    .filter(({ parents }) => parents.every(({ type }) => type.kind === 'struct'))
    .map(({ field }) => field.key);

export function IdFields({
  plan,
  overrides: { options, set },
  help,
}: {
  plan?: Plan;
  overrides: Overrides;
  help: string;
}) {
  return (
    <KeyFields
      help={help}
      value={options.id}
      columns={possibleIds(plan)}
      onChange={(id) => set(id === undefined ? { id, operation: undefined, ...NO_CHANGE_RULES } : { id })}
    />
  );
}
