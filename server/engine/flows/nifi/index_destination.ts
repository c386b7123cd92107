/** PutElasticsearchRecord as an index destination. */
import type { IndexDestination } from '../../../../common/flows';
import type { Component } from './component';

/** Nothing for one that deletes: importing it as a load would do the opposite. */
export function indexDestinationOf(put: Component): IndexDestination | undefined {
  const operation = (put.takeConstant('Index Operation') ?? 'index').toLowerCase();
  if (operation === 'delete') return put.leaveOut('missing', 'It deletes documents, and was left out.');
  if (operation !== 'create' && operation !== 'index')
    put.undecided('"Index Operation" can be only create or index. Documents are never updated in part.');
  if (put.take('Index Operation Record Path'))
    put.undecided(
      '"Index Operation Record Path" was left out, so every row would be added. See "deleteWhen".',
    );
  const id = idOf(put);
  const destination: IndexDestination = {
    type: 'index',
    name: put.name,
    index: put.take('Index') || put.unset('Index'),
    id,
    operation: id && (operation === 'index' || operation === 'upsert') ? 'index' : undefined,
    pipeline: put.takeConstant('pipeline') || undefined,
  };
  put.note('changed', "A new index is mapped from the file's schema. Batches and retries need no settings.");
  const client = put.service('Client Service');
  client?.leaveOut('changed', 'The cluster, its credentials and TLS are not part of a flow.');
  if (client?.take('Suppress Null and Empty Values') !== 'never-suppress')
    put.note('changed', 'Empty strings and lists are kept. The drop_empty processor leaves them out.');
  else put.note('changed', 'A column that is null is left out of its document.');
  return destination;
}

function idOf(put: Component): string | undefined {
  const path = put.takeConstant('ID Record Path');
  if (!path) return undefined;
  const [, plain, quoted] = /^\/(?:([\p{L}\p{N}_@-]+)|'([^'.]+)')$/u.exec(path.trim()) ?? [];
  if (!plain && !quoted)
    return put.note('missing', '"ID Record Path" is not one top-level column. Set "id".');
  if (put.take('Retain Record Path ID Field') !== 'true')
    put.note('changed', 'The id column also stays in the document.');
  return plain ?? quoted;
}
