/** A flow as a value and as YAML. */
import { parse as parseYaml, stringify } from 'yaml';
import { flow as schema, type Flow, type FlowForms, type FlowGiven } from '../../../common/flows';
import { parse } from '../../../common/parse';
import { messageOf, Problem } from '../../../common/problem';

export function flowOf({ flow, yaml }: FlowGiven): Flow {
  if ((flow === undefined) === (yaml === undefined))
    throw new Problem('invalid', 'Give either flow or yaml.');
  return parse(schema, yaml === undefined ? flow : fromYaml(yaml));
}

export function formsOf(flow: Flow): FlowForms {
  return { flow, yaml: stringify(flow, { lineWidth: 0, aliasDuplicateObjects: false }) };
}

function fromYaml(text: string): unknown {
  try {
    // Warnings would go out as warnings of the process, which can end Dashboards.
    return JSON.parse(JSON.stringify(parseYaml(text, { logLevel: 'error' })));
  } catch (error) {
    throw new Problem('invalid', `This is not YAML: ${messageOf(error)}`);
  }
}
