/**
 * Decides which row of each id counts. An upsert reads its files once beforehand to rank their rows, and sends only the
 * winners. So no id is written twice in a run, and neither the order of requests nor a resend can matter.
 */
import type { ChangeRules } from '../../../common/plan';
import { sum } from '../basics/collections';
import { compareOrders, orderKey } from '../basics/order';
import { release } from '../basics/release';
import { changeBy, type Key, type KeyChange } from '../ledger/key_history';
import { fieldValues } from '../opensearch/field_values';
import type { IndexState } from '../opensearch/index_probe';
import { mappedFields } from '../plan/field_tree';
import { readFiles } from '../worker/read_files';
import type { Thread } from '../worker/pool';
import type { Claim } from './claim';
import type { LoadContext } from './context';
import type { FileContent } from './file_state';
import type { HistoryLease } from './history_lease';

export interface ChangeRow {
  id: string;
  row: number;
  order?: string;
  deletes: boolean;
}

export interface Verdict {
  superseded?: boolean;
  rejection?: string;
  /** Notes the change in the id's history. Call it before the index is written to. */
  record?(): Promise<void>;
}

const nameOf = ({ column, kind }: Required<ChangeRules>['orderBy']) => `"${column}" (${kind})`;

export class Winners {
  private readonly thread: Thread;
  /** By load, its position among the run's files. */
  private readonly positions = new Map<string, number>();
  /** The row from which each content has been ranked. */
  private readonly ranked = new Map<FileContent, number>();
  private opened = false;

  /** `contents` are all those of the run, in its order. */
  constructor(
    private readonly context: LoadContext,
    private readonly contents: Map<string, FileContent>,
    private readonly lease?: HistoryLease,
  ) {
    this.thread = context.idThread as Thread;
    for (const { id } of contents.values())
      if (!this.positions.has(id)) this.positions.set(id, this.positions.size);
  }

  private get upserts(): boolean {
    return this.context.plan.operation === 'index';
  }

  /** Call it before these claims' rows are judged. A file that cannot be read to its end gets a problem, and wins nothing. */
  async rank(claims: Claim[]): Promise<void> {
    if (!this.upserts || claims.length === 0) return;
    const all = [...this.contents.values()];
    const first = Math.min(...claims.map(({ content }) => this.positionOf(content)));
    // Rows before the first that is to be sent have been applied already, so any order of theirs is in the history.
    const starts = claims.flatMap(({ content, wanted }) =>
      this.positionOf(content) === first ? (wanted?.from ?? 0) : [],
    );
    const fromOf = (content: FileContent) => (this.positionOf(content) === first ? Math.min(...starts) : 0);
    for (;;) {
      const open = all.filter(
        (content) =>
          !content.problem &&
          this.positionOf(content) >= first &&
          fromOf(content) < (this.ranked.get(content) ?? content.version.rows),
      );
      if (!this.opened)
        await this.thread.call(
          'openRanking',
          this.context.plan.index,
          sum(all, ({ version }) => version.rows),
        );
      this.opened = true;
      if (open.length === 0) return;
      await this.read(open, fromOf);
      if (open.every(({ problem }) => !problem)) return;
      this.ranked.clear();
      this.opened = false;
    }
  }

  async judge(content: FileContent, rows: ChangeRow[], now: IndexState): Promise<Verdict[]> {
    const ranked = {
      file: this.positionOf(content),
      ids: rows.map(({ id }) => id),
      rows: rows.map(({ row }) => row),
    };
    const beaten = this.upserts ? await this.thread.call('beatenRows', this.context.plan.index, ranked) : [];
    const verdicts = rows.map((_, n): Verdict => ({ superseded: beaten[n] }));
    const history = this.lease?.history;
    if (!history) return verdicts;

    const leading = [...rows.keys()].filter((n) => !beaten[n]);
    const keys = await history.read(leading.map((n) => rows[n].id));
    const unknown = leading.filter((_, at) => !keys[at].version).map((n) => rows[n].id);
    const stored = await this.storedOrders(unknown, now);
    leading.forEach((n, at) => {
      const order = stored.get(rows[n].id);
      if (order) keys[at].record.changes.push({ by: '', order });
      const { change, ...verdict } = this.against(keys[at], rows[n], content);
      verdicts[n] = { ...verdict, record: change && (() => history.add(keys[at], change)) };
    });
    return verdicts;
  }

  /** A lease that cannot be given back ends with its run. */
  async close(): Promise<void> {
    await Promise.allSettled([
      this.thread.call('closeRanking', this.context.plan.index),
      this.lease?.release(),
    ]);
  }

  private against(
    { record: { changes } }: Key,
    { row, order, deletes }: ChangeRow,
    content: FileContent,
  ): Verdict & { change?: KeyChange } {
    const latest = changes.at(-1);
    const change: KeyChange = {
      by: changeBy(content.id, row),
      order: latest?.order,
      deleted: deletes || undefined,
    };
    const { orderBy } = this.context.plan.changes ?? {};
    if (!orderBy || order === undefined) return deletes || latest?.deleted ? { change } : {};

    change.order = { key: order, of: nameOf(orderBy) };
    if (latest?.order && latest.order.of !== change.order.of)
      return {
        rejection: `its id was last ordered by ${latest.order.of}, which ${change.order.of} cannot be compared with`,
      };
    const earlier = latest?.order?.key;
    const lead = earlier === undefined ? 1 : compareOrders(order, earlier);
    // A tie goes to the later arrival, but is not enough to revive an id.
    const loses = lead < 0 || (lead === 0 && latest?.deleted && !deletes);
    return loses ? { superseded: true } : { change };
  }

  /** A document that came by a plain load or a sync has no history, but may hold the column itself. */
  private async storedOrders(ids: string[], now: IndexState): Promise<Map<string, KeyChange['order']>> {
    const { plan, probe } = this.context;
    const { orderBy } = plan.changes ?? {};
    const path = mappedFields(plan.fields).find(({ field }) => field.key === orderBy?.column)?.path;
    if (!orderBy || path === undefined || now.count === 0) return new Map();
    const values = await fieldValues({ probe, now }, ids, path);
    return new Map(
      [...values].map(([id, text]) => {
        const key = orderKey(orderBy.kind, text);
        return [id, key === undefined ? undefined : { key, of: nameOf(orderBy) }];
      }),
    );
  }

  private positionOf({ id }: FileContent): number {
    return this.positions.get(id) ?? 0;
  }

  private async read(contents: FileContent[], fromOf: (content: FileContent) => number): Promise<void> {
    const { thread, plan, config, run } = this.context;
    const field = plan.key ?? (plan.id as string);
    const framing = { kind: 'bulk_by_field', operation: 'index', field, changes: plan.changes } as const;
    const files = contents.map((content) => ({
      store: content.file.entry.store,
      part: content.part,
      rows: { framing, from: fromOf(content), to: content.version.rows },
    }));
    run.remark = 'Finding the last row of each id.';
    for await (const { file, chunk, end } of readFiles(thread, {
      files,
      fields: plan.fields,
      limits: config.limits,
    })) {
      run.stop.signal.throwIfAborted();
      const content = contents[file];
      if (end?.problem) content.problem = end.problem;
      else if (end) this.ranked.set(content, fromOf(content));
      if (!chunk) continue;
      const { ids = [], orders, firstRow } = chunk;
      release(chunk.bytes);
      const rows = ids.map((_, offset) => firstRow + offset);
      await this.thread.call('rankRows', plan.index, { file: this.positionOf(content), ids, rows, orders });
    }
    run.remark = undefined;
  }
}
