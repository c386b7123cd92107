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

/** These are stored a second time, beside the record, to find it by. */
export const SEARCHED = Object.keys(LEDGER_DEFINITION.mappings.properties);

/** A long record is deflated, so that it passes a proxy's limit on requests. */
const DEFLATE_FROM = 128 * 1024;

/** The record is JSON text: it has users' own names as keys, which a mapping or a client's parser could refuse.
 * Its `packed` is base64 that deflating could not shorten, and lies beside the text. */
export type Stored = { writer: string; packed?: string } & ({ json: string } | { deflated: string });

export function toStored(id: string, writer: string, record: object): Stored & { id: string } {
  const searched = Object.fromEntries(SEARCHED.map((field) => [field, (record as Json)[field]]));
  const { packed, ...rest } = record as { packed?: string };
  const json = JSON.stringify(rest);
  const content =
    json.length < DEFLATE_FROM
      ? { json }
      : { deflated: deflateRawSync(json, { level: 1 }).toString('base64') };
  return { ...searched, id, writer, ...content, packed };
}

export function fromStored<T>(stored: Stored): T {
  const record = JSON.parse(
    'json' in stored ? stored.json : inflateRawSync(Buffer.from(stored.deflated, 'base64')).toString(),
  );
  return stored.packed === undefined ? record : { ...record, packed: stored.packed };
}
