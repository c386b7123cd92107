/** A flow as a value and as YAML. */
import { stringify } from 'yaml';
import { flow as schema, type Flow, type FlowForms, type FlowGiven } from '../../../common/flows';
import { parse } from '../../../common/parse';
import { Problem } from '../../../common/problem';
import { fromYaml } from '../basics/yaml';

export function flowOf({ flow, yaml }: FlowGiven): Flow {
  if ((flow === undefined) === (yaml === undefined))
    throw new Problem('invalid', 'Give either flow or yaml.');
  return parse(schema, yaml === undefined ? flow : fromYaml(yaml, schema));
}

export function formsOf(flow: Flow): FlowForms {
  return { flow, yaml: stringify(flow, { lineWidth: 0, aliasDuplicateObjects: false }) };
}
