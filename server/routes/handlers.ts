/** What each endpoint takes, and what it asks of the engine. */
import { z } from 'zod';
import type { Api } from '../../common/api';
import { loadRequest } from '../../common/options';
import { RUN_STATUSES, type RejectedRow } from '../../common/report';
import { importNifi } from '../engine/flows/nifi';
import { rejectedLines } from '../engine/run/rejected';
import { flowHandlers } from './flow_handlers';
import { page, text, whole, type Handlers } from './handler';

const LISTED_DOCUMENT_CHARACTERS = 100_000;

const ofRun = { run: text };
const onlyRun = z.strictObject(ofRun);

export const handlers: Handlers<keyof Api> = {
  ...flowHandlers,
  status: {
    input: z.strictObject({}),
    handle: (_, { engine, caller }) => engine.status(caller),
  },
  listFiles: {
    input: z.strictObject({
      root: text,
      path: text.optional(),
      filter: text.optional(),
      search: text.optional(),
      ...page(1000),
    }),
    handle: (input, { engine }) => engine.listFiles(input),
  },
  startUpload: {
    input: z.strictObject({
      name: text.min(1),
      bytes: whole,
      modifiedAt: z.number(),
      fingerprint: text.optional(),
    }),
    handle: (input, { engine, caller }) => engine.uploads.start(caller.user, input),
  },
  sendPart: {
    input: z.strictObject({ id: text, offset: whole }),
    handle: ({ id, offset }, { engine, caller, bytes }) =>
      engine.uploads.write(caller.user, id, offset, bytes),
  },
  removeUpload: {
    input: z.strictObject({ id: text }),
    handle: ({ id }, { engine, caller }) => engine.uploads.remove(caller.user, id).then(() => ({})),
  },
  preview: {
    input: loadRequest,
    handle: (request, { engine, caller }) => engine.preview(caller.user, request, caller.cluster),
  },
  startRun: {
    input: loadRequest,
    handle: (request, { engine, caller }) => engine.runs.start(caller, request),
  },
  listRuns: {
    input: z.strictObject({
      file: text.optional(),
      index: text.optional(),
      user: text.optional(),
      status: z.enum(RUN_STATUSES).optional(),
      ...page(1000),
      offset: whole.max(9000, 'is at most 9000; narrow the search to see older runs').optional(),
    }),
    handle: (input, { engine, caller }) => engine.runs.list(caller, input),
  },
  getRun: {
    input: z.strictObject({ ...ofRun, ...page(Infinity) }),
    handle: (input, { engine, caller }) => engine.runs.report(caller, input),
  },
  cancelRun: {
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.runs.cancel(caller, run),
  },
  resumeRun: {
    input: z.strictObject({ ...ofRun, onChange: z.enum(['replace', 'append']).optional() }),
    handle: ({ run, onChange }, { engine, caller }) => engine.runs.resume(caller, run, { onChange }),
  },
  retryRun: {
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.runs.resume(caller, run, { retry: true }),
  },
  previewUndo: {
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.previewUndo(caller, run),
  },
  undoRun: {
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.runs.undo(caller, run),
  },
  listRejected: {
    input: z.strictObject({ ...ofRun, reason: text.optional(), ...page(200) }),
    async handle({ run, limit = 50, ...query }, { engine, caller }) {
      const rows: RejectedRow[] = [];
      for await (const row of await engine.rejected(caller, run, { ...query, limit })) {
        const tooLong = (row.document?.length ?? 0) > LISTED_DOCUMENT_CHARACTERS;
        rows.push(tooLong ? { ...row, document: '"(too long to show here; it is in the download)"' } : row);
      }
      return { rows };
    },
  },
  downloadRejected: {
    input: onlyRun,
    handle: async ({ run }, { engine, caller }) => rejectedLines(await engine.rejected(caller, run)),
  },
  viewIndex: {
    input: z.strictObject({ index: text, brief: z.stringbool().optional() }),
    handle: ({ index, brief }, { engine, caller }) => engine.viewIndex(caller, index, brief),
  },
  verifyIndex: {
    input: z.strictObject({ index: text }),
    handle: ({ index }, { engine, caller }) => engine.verify(caller, index),
  },
  importNifi: {
    input: z.strictObject({ definition: z.string() }),
    handle: async ({ definition }) => importNifi(definition),
  },
  trace: {
    input: z.strictObject({ id: text, index: text.optional() }),
    handle: async ({ id, index }, { engine, caller }) => ({ origins: await engine.trace(caller, id, index) }),
  },
};
