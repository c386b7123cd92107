/** What each endpoint of flows takes, and what it asks of the engine. */
import { z } from 'zod';
import type { Api } from '../../common/api';
import type { FlowInput } from '../../common/flows';
import { flowOf, formsOf } from '../engine/flows/forms';
import { page, text, type Handlers } from './handler';

/** YAML is parsed on the host's own thread. */
const YAML_CHARACTERS = 256 * 1024;

const given = { flow: z.custom<FlowInput>().optional(), yaml: z.string().max(YAML_CHARACTERS).optional() };
const onlyGiven = z.strictObject(given);
const named = { name: text.max(64) };
const onlyName = z.strictObject(named);
const ids = z.array(text.max(64)).max(1000);

type FlowEndpoint = Extract<keyof Api, `${string}Flow${string}` | 'flowSetup'>;

export const flowHandlers: Handlers<FlowEndpoint> = {
  flowSetup: {
    input: z.strictObject({}),
    handle: (_, { flows }) => flows.setup(),
  },
  translateFlow: {
    input: onlyGiven,
    handle: async (input) => formsOf(flowOf(input)),
  },
  checkFlow: {
    input: onlyGiven,
    handle: async (input, { flows, caller }) => ({ checks: await flows.check(caller, flowOf(input)) }),
  },
  dryRunFlow: {
    input: z.strictObject({ ...given, headers: z.record(text, text).optional() }),
    handle: (input, { flows, caller }) => flows.dryRun(caller, flowOf(input), input.headers),
  },
  listFlows: {
    input: z.strictObject({}),
    handle: async (_, { flows, caller }) => ({ flows: await flows.list(caller) }),
  },
  saveFlow: {
    input: z.strictObject({ ...given, revision: z.number().int().optional() }),
    handle: (input, { flows, caller }) => flows.save(caller, flowOf(input), input.revision),
  },
  getFlow: {
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.view(caller, name),
  },
  removeFlow: {
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.remove(caller, name).then(() => ({})),
  },
  startFlow: {
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.start(caller, name, 'standing'),
  },
  runFlowOnce: {
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.start(caller, name, 'once'),
  },
  stopFlow: {
    input: onlyName,
    handle: ({ name }, { flows, caller }) => flows.stop(caller, name),
  },
  listFlowFiles: {
    input: z.strictObject({
      ...named,
      state: z.enum(['queued', 'working', 'done', 'failed', 'unmatched']).optional(),
      ...page(1000),
      offset: z.coerce.number().int().min(0).max(9000).optional(),
    }),
    handle: (input, { flows, caller }) => flows.files(caller, input),
  },
  retryFlowFiles: {
    input: z.strictObject({
      ...named,
      ids: ids.optional(),
      onChange: z.enum(['replace', 'append']).optional(),
    }),
    handle: async (input, { flows, caller }) => ({ files: await flows.retry(caller, input) }),
  },
  discardFlowFiles: {
    input: z.strictObject({ ...named, ids }),
    handle: async ({ name, ids }, { flows, caller }) => ({ files: await flows.discard(caller, name, ids) }),
  },
};
