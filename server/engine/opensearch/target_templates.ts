/** What the cluster's templates would make of a name that is still free. */
import type { Json } from '../../../common/plan';
import { asJson, flatSettings, matchesPattern, pathsOf, propertiesOf } from '../plan/mappings';
import { type Target, unknownTarget } from '../plan/target';
import { apiPath, type Cluster } from './cluster';
import { readJson, unlessForbidden } from './target_reads';

interface TemplateContent {
  mappings?: Json;
  settings?: Json;
}

interface Template extends TemplateContent {
  index_patterns: string[];
  priority?: number;
  order?: number;
  data_stream?: { timestamp_field?: { name: string } };
}

type NamedTemplate = Template & { name: string };
type Templates = { composable: NamedTemplate[]; legacy: NamedTemplate[] } | 'forbidden';

/** Only what is needed to choose among them, since a cluster may have hundreds. */
export async function listTemplates(cluster: Cluster): Promise<Templates> {
  const list = <T>(path: string, parts: string[]) =>
    unlessForbidden(cluster.find<T>({ method: 'GET', path, query: { filter_path: parts.join() } }));
  const [composable, legacy] = await Promise.all([
    list<{ index_templates?: Array<{ name: string; index_template: Template }> }>('/_index_template', [
      'index_templates.name',
      ...['index_patterns', 'priority', 'data_stream'].map(
        (part) => `index_templates.index_template.${part}`,
      ),
    ]),
    list<Record<string, Template>>('/_template', ['*.index_patterns', '*.order']),
  ]);
  if (composable === 'forbidden' || legacy === 'forbidden') return 'forbidden';
  return {
    composable: (composable?.index_templates ?? []).map(({ name, index_template }) => ({
      ...index_template,
      name,
    })),
    legacy: Object.entries(legacy ?? {}).map(([name, template]) => ({ ...template, name })),
  };
}

export async function describeNew(cluster: Cluster, name: string, templates: Templates): Promise<Target> {
  const bare: Target = { ...unknownTarget(name), kind: 'new_index' };
  if (templates === 'forbidden') return { ...bare, templates: undefined };
  const matching = (list: NamedTemplate[]) =>
    list
      .filter((template) => template.index_patterns.some((pattern) => matchesPattern(pattern, name)))
      .sort((a, b) => (a.priority ?? a.order ?? 0) - (b.priority ?? b.order ?? 0));

  // One composable template stands alone. Only without one do all legacy templates apply, in rising order.
  const winner = matching(templates.composable).pop();
  const used = winner ? [winner] : matching(templates.legacy);
  const layers = await unlessForbidden(
    Promise.all(
      used.map((template) => (winner ? simulate(cluster, name) : readLegacy(cluster, template.name))),
    ),
  );
  const timestampField = winner?.data_stream && (winner.data_stream.timestamp_field?.name ?? '@timestamp');
  const stream = timestampField !== undefined && { kind: 'new_data_stream' as const, timestampField };
  if (layers === 'forbidden') return { ...bare, ...stream, templates: undefined };

  const builtIn = stream ? [{ mappings: { properties: { [stream.timestampField]: { type: 'date' } } } }] : [];
  return {
    ...bare,
    ...stream,
    ...overlay([...builtIn, ...layers]),
    templates: used.map((template) => template.name),
  };
}

/** OpenSearch merges the component templates for us. */
async function simulate(cluster: Cluster, index: string): Promise<TemplateContent> {
  const path = apiPath`/_index_template/_simulate_index/${index}`;
  return (await readJson<{ template?: TemplateContent }>(cluster, { method: 'POST', path }))?.template ?? {};
}

async function readLegacy(cluster: Cluster, name: string): Promise<TemplateContent> {
  const path = apiPath`/_template/${name}`;
  return (await readJson<Record<string, TemplateContent>>(cluster, { method: 'GET', path }))?.[name] ?? {};
}

/** Later layers win. */
function overlay(layers: TemplateContent[]): Required<TemplateContent> {
  const all = layers.map((layer) => asJson(layer.mappings));
  const dynamicTemplates = [...all].reverse().flatMap((mappings) => mappings.dynamic_templates ?? []);
  return {
    mappings: {
      ...all.reduce((merged, mappings) => ({ ...merged, ...mappings }), {}),
      ...(dynamicTemplates.length > 0 && { dynamic_templates: dynamicTemplates }),
      properties: propertiesOf(new Map(all.flatMap((mappings) => [...pathsOf(mappings)])), new Map()),
    },
    settings: Object.assign({}, ...layers.map((layer) => flatSettings(layer.settings ?? {}))),
  };
}
