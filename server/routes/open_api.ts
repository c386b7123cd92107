/** The API as an OpenAPI 3.1 document, made from the schemas that the routes validate with. */
import * as z from 'zod';
import { API_BASE, dataSourcePath, ENDPOINTS, intakePath, PLUGIN_NAME, type Api } from '../../common/api';
import { flow } from '../../common/flows';
import { version } from '../../package.json';
import { isOfFlows } from './flow_handlers';
import type { Handlers } from './handler';

type Schema = z.core.JSONSchema.JSONSchema;

/** Relative to the document itself, so that they hold under any base path. */
const OWN_CLUSTER = { url: '.', description: "The host's own cluster" };
const DATA_SOURCE = {
  url: `.${dataSourcePath('{dataSource}')}`,
  description: 'A data source of Dashboards',
  variables: { dataSource: { default: 'ID' } },
};

const XSRF = { name: 'osd-xsrf', in: 'header', required: true, schema: { type: 'string', default: 'true' } };
const BYTES = { required: true, content: { 'application/octet-stream': {} } };
const OTHER_ANSWERS: Partial<Record<keyof Api, object>> = {
  downloadRejected: { 'application/x-ndjson': {} },
  getFlowMetrics: { 'text/plain': {} },
};

const json = (schema: object) => ({ 'application/json': { schema } });
const answering = (content: object = json({ type: 'object' })) => ({
  200: { description: 'Success', content },
  default: { $ref: '#/components/responses/Problem' },
});

/** What a caller may send: before defaults and transforms. */
function jsonSchemaOf(schema: z.core.$ZodType): Schema {
  const result = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    // Objects whose keys are the user's own text are checked as maps.
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodMap)) return;
      Object.assign(jsonSchema, { type: 'object', additionalProperties: jsonSchemaOf(zodSchema.valueType) });
    },
  });
  delete result.$schema;
  return result;
}

function operationOf(name: keyof Api, { summary, input }: Handlers<keyof Api>[keyof Api]) {
  const [method, path] = ENDPOINTS[name];
  const { properties = {}, required = [], ...whole } = jsonSchemaOf(input);
  const inPath = (key: string) => path.includes(`{${key}}`);
  const inBody = (key: string) => method === 'POST' && !inPath(key);
  const members = Object.entries(properties);
  const parameters = members
    .filter(([key]) => !inBody(key))
    .map(([key, schema]) => ({
      name: key,
      in: inPath(key) ? 'path' : 'query',
      required: required.includes(key),
      schema,
    }));
  const body = {
    ...whole,
    properties: Object.fromEntries(members.filter(([key]) => inBody(key))),
    required: required.filter(inBody),
  };
  return {
    operationId: name,
    summary,
    ...(isOfFlows(name) && { servers: [OWN_CLUSTER] }),
    parameters: method === 'GET' ? parameters : [...parameters, XSRF],
    ...(method === 'PUT' && { requestBody: BYTES }),
    ...(Object.keys(properties).some(inBody) && {
      requestBody: { required: body.required.length > 0, content: json(body) },
    }),
    responses: answering(OTHER_ANSWERS[name]),
  };
}

const INTAKE = {
  operationId: 'postFile',
  summary: "Hand a file to a flow's HTTP source",
  servers: [OWN_CLUSTER],
  parameters: [{ name: 'name', in: 'path', required: true, schema: { type: 'string' } }],
  requestBody: BYTES,
  responses: answering(),
};

export function openApiDocument(handlers: Handlers<keyof Api>): object {
  const paths: Record<string, object> = { [intakePath('{name}').slice(API_BASE.length)]: { post: INTAKE } };
  for (const name of Object.keys(ENDPOINTS) as Array<keyof Api>) {
    const [method, path] = ENDPOINTS[name];
    paths[path] = { ...paths[path], [method.toLowerCase()]: operationOf(name, handlers[name]) };
  }
  return {
    openapi: '3.1.0',
    info: { title: PLUGIN_NAME, version },
    servers: [OWN_CLUSTER, DATA_SOURCE],
    // A cluster with no security plugin asks for no login.
    security: [{ login: [] }, {}],
    paths,
    components: {
      schemas: { Flow: jsonSchemaOf(flow) },
      securitySchemes: { login: { type: 'http', scheme: 'basic' } },
      responses: {
        Problem: {
          description: 'The message names the cause',
          content: json({
            type: 'object',
            properties: { message: { type: 'string' } },
            required: ['message'],
          }),
        },
      },
    },
  };
}
