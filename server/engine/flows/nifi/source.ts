/** The processors that bring files in, as a flow's source. */
import type { FlowInput } from '../../../../common/flows';
import { compileFilter } from '../../stores/names';
import { HEADER } from '../../transforms/attributes';
import { MATCHED_RULE } from '../../transforms/rules';
import { amountsOf, countOf, timeOf, timeText } from './amounts';
import type { Component } from './component';
import { scheduleOf } from './cron';
import { isFilter, LISTERS, type NifiListing, type NifiSelection } from './listers';
import type { NifiRoots } from './roots';

export interface NifiSource extends Pick<NifiListing, 'when'> {
  settings: FlowInput['source'];
  /** For an attribute that NiFi's source writes and ours does not: what starts an expression for its value. */
  attribute(name: string): string | undefined;
}

/** What every file has here, by the names that NiFi uses. */
export const FILE_ATTRIBUTES = [
  ...['filename', 'path', 'uuid', 'file.size', 'file.lastModifiedTime', 'mime.type', 'record.count'],
  MATCHED_RULE,
];
const MOST_FILES_PER_POLL = 10_000;
const LEAST_INTERVAL_MS = 1000;
const DELETES =
  'NiFi deletes each file that it has read. Here files are kept, and still load only once. ' +
  'To delete a file when every destination has it, write "after: delete".';

export const SOURCE_TYPES = [...LISTERS.keys(), 'ListenHTTP'];

/** The type of the processor that reads the files which this one lists. */
export const fetcherOf = (type: string) => LISTERS.get(type)?.fetcher?.type;

export function sourceOf(lister: Component, fetcher: Component | undefined, roots: NifiRoots): NifiSource {
  const kind = LISTERS.get(lister.type);
  if (!kind) return listenerOf(lister);
  const { selection, attributes = {}, when } = kind.list(lister, roots);
  const { amount, age, size } = amountsOf(lister);
  const { gets } = kind;
  const noun = lister.type === 'ListS3' ? 'Object' : 'File';
  const { schedulingStrategy, schedulingPeriod } = lister.json;
  const period = lister.admit('Run Schedule', schedulingPeriod ?? '0 sec');
  const timed = () => {
    const polling = gets ? (amount('Polling Interval', timeOf) ?? gets.pollingMs) : 0;
    const batch = gets ? (amount(gets.batch[0], countOf) ?? gets.batch[1]) : Infinity;
    return {
      interval: timeText(Math.max(amount('Run Schedule', timeOf, period) ?? 0, polling, LEAST_INTERVAL_MS)),
      filesPerPoll: Math.min(batch, MOST_FILES_PER_POLL),
    };
  };
  const settings: NifiSource['settings'] = {
    type: 'folder',
    ...selection,
    ...(schedulingStrategy === 'CRON_DRIVEN' ? { schedule: scheduleOf(lister, period ?? '') } : timed()),
    minAge: age(`Minimum ${noun} Age`),
    maxAge: age(`Maximum ${noun} Age`),
    minSize: size('Minimum File Size'),
    maxSize: size('Maximum File Size'),
    after: 'keep',
    ...(fetcher && completionOf(fetcher, lister, roots)),
  };
  if (gets?.deletes(lister)) lister.note('missing', DELETES);
  else if (gets) lister.note('changed', 'NiFi loads a kept file again at each poll. Here it loads once.');
  else if (!fetcher)
    lister.note('changed', `No ${fetcherOf(lister.type)} follows it. Here the listed files are read.`);
  return { settings, when, attribute: (name) => new Map(Object.entries(attributes)).get(name) };
}

function completionOf(
  fetcher: Component,
  lister: Component,
  roots: NifiRoots,
): Pick<NifiSelection, 'after' | 'moveTo'> {
  for (const [name, listed] of Object.entries(LISTERS.get(lister.type)?.fetcher?.reads ?? {})) {
    const value = fetcher.take(name);
    if (value && !listed.test(value) && value !== lister.peek(name))
      fetcher.note('missing', `"${name}" was left out. The file that is listed is the one that is read.`);
  }
  const strategy = fetcher.take('Completion Strategy');
  if (strategy === 'Delete File') fetcher.note('missing', DELETES);
  if (strategy !== 'Move File') return {};
  fetcher.note('changed', 'A file is moved only when every destination has it, and never over another file.');
  const property = 'Move Destination Directory';
  const folder = fetcher.takeConstant(property) || fetcher.unset(property);
  return { after: 'move', moveTo: roots.folder(lister, folder, { writes: true }) };
}

function listenerOf(listener: Component): NifiSource {
  for (const name of ['Listening Port', 'Base Path']) listener.take(name);
  listener.note(
    'missing',
    '"Listening Port" and "Base Path" were left out. Senders must post a file, not a form, to ' +
      '/api/parquet_ingest/intake/ and the flow\'s name. Give them a role, and name it in "senderRoles".',
  );
  const pattern = listener.take('HTTP Headers for Attributes');
  const isHeader =
    pattern && isFilter(listener, 'HTTP Headers for Attributes', pattern) && compileFilter(pattern);
  return {
    settings: { type: 'http' },
    attribute: (name) =>
      isHeader && /^[\w.-]+$/.test(name) && !FILE_ATTRIBUTES.includes(name) && isHeader(name)
        ? HEADER + name
        : undefined,
  };
}
