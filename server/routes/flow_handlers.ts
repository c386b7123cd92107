/** What each endpoint of flows takes, and what it asks of the engine. */
import * as z from 'zod';
import type { Api } from '../../common/api';
import type { FlowInput } from '../../common/flows';
import { flowOf, formsOf } from '../engine/flows/forms';
import { metricsOf } from '../engine/flows/operating/metrics';
import { page, text, whole, type Handlers } from './handler';

/** YAML is parsed on the host's own thread. */
const YAML_CHARACTERS = 256 * 1024;

/** `flowOf` checks both forms against the one schema. */
const flow = z.custom<FlowInput>().meta({ $ref: '#/components/schemas/Flow' });
const given = { flow: flow.optional(), yaml: z.string().max(YAML_CHARACTERS).optional() };
const onlyGiven = z.strictObject(given);
const named = { name: text.max(64) };
const onlyName = z.strictObject(named);
/** A search reaches 10,000 hits. */
const searchPage = { ...page(1000), offset: whole.max(9000).optional() };
const ids = z.array(text.max(64)).max(1000);

type FlowEndpoint = Extract<keyof Api, `${string}Flow${string}` | 'flowSetup'>;

export const isOfFlows = (name: keyof Api) => name in flowHandlers;

export const flowHandlers: Handlers<FlowEndpoint> = {
  flowSetup: {
    summary: 'List the roots and processors that a flow can use',
    input: z.strictObject({}),
    handle: (_, { flows }) => flows.setup(),
  },
  translateFlow: {
    summary: 'Give a flow as an object and as YAML',
    input: onlyGiven,
    handle: async (input) => formsOf(flowOf(input)),
  },
  checkFlow: {
    summary: 'Find what would keep a flow from starting',
    input: onlyGiven,
    handle: async (input, { flows, caller }) => ({ checks: await flows.check(caller, flowOf(input)) }),
  },
  dryRunFlow: {
    summary: 'Tell what a flow would do with the next files',
    input: z.strictObject({
      ...given,
      headers: z.record(text, text).optional(),
      file: text.max(64).optional(),
    }),
    handle: (input, { flows, caller }) => flows.dryRun(caller, flowOf(input), input),
  },
  listFlows: {
    summary: 'List the flows',
    input: z.strictObject({}),
    handle: async (_, { flows, caller }) => ({ flows: await flows.list(caller) }),
  },
  saveFlow: {
    summary: 'Create a flow, or change one',
    input: z.strictObject({ ...given, revision: z.number().int().optional() }),
    handle: (input, { flows, caller }) => flows.save(caller, flowOf(input), input.revision),
  },
  getFlow: {
    summary: 'Get a flow and its status',
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.view(caller, name),
  },
  removeFlow: {
    summary: 'Remove a stopped flow',
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.remove(caller, name).then(() => ({})),
  },
  startFlow: {
    summary: 'Start a flow',
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.start(caller, name, 'continuous'),
  },
  runFlowOnce: {
    summary: 'Run a flow once',
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.start(caller, name, 'once'),
  },
  stopFlow: {
    summary: 'Stop a flow',
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.stop(caller, name),
  },
  listFlowFiles: {
    summary: "List a flow's files",
    input: z.strictObject({
      ...named,
      state: z.enum(['queued', 'working', 'merging', 'done', 'failed', 'unmatched']).optional(),
      ...searchPage,
    }),
    handle: (input, { flows, caller }) => flows.files(caller, input),
  },
  retryFlowFiles: {
    summary: "Queue a flow's failed and unmatched files again",
    input: z.strictObject({
      ...named,
      ids: ids.optional(),
      run: z.string().optional(),
      onChange: z.enum(['replace', 'append']).optional(),
      allowShrink: z.boolean().optional(),
    }),
    handle: async (input, { flows, caller }) => ({ files: await flows.retry(caller, input) }),
  },
  discardFlowFiles: {
    summary: "Give up a flow's files, or the merges that have claimed them",
    input: z.strictObject({ ...named, ids }),
    handle: async ({ name, ids }, { flows, caller }) => ({ files: await flows.discard(caller, name, ids) }),
  },
  listFlowChanges: {
    summary: 'List who changed a flow, and its revisions',
    input: z.strictObject({ ...named, ...searchPage }),
    handle: (input, { flows, caller }) => flows.history.changes(caller, input),
  },
  listFlowEvents: {
    summary: "List a flow's events, or those of a file",
    input: z.strictObject({ ...named, file: text.max(200).optional(), ...searchPage }),
    handle: (input, { flows, caller }) => flows.history.events(caller, input),
  },
  getFlowChart: {
    summary: "Count a flow's files and rows over time",
    input: z.strictObject({
      ...named,
      hours: whole
        .min(1)
        .max(24 * 366)
        .optional(),
    }),
    handle: (input, { flows, caller }) => flows.history.chart(caller, input),
  },
  getFlowMetrics: {
    summary: 'Give the metrics of all flows, for Prometheus',
    input: z.strictObject({}),
    handle: async (_, { flows, caller }) => metricsOf(await flows.list(caller)),
  },
};
