/** What each endpoint takes, and what it asks of the engine. */
import * as z from 'zod';
import type { Api } from '../../common/api';
import { loadRequest } from '../../common/options';
import { RUN_STATUSES, type RejectedRow } from '../../common/report';
import { syncRequest } from '../../common/sync';
import { importNifi } from '../engine/flows/nifi';
import { rejectedLines } from '../engine/runs/rejected';
import { flowHandlers } from './flow_handlers';
import { page, text, whole, type Handlers } from './handler';
import { openApiDocument } from './open_api';

const LISTED_DOCUMENT_CHARACTERS = 100_000;

const ofRun = { run: text };
const onlyRun = z.strictObject(ofRun);

export const handlers: Handlers<keyof Api> = {
  ...flowHandlers,
  status: {
    summary: 'Tell who is calling, and the roots, upload quota and limits',
    input: z.strictObject({}),
    handle: (_, { engine, caller }) => engine.status(caller),
  },
  openApi: {
    summary: 'Get this document',
    input: z.strictObject({}),
    handle: async () => openApiDocument(handlers),
  },
  listFiles: {
    summary: 'List a folder of a root',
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
    summary: 'Start an upload, or find the unfinished one of this file',
    input: z.strictObject({
      name: text.min(1),
      bytes: whole,
      modifiedAt: z.number(),
      fingerprint: text.optional(),
    }),
    handle: (input, { engine, caller }) => engine.uploads.start(caller.user, input),
  },
  listUploads: {
    summary: "List the caller's uploads",
    input: z.strictObject({}),
    handle: async (_, { engine, caller }) => ({ uploads: await engine.uploads.list(caller.user) }),
  },
  sendPart: {
    summary: 'Send the next part of an upload',
    input: z.strictObject({ id: text, offset: whole }),
    handle: ({ id, offset }, { engine, caller, bytes }) =>
      engine.uploads.write(caller.user, id, offset, bytes),
  },
  removeUpload: {
    summary: 'Remove an upload',
    input: z.strictObject({ id: text }),
    handle: ({ id }, { engine, caller }) => engine.uploads.remove(caller.user, id).then(() => ({})),
  },
  preview: {
    summary: 'Plan a load, and write nothing',
    input: loadRequest,
    handle: (request, { engine, caller }) => engine.preview(request, caller),
  },
  startRun: {
    summary: 'Start a load',
    input: loadRequest,
    handle: (request, { engine, caller }) => engine.loads.start(caller, request),
  },
  previewSync: {
    summary: 'Count what a sync would add, change and remove, and write nothing',
    input: syncRequest,
    handle: (request, { engine, caller }) => engine.syncs.preview(caller, request),
  },
  startSync: {
    summary: 'Start a sync, which makes an index equal its files',
    input: syncRequest,
    handle: (request, { engine, caller }) => engine.syncs.start(caller, request),
  },
  listRuns: {
    summary: 'Search the history of runs',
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
    summary: "Get a run's report",
    input: z.strictObject({ ...ofRun, offset: whole.optional(), limit: whole.optional() }),
    handle: (input, { engine, caller }) => engine.runs.report(caller, input),
  },
  cancelRun: {
    summary: 'Cancel a run',
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.runs.cancel(caller, run),
  },
  resumeRun: {
    summary: 'Resume a stopped run, or settle its held files',
    input: z.strictObject({
      ...ofRun,
      onChange: z.enum(['replace', 'append']).optional(),
      allowShrink: z.boolean().optional(),
      removeOthers: z.boolean().optional(),
    }),
    handle: ({ run, ...choice }, { engine, caller }) => engine.resume(caller, run, choice),
  },
  retryRun: {
    summary: "Send a run's rejected and missing rows again, with its own options",
    input: onlyRun.extend({ values: z.boolean().optional() }),
    handle: ({ run, values }, { engine, caller }) => engine.resume(caller, run, { retry: true, values }),
  },
  previewUndo: {
    summary: 'Tell what an undo would remove and leave',
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.previewUndo(caller, run),
  },
  undoRun: {
    summary: 'Remove the documents that a run created',
    input: onlyRun,
    handle: ({ run }, { engine, caller }) => engine.undo(caller, run),
  },
  listRejected: {
    summary: "List a run's rejected rows",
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
    summary: "Download all of a run's rejected rows",
    input: onlyRun,
    handle: async ({ run }, { engine, caller }) => rejectedLines(await engine.rejected(caller, run)),
  },
  listIndices: {
    summary: 'List the indices that loads and syncs have filled',
    input: z.strictObject({ search: text.optional(), ...page(20) }),
    handle: (input, { engine, caller }) => engine.listIndices(caller, input),
  },
  getIndex: {
    summary: "Get an index's sources, counts and latest runs",
    input: z.strictObject({ index: text }),
    handle: ({ index }, { engine, caller }) => engine.summarizeIndex(caller, index),
  },
  listTargets: {
    summary: 'List the indices, aliases and data streams to choose from',
    input: z.strictObject({}),
    handle: async (_, { engine, caller }) => ({ names: await engine.listTargets(caller) }),
  },
  viewIndex: {
    summary: "Get an index's count, mapping and sample documents",
    input: z.strictObject({ index: text, brief: z.stringbool().optional() }),
    handle: ({ index, brief }, { engine, caller }) => engine.viewIndex(caller, index, brief),
  },
  verifyIndex: {
    summary: 'Find the loaded rows that an index lacks',
    input: z.strictObject({ index: text, values: z.stringbool().optional() }),
    handle: ({ index, values }, { engine, caller }) => engine.verify(caller, index, values),
  },
  importNifi: {
    summary: "Turn NiFi's export into a flow, and save nothing",
    input: z.strictObject({ definition: z.string() }),
    handle: async ({ definition }) => importNifi(definition),
  },
  trace: {
    summary: "Find a document's file, row and run",
    input: z.strictObject({ id: text, index: text.optional() }),
    handle: async ({ id, index }, { engine, caller }) => ({ origins: await engine.trace(caller, id, index) }),
  },
};
