/** Small NiFi exports, built in place. */
import { flowOf } from '../../../server/engine/flows/forms';
import { importNifi } from '../../../server/engine/flows/nifi';
import { compile } from '../../../server/engine/transforms/expressions';

export const part = (type, properties = {}, more = {}) => ({
  identifier: type,
  type: `org.apache.nifi.${type}`,
  properties,
  ...more,
});
export const link = (from, to, ...names) => ({
  source: { id: from },
  destination: { id: to },
  selectedRelationships: names.length > 0 ? names : ['success'],
});
export const get = (properties = {}, more = {}) =>
  part('GetFile', { 'Input Directory': '/in', 'Keep Source File': 'true', ...properties }, more);
export const put = (properties = {}, more = {}) =>
  part('PutElasticsearchRecord', { Index: 'rows', 'Record Reader': 'ParquetReader', ...properties }, more);

/** The processors are joined in a row, unless `group` says otherwise. */
export function imported(processors, group = {}, parameterContexts = {}) {
  const connections = processors.slice(1).map((it, at) => link(processors[at].identifier, it.identifier));
  const controllerServices = [part('ParquetReader')];
  const flowContents = { name: 'test', processors, connections, controllerServices, ...group };
  const result = importNifi(JSON.stringify({ flowContents, parameterContexts }));
  expect(flowOf({ yaml: result.yaml })).toEqual(result.flow);
  const missing = result.notes.filter(({ kind }) => kind === 'missing');
  return { ...result, missing: missing.map(({ component, message }) => `${component}: ${message}`) };
}

export const like = (...texts) => texts.map((text) => expect.stringContaining(text));

export const valueOf = (text, attributes = {}) =>
  compile(text).evaluate({ attributes: new Map<string, string>(Object.entries(attributes)), now: 0 });
