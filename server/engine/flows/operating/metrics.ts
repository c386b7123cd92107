/** Flows in Prometheus' text format. The values come from the ledger, so every instance gives the same. */
import { ALERT_KINDS } from '../../../../common/flow_history';
import type { FlowStatus, FlowView } from '../../../../common/flows';

/** `read` gives one value, or one for each value of the metric's label. */
type Metric = [
  name: string,
  help: string,
  read: (status: FlowStatus) => number | Record<string, number>,
  label?: string,
];

const byKind = ({ attention }: FlowStatus) =>
  Object.fromEntries(ALERT_KINDS.map((kind) => [kind, Number(attention.some((each) => each.kind === kind))]));

function byOutcome({ counts }: FlowStatus) {
  const { created, existing, updated, filtered, rejected } = counts.rows;
  return { created, existing, updated, filtered, rejected };
}

const secondsOf =
  (name: 'lastArrivalAt' | 'lastPollAt') =>
  ({ [name]: time }: FlowStatus) =>
    time ? Date.parse(time) / 1000 : 0;

const METRICS: Metric[] = [
  ['running', 'Whether the flow is started.', ({ state }) => Number(state === 'running')],
  ['instances', 'Processes at work on it.', ({ instances }) => instances],
  ['attention', 'Whether it needs a person.', byKind, 'kind'],
  ['files', 'Its files, by state.', ({ queue }) => queue, 'state'],
  ['arrived_files_total', 'Files that have arrived.', ({ counts }) => counts.source],
  ['rows_total', 'Rows sent to indices, by outcome.', byOutcome, 'outcome'],
  ['last_arrival_timestamp_seconds', 'When the last file arrived, or 0.', secondsOf('lastArrivalAt')],
  ['last_poll_timestamp_seconds', 'When its folder was last listed, or 0.', secondsOf('lastPollAt')],
];

/** A flow's name has no character that needs an escape. */
export function metricsOf(views: FlowView[]): string {
  return METRICS.flatMap(([short, help, read, label]) => {
    const name = `parquet_ingest_flow_${short}`;
    const samples = views.flatMap(({ flow, status }) => {
      const values = read(status);
      if (typeof values === 'number') return `${name}{flow="${flow.name}"} ${values}\n`;
      return Object.entries(values).map(
        ([key, value]) => `${name}{flow="${flow.name}",${label}="${key}"} ${value}\n`,
      );
    });
    return [
      `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`,
      ...samples,
    ];
  }).join('');
}
