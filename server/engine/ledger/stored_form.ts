/** How records lie in the ledger's index. */
import { deflateRawSync, inflateRawSync } from 'zlib';
import type { Json } from '../../../common/plan';

export const LEDGER_VERSION = 2;

const keyword = { type: 'keyword' };
const filterOnly = { type: 'keyword', doc_values: false, ignore_above: 8000 };

export const LEDGER_DEFINITION = {
  settings: { number_of_shards: 1, auto_expand_replicas: '0-1', hidden: true },
  mappings: {
    dynamic: false,
    _meta: { ledgerVersion: LEDGER_VERSION },
    properties: {
      id: keyword,
      kind: filterOnly,
      run: keyword,
      runs: filterOnly,
      user: filterOnly,
      status: filterOnly,
      index: filterOnly,
      indices: filterOnly,
      paths: filterOnly,
      identity: filterOnly,
      uuids: filterOnly,
      sets: filterOnly,
      heads: filterOnly,
      flow: filterOnly,
      state: keyword,
      inbox: filterOnly,
      holder: filterOnly,
      spent: { type: 'boolean' },
      pass: { type: 'long' },
      sampledRows: { type: 'long' },
      dueAt: { type: 'long' },
      changedAt: { type: 'date' },
      startedAt: { type: 'date' },
      heartbeatAt: { type: 'date', format: 'epoch_millis' },
    },
  },
};

/** These are stored beside the record's text, to find it by. */
export const SEARCHED = Object.keys(LEDGER_DEFINITION.mappings.properties);

/** The `id` beside the text is the document's. A record may have one of its own. */
const BESIDE = new Set([...SEARCHED.filter((field) => field !== 'id'), 'packed']);

/** A long record is deflated, so that it passes a proxy's limit on requests. */
const DEFLATE_FROM = 128 * 1024;
const DEFLATE_PAGE_FROM = 4 * 1024;

/** The record is JSON text: it has users' own names as keys, which a mapping or a client's parser could refuse.
 * Its `packed` is base64 that deflating could not shorten, and lies beside the text. */
export type Stored = { writer: string; packed?: string } & ({ json: string } | { deflated: string });

export function toStored(id: string, writer: string, record: object): Stored & { id: string } {
  const [stored, rest]: Json[] = [{ id, writer }, {}];
  for (const [field, value] of Object.entries(record)) (BESIDE.has(field) ? stored : rest)[field] = value;
  const json = JSON.stringify(rest);
  // A page of a run's files says much the same of each.
  if (json.length < (stored.kind === 'files' ? DEFLATE_PAGE_FROM : DEFLATE_FROM)) stored.json = json;
  else stored.deflated = deflateRawSync(json, { level: 1 }).toString('base64');
  return stored as Stored & { id: string };
}

export function fromStored<T>(stored: Stored): T {
  const record = JSON.parse(
    'json' in stored ? stored.json : inflateRawSync(Buffer.from(stored.deflated, 'base64')).toString(),
  );
  for (const [field, value] of Object.entries(stored))
    if (BESIDE.has(field) && !(field in record)) record[field] = value;
  return record;
}
