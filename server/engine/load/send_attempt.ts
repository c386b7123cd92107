/** One go at some contents: claim them, send what they lack, and prove that it is in the index. */
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { slices } from '../basics/batching';
import { ROWS_AT_ONCE } from '../ledger/load_state';
import { restoreSettings } from '../opensearch/load_settings';
import { continues, writesBetween, type IndexState } from '../opensearch/probe';
import { Sender } from '../opensearch/sender';
import type { Target } from '../plan/target';
import { pipelineNames } from '../plan/validator';
import type { LoadContext } from './context';
import { Checkpoints } from './checkpoints';
import { Claim } from './claim';
import { Feeder, type SendContext } from './feeder';
import type { Content } from './file_state';
import { readFiles } from '../worker/read_files';

export const WATCH_EVERY_MS = 2000;

export class SendAttempt {
  /** Contents that another run has, or that turned out to lack rows. They need another round. */
  readonly again: Content[] = [];
  private readonly claims: Claim[] = [];
  private readonly outlet: SendContext;
  private watchedAt = Date.now();
  private indexDeleted = false;

  constructor(
    private readonly context: LoadContext,
    target: Target,
    before: IndexState,
  ) {
    const { run, probe, plan, config } = context;
    const sender = new Sender({
      cluster: run.caller.cluster,
      probe,
      retries: run.retries,
      settings: config.bulk,
      pipeline: plan.pipeline,
      piped: pipelineNames({ pipeline: plan.pipeline, settings: plan.settings }, target).length > 0,
      before,
      rollsOver: before.indices[0]?.name !== plan.index,
      stop: run.stop,
    });
    this.outlet = {
      sender,
      before,
      checkpoints: new Checkpoints(run.stop),
      written: { created: 0, updated: 0 },
    };
  }

  async send(contents: Content[]): Promise<void> {
    for (const some of slices(contents, ROWS_AT_ONCE, ({ rows }) => rows)) {
      this.context.run.stop.signal.throwIfAborted();
      if (this.indexDeleted) return;
      const made = await Promise.all(
        some.map((content) => Claim.make(content, this.context, this.outlet.before)),
      );
      const claims = made.filter((claim) => claim !== undefined);
      this.again.push(...some.filter((_, n) => !made[n]));
      this.claims.push(...claims);
      for (const { content, wanted } of claims) if (!wanted) content.stage = 'sent';
      await this.read(claims.filter(({ wanted }) => wanted));
    }
  }

  /** Returns the index as it is afterwards. */
  async finish(): Promise<IndexState> {
    const { run, probe } = this.context;
    const { sender, before, written } = this.outlet;
    await sender.finish();
    run.stage = 'verifying';
    const after = await this.windUp();
    const deleted = this.indexDeleted || !continues(before, after);
    const quiet =
      !deleted &&
      after.count - before.count === written.created &&
      writesBetween(before.marks, after.marks) === written.created + written.updated;

    const presence = probe.presence(after);
    for (const some of slices(this.claims, ROWS_AT_ONCE, ({ content }) => content.rows)) {
      await Promise.all(
        some.map(async (claim) => {
          const { missing, first = 0 } = await claim.prove(quiet, presence);
          await claim.close(after, missing === 0);
          if (!deleted) this.conclude(claim.content, missing, first);
        }),
      );
    }
    if (deleted) throw deletedProblem(probe.index, after);
    return after;
  }

  /** After a stop: saves what was answered. Leases stay open if rows are in doubt, so the next run looks. */
  async abandon(): Promise<void> {
    await this.outlet.sender.idle();
    const after = await this.windUp();
    if (this.outlet.sender.leftInDoubt) return;
    const open = this.claims.filter(({ book, inherited }) => book.record.open && !inherited);
    await Promise.all(open.map((claim) => claim.close(after, false)));
  }

  private async windUp(): Promise<IndexState> {
    const { probe } = this.context;
    for (const { book } of this.claims) book.written();
    const steps = [
      probe.snapshot(),
      this.outlet.checkpoints.finish(),
      restoreSettings(probe.cluster, probe.index),
    ] as const;
    // When one fails, the others must not go on behind the back of a resumed run.
    await Promise.allSettled(steps);
    return (await Promise.all(steps))[0];
  }

  /** OpenSearch makes a deleted index anew for the next write, so no answer would tell. */
  private async watchIndex(): Promise<void> {
    if (Date.now() - this.watchedAt < WATCH_EVERY_MS) return;
    this.indexDeleted = !(await this.context.probe.outlives(this.outlet.before));
    this.watchedAt = Date.now();
  }

  private async read(claims: Claim[]): Promise<void> {
    const { thread, plan, config, run } = this.context;
    const feeders = claims.map((claim) => new Feeder(claim, this.context, this.outlet));
    const files = claims.map(({ content: { file, part }, wanted }, n) => ({
      store: file.entry.store,
      part,
      rows: { framing: feeders[n].framing, ...wanted },
    }));
    for await (const { file, chunk, end } of readFiles(thread, {
      files,
      fields: plan.fields,
      limits: config.limits,
    })) {
      run.stop.signal.throwIfAborted();
      await this.watchIndex();
      if (this.indexDeleted) return;
      const { content } = claims[file];
      content.stage = end ? 'sent' : 'loading';
      if (chunk) await feeders[file].feed(chunk);
      if (end?.problem) content.problem = end.problem;
      else if (end) content.times.read = new Date().toISOString();
    }
  }

  private conclude(content: Content, missing: number, firstMissing: number): void {
    if (content.problem) return;
    if (missing === 0) {
      content.stage = 'verified';
      content.times.verified = new Date().toISOString();
    } else if (content.repaired) {
      content.missing = missing;
      content.problem = `The index lacks ${plural(missing, 'accepted row')}, from row ${firstMissing + 1} on. Does a pipeline send them elsewhere, or is something deleting them?`;
    } else {
      content.repaired = true;
      this.again.push(content);
    }
  }
}

function deletedProblem(index: string, { count }: IndexState): Problem {
  const remedy =
    count === 0
      ? 'Load again.'
      : 'Rows that were under way made it anew, with guessed mappings. Delete it, then load again.';
  return new Problem('conflict', `The index ${index} was deleted during the load. ${remedy}`);
}
