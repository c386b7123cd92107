/** Turns changes in what a flow needs into alerts. The ledger has what was last told, so only one instance tells it. */
import { ALERT_KINDS, type Alert } from '../../../../common/flow_history';
import type { AlertKind, Attention } from '../../../../common/flows';
import { flowRecordId, type AlertsRecord } from '../../ledger/flow_records';
import { inState, LATEST_FIRST, publicId, type FlowState } from '../flow_state';
import { WEBHOOK_TIMEOUT_MS } from './webhook';

const FILES_TRACKED = 500;
const FILES_NAMED = 10;
const CLEARED: Record<AlertKind, string> = {
  failed: 'No file is failed or held any more.',
  unmatched: 'No file is without a destination any more.',
  stuck: 'It is no longer stuck.',
  late: 'It is no longer late.',
};

type News = Pick<Alert, 'kind' | 'status' | 'message' | 'files'> & { ids?: string[] };

export function alertOf(flow: string, { kind, status, message, files }: News): Alert {
  const names = files?.length ? ` New: ${files.map(({ path }) => JSON.stringify(path)).join(', ')}` : '';
  // Chat services read angle brackets in `text` as links and mentions.
  const text = `Flow ${flow}: ${message}${names}`.replace(/[<>]/g, '_');
  return { text, flow, kind, status, message, files, at: new Date().toISOString() };
}

/** An alert that `send` fails for stays due. */
export async function updateAlerts(
  flowState: FlowState,
  attention: Attention[],
  send: (alert: Alert) => Promise<void>,
): Promise<void> {
  const { ledger, name: flow } = flowState;
  const id = flowRecordId.alerts(flow);
  const stored = (await ledger.read<AlertsRecord>(id)) ?? {
    id,
    record: { kind: 'flow_alerts', flow, firing: {} } as AlertsRecord,
  };
  const { record } = stored;
  if ((record.sendingUntil ?? 0) > Date.now()) return;
  const needs = new Map(attention.map((need) => [need.kind, need]));
  const all = ALERT_KINDS.map((kind) => newsOf(kind, needs.get(kind), record.firing[kind], flowState));
  const news = (await Promise.all(all)).flatMap((each) => each ?? []);
  if (news.length === 0) return;
  record.sendingUntil = Date.now() + (news.length + 1) * WEBHOOK_TIMEOUT_MS;
  if (!(await ledger.tryWrite(stored))) return;
  try {
    for (const each of news) {
      await send(alertOf(flow, each));
      record.firing[each.kind] = each.ids;
    }
  } finally {
    record.sendingUntil = undefined;
    await ledger.tryWrite(stored);
  }
}

/** `told` is set while the alert is firing, and lists the files that it was about. */
async function newsOf(
  kind: AlertKind,
  need: Attention | undefined,
  told: string[] | undefined,
  flowState: FlowState,
): Promise<News | undefined> {
  if (!need) {
    if (!told) return undefined;
    // A file that is being retried is not mended yet, and a search may lag behind one that has failed again.
    const states = await Promise.all(told.map(async (id) => (await flowState.file(id))?.record.state ?? ''));
    if (states.some((state) => ['queued', 'working', kind].includes(state))) return undefined;
    return { kind, status: 'resolved', message: CLEARED[kind] };
  }
  if (kind === 'stuck' || kind === 'late') return told ? undefined : { ...need, status: 'firing', ids: [] };
  const { records } = await flowState.files([inState(kind)], { size: FILES_TRACKED, sort: LATEST_FIRST });
  const fresh = records.filter((file) => !told?.includes(publicId(file)));
  if (told && fresh.length === 0) return undefined;
  const files = fresh
    .slice(0, FILES_NAMED)
    .map(({ record: { path, stage, held } }) => ({ path, stage, held }));
  const ids = [...new Set([...records.map(publicId), ...(told ?? [])])].slice(0, FILES_TRACKED);
  return { ...need, status: 'firing', files, ids };
}
